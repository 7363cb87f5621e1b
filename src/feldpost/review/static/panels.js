// What is shown when there are no cards: reports, and what to do while waiting, when done or after an error.

import { ask } from "./api.js";
import { auditSheet } from "./audit.js";
import { $, el, fill, plural } from "./dom.js";
import { progressOf } from "./sidebar.js";
import { cards, complain, onUpdate, state, update } from "./store.js";
import { needsThemes, welcome } from "./themes.js";
import { addressOf, go, isTheme, VIEWS } from "./views.js";
import { waitingDecisions } from "./waiting.js";

const EXPORTS = [
  ["A spreadsheet", "xlsx"],
  ["Omeka S", "omeka"],
  ["CollectionBuilder", "collectionbuilder"],
  ["Sidecars for digiKam or Immich", "xmp"],
];

const message = (title, text, ...more) => el("div.empty", el("h2", title), el("p", text), more);
const button = (view, text) => el("a.button", { href: addressOf(view) }, text);

function problemsSheet({ failed, failures, remarks, waits, waiting }) {
  const look = () => ask("look", {}).then(() => update({ notice: { text: "Looking through the folder again." } }), complain);
  const again = el("button", { onclick: look }, "Look for changes now");
  if (!failed && !remarks.length && !waits) return message("Every picture and label could be read", "New, changed and renamed scans are picked up by themselves.", again);
  return el("div.sheet",
    waits > 0 && waitingDecisions(waits, waiting),
    failed > 0 && [
      el("h2", `${plural(failed, "file")} could not be read`),
      el("p", `Replace a file with a sound copy, and it is picked up.${failed > failures.length ? ` These are the first ${failures.length}.` : ""}`),
      el("table", failures.map(([file, cause]) => el("tr", el("td", file), el("td.quiet", cause)))),
    ],
    remarks.length > 0 && [el("h2", "In the label sheet and the decisions"), el("table", remarks.map((remark) => el("tr", el("td", remark))))],
    el("div.buttons", again));
}

function handoverSheet() {
  return el("div.sheet",
    el("h2", `You have decided ${plural(state.overview.decided, "card")}`),
    el("p", "Every decision is already saved. Run one of these in the project's folder; this page can stay open."),
    el("table", EXPORTS.map(([name, format]) => el("tr", el("td", name), el("td", el("code", `feldpost export --format ${format}`))))),
    el("p", "Only themes that a person gave or accepted are exported. Add ", el("code", "--include-suggested"),
      " for the model's themes on the other cards. An ", el("a", { href: addressOf({ kind: "results" }) }, "audit"), " tells you how often those are right."),
    el("p", el("code", "feldpost train"), " learns from the same decisions, and keeps a model that can sort new scans."));
}

function withoutCards() {
  const { view, server } = state;
  if (!server.allRead && !server.troubles.scans) {
    return message("Reading your scans", "Cards appear here as they are read, and you can start on them at once. The very first start also downloads the network.",
      server.progress.scans && progressOf(server.progress.scans));
  }
  if (!state.overview.counts.all) return message(...VIEWS.all.empty, button({ kind: "problems" }, "Problems"));
  if (view.kind === "audit") return message(...VIEWS.audit.empty, button({ kind: "results" }, "Results"));
  if (state.page) return message("That was the last page", "P goes back. Cards that you passed over come again when you start afresh.", el("button", { onclick: () => go(state.view) }, "Start afresh"));
  if (["useful", "surest"].includes(view.kind) && !state.overview.counts.useful && state.overview.counts.audit) {
    return message("The remaining cards are in the audit", "They are kept apart, so that they stay a random sample.", button({ kind: "audit" }, "Check them"));
  }
  if (isTheme(view)) {
    const gather = button({ kind: "search", words: view.theme, unlabelled: true }, `Search for “${view.theme}”`);
    return message(...VIEWS[view.kind === "useful" ? "surest" : view.kind].empty, gather);
  }
  return message(...VIEWS[view.kind].empty, view.kind === "useful" && button({ kind: "handover" }, "Hand over"));
}

function content() {
  if (state.failure) return message("This could not be shown", state.failure, el("button", { onclick: () => go(state.view) }, "Try again"));
  if (!state.overview) return message("Opening the collection…", "The first time, the themes' words take a moment, and the network is downloaded.");
  if (state.report) return { results: auditSheet, problems: problemsSheet, handover: handoverSheet }[state.view.kind](state.report);
  if (state.loading) return state.view.kind === "search" && message("Searching…", "");
  return withoutCards();
}

let welcoming = false;

onUpdate(() => {
  const panel = $("panel");
  const wasWelcoming = welcoming;
  welcoming = needsThemes();
  panel.hidden = cards().length > 0 && !state.failure;
  if (welcoming && !wasWelcoming) panel.replaceChildren(welcome());
  else if (!welcoming) fill(panel, !panel.hidden && content());
});
