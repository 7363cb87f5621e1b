// Decisions whose card cannot be told for certain, and settling them.

import { ask, pictureOf } from "./api.js";
import { el, plural } from "./dom.js";
import { nameOf } from "./grid.js";
import { inTurn, remember } from "./history.js";

/** `choices` are [decision, card]; with no card the decision is given up. */
function settle(choices, text) {
  return inTurn(async () => {
    const { action } = await ask("settle", { choices: Object.fromEntries(choices.map(([{ id }, card]) => [id, card?.id ?? null])) });
    remember({ actions: [action], text });
  });
}

function row(decision) {
  const asDecided = (card) => ({ ...card, turn: decision.turn ?? card.turn, whole: decision.whole ?? card.whole });
  const choice = (card) =>
    el("button", { onclick: () => settle([[decision, card]], `${nameOf(card)} → ${decision.said}`) },
      el("div.picture", el("img", { src: pictureOf(asDecided(card), "small"), alt: "" })), el("span.cut", `Give to ${nameOf(card)}`));
  return el("div.waiting",
    el("p", el("b", decision.said), ` for ${decision.files.join(", ")}, on ${decision.date}${decision.author && ` by ${decision.author}`}.`),
    decision.cards.length ? el("div.related", decision.cards.map(choice)) : el("p.quiet", "Its scan is gone. If it comes back, so does the decision."),
    el("button", { onclick: () => settle([[decision]], `${decision.said} given up`) }, "Give it up"));
}

/** The decisions that may mean just one card, which no other decision may mean. */
function plain(decisions) {
  const claims = decisions.flatMap(({ cards }) => cards.map(({ id }) => id));
  return decisions.filter(({ cards }) => cards.length === 1 && claims.indexOf(cards[0].id) === claims.lastIndexOf(cards[0].id));
}

export function waitingDecisions(count, decisions) {
  const all = plain(decisions).map((decision) => [decision, decision.cards[0]]);
  return [
    el("h2", `${plural(count, "decision")} waiting`),
    el("p", "The scan has changed or is cut another way, so the card is not certain. Until you choose, no theme is exported in place of yours.",
      count > decisions.length && ` These are the first ${decisions.length}.`),
    decisions.map(row),
    all.length > 1 && el("div.buttons", el("button", { onclick: () => settle(all, `${plural(all.length, "decision")} given to their cards`) }, `Give all ${all.length} that have one card to it`)),
  ];
}
