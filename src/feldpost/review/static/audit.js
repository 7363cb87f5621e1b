// The audit's results.

import { ask } from "./api.js";
import { el, number, percent, plural } from "./dom.js";
import { progressOf } from "./sidebar.js";
import { complain, state, update } from "./store.js";
import { addressOf } from "./views.js";

async function draw() {
  const begun = state.report.findings?.some((row) => row.checked);
  if (begun && !confirm("A new sample replaces these results. The themes that you gave all stay.")) return;
  await ask("audit", {}).then(() => {
    state.server.progress.audit = { task: "Drawing the sample" };
    update();
  }, complain);
}

function drawing(button, text) {
  const { progress, allRead } = state.server;
  if (progress.audit) return el("div", progressOf(progress.audit));
  return [el(button, { onclick: draw, disabled: !allRead }, text), !allRead && el("span.quiet", "Possible once all scans are read.")];
}

function range([value, low, high]) {
  return el("div.range",
    el("i", { style: { left: percent(low), right: percent(1 - high) } }),
    el("b", { style: { left: percent(value) } }));
}

function estimate(figures, format) {
  if (!figures) return [el("td.number.quiet", "–"), el("td")];
  const [value, low, high] = figures.map(format);
  return [el("td.number", el("b", value)), el("td.bounds", low === high ? "exact" : `${low} to ${high}`)];
}

function finding({ theme, labelled, suggested, checked, waiting, precision, count }) {
  return el("tr",
    el("td", theme),
    el("td.number", number(labelled)),
    el("td.number", number(suggested)),
    el("td.number", number(checked)),
    estimate(precision, percent),
    el("td", precision && range(precision)),
    estimate(count, number),
    el("td.number", waiting > 0 && el("a", { href: addressOf({ kind: "audit", theme }) }, `Check ${waiting}`)));
}

export function auditSheet({ perTheme, model, date, findings }) {
  if (!findings) {
    return el("div.sheet",
      el("h2", "How far can the suggestions be trusted?"),
      el("p", `The cards that you label are picked for being hard, so they cannot tell you. An audit draws up to ${perTheme} cards at random from each theme's suggestions, and keeps them apart from the rest of your work.`),
      el("p", "As you check them, it gives each theme's precision, and how many cards really have that theme, with 95% intervals. It is best done last: it speaks of the suggestions as they are now."),
      el("div.buttons", drawing("button.primary", "Draw a sample")));
  }
  const waiting = findings.reduce((sum, row) => sum + row.waiting, 0);
  const wide = (text, colSpan) => el("th", { colSpan }, text);
  return el("div.sheet",
    el("div.buttons",
      waiting > 0 && el("a.button.primary", { href: addressOf({ kind: "audit" }) }, `Check the ${plural(waiting, "waiting card")}`),
      drawing("button", "Draw a new sample"),
      el("span.quiet", `Drawn on ${date} · model: ${model}`)),
    el("table",
      el("tr", el("th", "Theme"), ["Labelled", "Suggested", "Checked"].map((text) => el("th.number", text)),
        wide("Precision, with 95% interval", 3), wide("Corrected count", 3)),
      findings.map(finding)),
    el("p", "Precision is the share of a theme's suggestions that are right. The corrected count is how many cards of the whole collection have the theme; it appears once every suggested theme has a check. Cards count in the order drawn, so a skipped one holds back those after it."));
}
