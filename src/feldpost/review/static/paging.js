// Fetching a view page by page. Cards keep their places while they are worked on.

import { ask } from "./api.js";
import { layout } from "./layout.js";
import { cards, state, themes, update } from "./store.js";
import { VIEWS } from "./views.js";

let latest = 0; // the request whose answer is still wanted
let absorbed = 0; // counts answers, so that a slow one cannot overwrite a later decision

const arrival = () => ({ focus: 0, selected: new Set(), failure: "" });

export function open(view) {
  update({ view, pages: [], page: 0, more: 0, report: null, large: false, loading: true, ...arrival() });
  return state.overview ? load(VIEWS[view.kind].report ? fetchReport : () => fetchPage([], 0)) : null;
}

/** Fetch the page in sight anew, with the latest suggestions. */
export const reload = () => load(() => fetchPage(state.pages.slice(0, state.page), state.page));

export function turnPage(by) {
  const page = state.page + by;
  if (page < 0 || !cards().length && by > 0) return null;
  if (!state.pages[page]) return load(() => fetchPage(state.pages, page));
  latest += 1;
  update({ page, loading: false, ...arrival() });
  return catchUp();
}

/** Bring what is in sight up to date, and fill a short page as more cards are read. */
export async function catchUp() {
  const request = latest;
  if (VIEWS[state.view.kind].report) {
    const fresh = await fetchReport();
    return request === latest && update(fresh);
  }
  const page = cards();
  const { fresh } = state.server;
  const revision = absorbed;
  const answer = await ask("cards", { ids: page.map((card) => card.id) });
  if (revision === absorbed) absorb(answer.cards, fresh);
  const room = layout().size - page.length;
  if (room > 0 && request === latest && page === state.pages.at(-1)) {
    const found = await askPage(state.pages, room);
    if (request !== latest) return null;
    const added = found.cards.filter((card) => !page.some(({ id }) => id === card.id));
    page.push(...added.slice(0, layout().size - page.length));
    state.more = found.more;
  }
  return update();
}

/** Take over what people have said. A suggestion never changes under a finger, unless its picture did. */
export function absorb(freshCards, suggestionsAreFresh = false) {
  absorbed += 1;
  const names = new Set(themes().map((theme) => theme.name));
  for (const { offers, suggested, model, ...said } of freshCards) {
    const card = state.pages.flat().find(({ id }) => id === said.id);
    if (!card) continue;
    card.turned ||= ["turn", "whole", "side"].some((name) => card[name] !== said[name]);
    const outdated = card.turned || !card.offers.length || card.offers.some(([theme]) => !names.has(theme));
    if (outdated && suggestionsAreFresh && state.view.kind !== "audit") {
      Object.assign(card, { offers, suggested, model, turned: false });
    }
    Object.assign(card, said);
  }
}

async function load(fetching) {
  const request = ++latest;
  update({ loading: true });
  const changes = await fetching().catch((error) => ({ failure: error.message }));
  if (request === latest) update({ ...changes, loading: false });
}

async function fetchPage(earlier, page) {
  const found = await askPage(earlier, layout().size);
  const large = state.large && found.cards.length > 0;
  return { pages: [...earlier, found.cards], page, more: found.more, large, ...arrival() };
}

const askPage = (earlier, size) => ask("page", { view: state.view, size, passed: earlier.flat().map((card) => card.id) });

const fetchReport = async () => ({ report: await ask(VIEWS[state.view.kind].report), failure: "" });
