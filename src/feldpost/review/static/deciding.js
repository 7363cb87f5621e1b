// What the keys decide about cards.

import { ask } from "./api.js";
import { percent, plural } from "./dom.js";
import { inTurn, remember } from "./history.js";
import { absorb, turnPage } from "./paging.js";
import { pick } from "./picker.js";
import { cards, state, targets, themes, update } from "./store.js";

const offerOf = (card) => (card.side === "front" ? card.suggested : []);

function withThemes(card, chosen) {
  const [suggested, confidence] = card.offers.find(([theme]) => chosen.includes(theme)) ?? [];
  return { themes: chosen, suggested, confidence, model: suggested && card.model, confirmed: state.view.kind === "disputed" };
}

/** `annotationOf` runs when its turn comes, so that it builds on the keys pressed before it. */
function decide(some, what, annotationOf) {
  return inTurn(async () => {
    const annotations = some.map((card) => ({ card: card.id, ...annotationOf(card) }));
    const shown = Object.fromEntries(some.map((card) => [card.id, card.themes]));
    const { action, kept, cards: fresh } = await ask("decide", { annotations, shown });
    absorb(fresh);
    const count = some.length - kept;
    if (action) remember({ actions: [action], card: some[0].id, text: `${count > 1 ? plural(count, "card") : some[0].file} ${what}` });
    if (kept) update({ notice: { text: `${plural(kept, "card")} had just been decided elsewhere, and that decision stands.`, wrong: true } });
  });
}

/** Decide, then go on to the next card or, from a finished page, to the next page. */
async function decideAndGoOn(some, what, annotationOf) {
  const page = cards();
  const last = page.indexOf(some.at(-1)) === page.length - 1;
  const saving = some.length ? decide(some, what, annotationOf) : true;
  update({ focus: Math.min(page.length - 1, page.indexOf(some.at(-1)) + 1), selected: new Set() });
  if ((await saving) && last && page === cards() && !state.loading) {
    const skipped = page.findIndex(isOpen);
    if (skipped >= 0) update({ focus: skipped });
    else if (state.more || state.pages[state.page + 1]?.length) turnPage(1);
  }
}

export const awaitsSecondLook = (card) => state.view.kind === "disputed" && (Boolean(card.disagreement) || !card.confirmed);

/** Whether the card still waits for what this view asks. */
export function isOpen(card) {
  if (state.view.kind === "turns") return card.unsureTurn;
  if (state.view.kind === "disputed") return awaitsSecondLook(card);
  return card.side === "front" && !card.themes;
}

function acceptance(card) {
  if (state.view.kind === "turns") return { turn: card.turn };
  if (card.disagreement) {
    const shown = { themes: card.themes ?? [], turn: card.turn, side: card.side, crop_rejected: card.whole };
    return { ...Object.fromEntries(card.contested.map((topic) => [topic, shown[topic]])), confirmed: true };
  }
  return card.themes ? { themes: card.themes, confirmed: true } : withThemes(card, offerOf(card));
}

const canAccept = (card) => isOpen(card) && (state.view.kind === "turns" || card.disagreement || card.themes || card.model);

function accepted(some) {
  if (state.view.kind === "turns") return "upright";
  if (some.some((card) => card.disagreement)) return "settled";
  const names = new Set(some.map((card) => (card.themes ?? offerOf(card)).join(", ") || "no theme"));
  return names.size === 1 ? `→ ${[...names][0]}` : "accepted";
}

export function accept() {
  const some = targets().filter(canAccept);
  if (some.length) return decideAndGoOn(some, accepted(some), acceptance);
  if (targets().some(isOpen)) return update({ notice: { text: "There is no suggestion to accept. Press T to give a theme." } });
  return state.focus + 1 < cards().length ? update({ focus: state.focus + 1 }) : turnPage(1);
}

export async function acceptPage() {
  const page = cards();
  const inSight = [...page];
  update({ loading: true });
  await inTurn(() => {}); // Corrections that are still on their way count as made.
  const some = inSight.filter(canAccept);
  const saved = !some.length || (await decide(some, accepted(some), acceptance));
  if (saved && page === cards()) await turnPage(1);
  else if (state.pages.includes(page)) update({ loading: false });
}

export const giveThemes = (some, chosen) =>
  decideAndGoOn(some, `→ ${chosen.join(", ") || "no theme"}`, (card) => withThemes(card, chosen));

/** With several cards selected, all get the theme that the card in focus offers in that place. */
export function takeOffer(place) {
  const [theme] = cards()[state.focus].offers[place] ?? [];
  return theme && giveThemes(targets(), [theme]);
}

export async function chooseTheme() {
  const some = targets();
  const theme = await pickTheme(some, some.length > 1 ? `Theme of ${plural(some.length, "card")}` : "Theme of this card");
  return theme && giveThemes(some, [theme]);
}

/** One card keeps its suggestion beside the new theme. Many do not, since theirs were not all read. */
export async function addTheme() {
  const some = targets();
  const [card] = some;
  const kept = some.length === 1 ? (card.themes ?? offerOf(card)) : [];
  const title = kept.length ? `Beside ${kept.join(", ")}, add` : `Add a theme to ${plural(some.length, "card")}`;
  const theme = await pickTheme(some, title, kept);
  if (!theme) return null;
  if (!card.themes && kept.length) return giveThemes(some, [...new Set([...kept, theme])]);
  return decideAndGoOn(some, `+ ${theme}`, () => ({ answers: { [theme]: true }, confirmed: state.view.kind === "disputed" }));
}

function pickTheme(some, title, leftOut = []) {
  const probabilities = new Map(some.length === 1 ? some[0].offers : []);
  const names = [...new Set([...probabilities.keys(), ...themes().map((theme) => theme.name)])];
  const options = names
    .filter((name) => !leftOut.includes(name))
    .map((name) => ({ name, value: name, note: probabilities.get(name) ? percent(probabilities.get(name)) : "" }));
  const box = document.querySelector(".tile.focused")?.getBoundingClientRect();
  return pick(title, options, { invent: (name) => ({ name, value: name, note: "new theme" }), beside: state.large ? null : box });
}

export const turn = (degrees) => decide(targets(), "turned", (card) => ({ turn: (card.turn + degrees) % 360 }));

export function rejectCrop() {
  const whole = !targets()[0].whole;
  return decide(targets(), whole ? "kept as the whole scan" : "cropped again", () => ({ crop_rejected: whole }));
}

export function flipSide() {
  const side = targets()[0].side === "back" ? "front" : "back";
  return decide(targets(), `→ ${side === "back" ? "address side" : "picture side"}`, () => ({ side }));
}
