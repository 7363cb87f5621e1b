// Decisions whose card cannot be told for certain, and settling them.

import { ask, pictureOf } from "./api.js";
import { el, plural } from "./dom.js";
import { nameOf } from "./grid.js";
import { inTurn, remember } from "./history.js";

function settle(decision, card) {
  return inTurn(async () => {
    const { action } = await ask("settle", { waiting: decision.id, card: card?.id });
    remember({ actions: [action], text: card ? `${nameOf(card)} → ${decision.said}` : `${decision.said} given up` });
  });
}

function row(decision) {
  const choice = (card) =>
    el("button", { onclick: () => settle(decision, card) },
      el("div.picture", el("img", { src: pictureOf(card, "small"), alt: "" })), el("span.cut", `Give to ${nameOf(card)}`));
  return el("div.waiting",
    el("p", el("b", decision.said), ` for ${decision.files.join(", ")}, on ${decision.date}${decision.author && ` by ${decision.author}`}.`),
    decision.cards.length ? el("div.related", decision.cards.map(choice)) : el("p.quiet", "Its scan is gone. If it comes back, so does the decision."),
    el("button", { onclick: () => settle(decision) }, "Give it up"));
}

export function waitingDecisions(count, decisions) {
  return [
    el("h2", `${plural(count, "decision")} waiting`),
    el("p", "The scan has changed or is cut another way, so the card is not certain. Until you choose, the cards shown are exported with no theme.",
      count > decisions.length && ` These are the first ${decisions.length}.`),
    decisions.map(row),
  ];
}
