// All that this tab knows. Every part of the page draws itself from it after each update.

export const state = {
  server: null, // progress and troubles, as last polled
  overview: null, // themes and counts
  offline: false,
  view: { kind: "useful" },
  pages: [], // the view's pages so far, each a list of cards
  page: 0,
  more: 0,
  report: null, // what a view without cards shows
  loading: true,
  failure: "",
  focus: 0,
  selected: new Set(),
  large: false,
  notice: null,
};

const painters = [];
export const onUpdate = (paint) => painters.push(paint);

export function update(changes = {}) {
  Object.assign(state, changes);
  for (const paint of painters) paint();
}

export const cards = () => state.pages[state.page] ?? [];
export const focused = () => cards()[state.focus];
export const themes = () => state.overview?.themes ?? [];

/** What a key acts on: the selection, or else the card in focus. */
export function targets() {
  const selected = state.large ? [] : cards().filter((card) => state.selected.has(card.id));
  return selected.length ? selected : cards().slice(state.focus, state.focus + 1);
}

export const complain = (error) => update({ notice: { text: error.message, wrong: true } });
