// The page of cards.

import { pictureOf } from "./api.js";
import { awaitsSecondLook, giveThemes } from "./deciding.js";
import { $, el, fill, percent, plural } from "./dom.js";
import { layout } from "./layout.js";
import { cards, onUpdate, state, update } from "./store.js";

const THUMBNAIL_SIDE = 256;
const WORTH_OFFERING = 0.02;
let tiles = new Map();
let anchor = 0;

export const nameOf = (card) => card.file + (card.number ? ` (card ${card.number})` : "");

export function move(to, extend) {
  const focus = Math.max(0, Math.min(cards().length - 1, to));
  if (!extend) return update({ focus });
  if (!state.selected.size) anchor = state.focus;
  const range = cards().slice(Math.min(anchor, focus), Math.max(anchor, focus) + 1);
  return update({ focus, selected: new Set(range.map((card) => card.id)) });
}

export function toggle(index) {
  const { id } = cards()[index];
  if (!state.selected.delete(id)) state.selected.add(id);
  anchor = index;
  update({ focus: index });
}

function clicked(card, event) {
  const index = cards().indexOf(card);
  if (event.shiftKey) move(index, true);
  else if (event.ctrlKey || event.metaKey || event.target.closest(".tick")) toggle(index);
  else if (!event.target.closest("button")) update({ focus: index, selected: new Set() });
  $("grid").focus();
}

function newTile(card) {
  const enlarge = (event) => event.target.closest("button") || update({ large: true });
  return el("figure.tile", { id: `card-${card.id}`, role: "option", onclick: (event) => clicked(card, event), ondblclick: enlarge },
    el("div.picture", el("img", { draggable: false, alt: nameOf(card) })),
    el("div.marks"),
    el("button.tick", { tabIndex: -1, "aria-label": "Select" }, "✓"),
    el("figcaption"));
}

function caption(card) {
  const file = el("div.aside", el("span.cut", nameOf(card)));
  const [best] = card.offers;
  const offer = ([theme], index, text = theme) =>
    el("button.cut", { tabIndex: -1, onclick: () => state.loading || giveThemes([card], [theme]) }, el("i", index + 1), text);
  if (card.side === "back") return [el("div.verdict.none", el("span.cut", ["Address side", ...(card.themes ?? [])].join(" · "))), file];
  if (card.themes) {
    const verdict = el("div.verdict", "✓", el("span.cut", card.themes.join(", ") || "No theme fits"));
    const disputed = awaitsSecondLook(card) && !card.disagreement && best;
    return [verdict, disputed ? el("div.aside.dispute", offer(best, 0, `${best[0]}? ${percent(best[1])}`)) : file];
  }
  if (!card.model) return [el("div.verdict.none", "No theme yet"), file];
  const isRival = ([theme, probability]) => probability >= WORTH_OFFERING && !card.suggested.includes(theme);
  const rivals = card.offers.flatMap((other, index) => (isRival(other) ? [offer(other, index)] : []));
  return [
    el("div.verdict", el("span.cut", card.suggested.join(", ") || "No theme fits?"), card.suggested.length === 1 && best[1] !== null && el("small", percent(best[1]))),
    rivals.length ? el("div.aside", rivals) : file,
  ];
}

function paintTile(tile, card, index) {
  const image = tile.querySelector("img");
  if (image.dataset.small !== pictureOf(card, "small")) {
    image.src = image.dataset.small = pictureOf(card, "small");
    sharpen(image, card);
  }
  tile.title = [nameOf(card), card.disagreement].filter(Boolean).join("\n");
  tile.classList.toggle("focused", index === state.focus);
  tile.classList.toggle("decided", Boolean(card.themes) && card.side === "front" && !awaitsSecondLook(card));
  tile.setAttribute("aria-selected", state.selected.has(card.id));
  const marks = [card.disagreement && "people disagree", card.waits && "a decision waits", card.unsureTurn && "which way up?", card.whole && "whole scan", card.duplicates > 0 && plural(card.duplicates, "duplicate")];
  fill(tile.querySelector(".marks"), marks.map((mark) => mark && el("span", mark)));
  fill(tile.querySelector("figcaption"), caption(card));
  tile.classList.toggle("several", (card.themes ?? card.suggested).length > 1);
}

let sharpening = Promise.resolve();

/** Large tiles and dense screens get the large picture, one at a time so that no decision waits behind them. */
function sharpen(image, card) {
  const [small, large] = [pictureOf(card, "small"), pictureOf(card, "large")];
  sharpening = sharpening.then(async () => {
    if (Math.max(image.clientWidth, image.clientHeight) * devicePixelRatio < 1.15 * THUMBNAIL_SIDE) return;
    await el("img", { src: large }).decode();
    if (image.dataset.small === small) image.src = large;
  }).catch(() => {}); // The thumbnail stays.
}

onUpdate(() => {
  const [grid, page] = [$("grid"), cards()];
  const { columns, rows } = layout(page.length);
  grid.style.setProperty("--columns", columns);
  grid.style.setProperty("--rows", rows);
  grid.setAttribute("aria-busy", state.loading);
  if (page.length !== tiles.size || page.some((card) => !tiles.has(card))) {
    tiles = new Map(page.map((card) => [card, tiles.get(card) ?? newTile(card)]));
    grid.replaceChildren(...tiles.values());
  }
  page.forEach((card, index) => paintTile(tiles.get(card), card, index));
  grid.setAttribute("aria-activedescendant", page[state.focus] ? `card-${page[state.focus].id}` : "");
});
