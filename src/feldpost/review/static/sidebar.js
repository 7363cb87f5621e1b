// The themes and views, with their counts, and how far the work has come.

import { $, el, fill, number, plural } from "./dom.js";
import { onUpdate, state, themes } from "./store.js";
import { editTheme } from "./themes.js";
import { addressOf, go, isTheme, VIEWS } from "./views.js";

const QUEUES = ["useful", "disputed", "results"];
const OTHERS = ["turns", "backs", "themeless", "problems", "all", "handover"];
const ALWAYS_LISTED = ["all", "handover"];

/** Every theme and view, as options for the picker. */
export const places = () => [
  ...themes().map(({ name }) => ({ name, value: { kind: "useful", theme: name }, note: "theme" })),
  ...[...QUEUES, ...OTHERS].map((kind) => ({ name: VIEWS[kind].title, value: { kind } })),
];

export function link(view, isCurrent, ...content) {
  const onclick = (event) => location.hash === addressOf(view) && !event.ctrlKey && !event.metaKey && go(view);
  return el("a", { href: addressOf(view), "aria-current": isCurrent ? "page" : null, onclick }, content);
}

function viewLink(kind) {
  const counted = kind === "results" ? "audit" : kind;
  const count = state.overview.counts[counted];
  const isCurrent = [kind, counted].includes(state.view.kind) && !isTheme(state.view);
  if (!count && !isCurrent && OTHERS.includes(kind) && !ALWAYS_LISTED.includes(kind)) return null;
  const badge = el(["disputed", "problems"].includes(kind) ? "small.alert" : "small", count ? number(count) : "");
  return link({ kind }, isCurrent, el("span.cut", VIEWS[kind].title), badge);
}

function themeLink({ name, description, labelled, suggested }) {
  return link({ kind: suggested || !labelled ? "useful" : "labelled", theme: name }, isTheme(state.view) && state.view.theme === name,
    el("span.cut", { title: description ? `${name}: ${description}` : name }, name),
    el("small.given", labelled ? number(labelled) : ""),
    el("small", suggested ? number(suggested) : "–"));
}

export function progressOf({ task, done, total, seconds_left: seconds }) {
  const left = seconds > 90 ? `, about ${plural(Math.round(seconds / 60), "minute")} left` : "";
  return total
    ? [el("progress", { value: done, max: total }), el("p", `${task}: ${number(done)} of ${number(total)}${left}`)]
    : [el("p", `${task}…`)];
}

function standing() {
  const { decided, fronts } = state.overview;
  const { progress, fresh } = state.server;
  const rest = themes().length < 2 ? "Suggestions need two themes" : fresh ? "Suggestions are up to date" : "Learning from your decisions…";
  return [
    el("p", el("b", number(decided)), ` of ${plural(fronts, "card")} decided`),
    progress.scans ? progressOf(progress.scans) : [el("progress", { value: decided, max: fronts || 1 }), el("p", state.offline ? "Not connected" : rest)],
  ];
}

$("new-theme").onclick = () => editTheme("");
let revealed = null;

onUpdate(() => {
  if (!state.overview) return;
  $("project").textContent = state.server.project;
  fill($("queues"), QUEUES.map(viewLink));
  fill($("themes"), themes().map(themeLink));
  fill($("others"), OTHERS.map(viewLink));
  fill($("standing"), standing());
  if (revealed !== state.view) $("themes").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  revealed = state.view;
});
