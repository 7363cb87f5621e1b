// The large view of the card in focus, with its scores, its back and its duplicates.

import { ask, pictureOf } from "./api.js";
import { giveThemes } from "./deciding.js";
import { $, el, fill, percent } from "./dom.js";
import { nameOf } from "./grid.js";
import { cards, complain, focused, onUpdate, state, update } from "./store.js";

const SCORES_SHOWN = 5;
const stage = el("div.picture");
const facts = el("div.facts");
let current = { card: null };

function picturesOf(card, details) {
  return [
    ["This card", card],
    details?.otherSide && [card.side === "back" ? "Front" : "Back", details.otherSide],
    !card.whole && ["Whole scan", { ...card, whole: true }],
    ...(details?.duplicates ?? []).map((copy) => [`Duplicate: ${nameOf(copy)}`, copy]),
  ].filter(Boolean);
}

function show(index) {
  current.shown = index;
  update({ large: true });
}

/** Show the next of the card's pictures, which is its back if it has one. */
export function nextPicture() {
  show(state.large ? (current.shown + 1) % picturesOf(focused(), current.details).length : 0);
}

function standing(card) {
  if (card.side === "back") return [el("h2", "Address side"), card.themes && el("p", `The label sheet says ${card.themes.join(", ")}. If this is a picture side, press B.`)];
  if (card.themes) {
    const source = card.source === "sheet" ? "From the label sheet" : `Decided on ${card.date}${card.author && ` by ${card.author}`}`;
    return [el("h2.decided", `✓ ${card.themes.join(", ") || "No theme fits"}`), el("p", source)];
  }
  return card.model ? [el("h2", card.suggested.join(", ") || "No theme fits"), el("p", "Suggested. Enter accepts it.")] : [el("h2", "No theme yet")];
}

const doubts = (card) => [
  card.disagreement && el("p", `Here ${card.disagreement}. Decide again, or press Enter in Second look to keep it.`),
  card.waits && el("p", "A decision that may mean this card waits under Problems."),
];

function scores(card, details) {
  if (!details?.scores.length || state.view.kind === "audit") return null; // They would sway the judge.
  const row = ([theme, probability]) =>
    el("button.score", { title: `Give the theme ${theme}`, onclick: () => giveThemes([focused()], [theme]) },
      el("span.cut", theme), el("progress", { value: probability }), el("small", percent(probability)));
  return el("div", el("h3", "Scores"), details.scores.slice(0, SCORES_SHOWN).map(row));
}

function related(pictures) {
  const button = ([name, card], index) =>
    el("button", { title: nameOf(card), "aria-pressed": index === current.shown, onclick: () => show(index) },
      el("div.picture", el("img", { src: pictureOf(card, "small"), alt: "" })), el("span.cut", name));
  return el("div", el("h3", "Pictures ", el("kbd", "V")), el("div.related", pictures.map(button)));
}

function follow(card) {
  if (current.card !== card) current = { card, shown: 0 };
  const wanted = current;
  if (wanted.version === state.server.version) return;
  wanted.version = state.server.version;
  ask(`cards/${card.id}`).then((details) => {
    wanted.details = details;
    update();
  }, complain);
  const next = cards()[state.focus + 1];
  if (next) el("img", { src: pictureOf(next, "large") });
}

$("viewer").append(stage, facts);

onUpdate(() => {
  const card = state.large && focused();
  $("viewer").hidden = !card;
  if (!card) return void (current = { card: null });
  follow(card);
  const pictures = picturesOf(card, current.details);
  const [, shown] = pictures[current.shown] ?? pictures[0];
  const place = `${state.focus + 1} of ${cards().length} on this page${card.turn ? `, turned ${card.turn}°` : ""}`;
  fill(stage, el("img", { src: pictureOf(shown, "large"), alt: nameOf(shown) }));
  fill(facts,
    el("div", el("button.plain.close", { onclick: () => update({ large: false }) }, "Close"), standing(card), doubts(card)),
    scores(card, current.details),
    related(pictures),
    el("div", el("h3", "File"), el("p", nameOf(card)), el("p", place)));
});
