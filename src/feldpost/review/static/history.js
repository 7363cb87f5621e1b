// Sending decisions one at a time, in the order of the keys, and taking them back. A tab undoes only its own.

import { ask } from "./api.js";
import { catchUp } from "./paging.js";
import { complain, state, update } from "./store.js";

const REMEMBERED = 200;
let queue = Promise.resolve();
let waiting = 0;

/** Resolves to whether the work succeeded. */
export function inTurn(work) {
  waiting += 1;
  const outcome = queue.then(work).then(
    () => true,
    (error) => (complain({ message: `Not saved. ${error.message}` }), false),
  );
  queue = outcome.finally(() => (waiting -= 1));
  return outcome;
}

addEventListener("beforeunload", (event) => waiting && event.preventDefault());

const read = (stack) => JSON.parse(sessionStorage.getItem(`${state.server.projectKey} ${stack}`) ?? "[]");
const write = (stack, steps) =>
  sessionStorage.setItem(`${state.server.projectKey} ${stack}`, JSON.stringify(steps.slice(-REMEMBERED)));

/** Note a step that is on disk: its actions, what it did, and the first card that it touched. */
export function remember(step) {
  write("done", [...read("done"), step]);
  write("undone", []);
  update({ notice: { text: `Saved: ${step.text}`, undo: true } });
}

export const undo = () => revoke("done", "undone", "Undone", "This tab has nothing to undo.");
export const redo = () => revoke("undone", "done", "Restored", "This tab has nothing to restore.");

function revoke(from, to, verb, nothing) {
  return inTurn(async () => {
    const step = read(from).at(-1);
    if (!step) return update({ notice: { text: nothing } });
    const actions = [];
    for (const action of step.actions) actions.push((await ask("undo", { action })).action);
    write(from, read(from).slice(0, -1));
    write(to, [...read(to), { ...step, actions }]);
    const page = state.pages.findIndex((cards) => cards.some((card) => card.id === step.card));
    if (page >= 0) {
      const focus = state.pages[page].findIndex((card) => card.id === step.card);
      Object.assign(state, { page, focus, selected: new Set() });
    }
    await catchUp().catch(complain);
    return update({ notice: { text: `${verb}: ${step.text}` } });
  });
}
