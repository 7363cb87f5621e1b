// Every key, what it does, and the two guides that are drawn from this one table.

import { accept, acceptPage, addTheme, chooseTheme, flipSide, giveThemes, rejectCrop, takeOffer, turn } from "./deciding.js";
import { $, el, fill } from "./dom.js";
import { move, toggle } from "./grid.js";
import { redo, undo } from "./history.js";
import { layout, resize } from "./layout.js";
import { reload, turnPage } from "./paging.js";
import { pick } from "./picker.js";
import { places } from "./sidebar.js";
import { cards, complain, onUpdate, state, targets, update } from "./store.js";
import { editTheme } from "./themes.js";
import { nextPicture } from "./viewer.js";
import { go, isTheme } from "./views.js";

const ARROWS = ["←", "→", "↑", "↓"];
const KEY_NAMES = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", " ": "Space", Escape: "Esc" };

function step(key) {
  const row = state.large ? 1 : layout(cards().length).columns;
  const to = state.focus + [-1, 1, -row, row][ARROWS.indexOf(key.at(-1))];
  if (to >= 0 && to < cards().length) move(to, key.startsWith("Shift") && !state.large);
}

async function goAnywhere() {
  const view = await pick("Go to", places(), { beside: document.querySelector("aside").getBoundingClientRect() });
  if (view) go(view);
}

const selectPage = () => update({ selected: new Set(cards().map((card) => card.id)) });
const leave = () => update(state.large ? { large: false } : { selected: new Set() });
const resized = (key) => (resize(key === "+" ? 1 : -1), reload());

// `short` puts a command on the bar under the cards; `anywhere` lets it run with no card in sight.
const GROUPS = {
  Decide: [
    { keys: ["Enter"], text: "Accept the suggestion", short: "Accept", run: accept },
    { keys: ["Shift+Enter"], text: "Accept the whole page", short: "Accept page", run: () => (state.large ? accept() : acceptPage()) },
    { keys: ["1", "2", "3"], text: "Take that suggestion", run: (key) => takeOffer(key - 1) },
    { keys: ["T"], text: "Give another theme", short: "Theme", run: chooseTheme },
    { keys: ["A"], text: "Add a further theme", short: "Add", run: addTheme },
    { keys: ["0"], text: "No theme fits", short: "None", run: () => giveThemes(targets(), []) },
    { keys: ["R", "Shift+R"], text: "Turn right, left", short: "Turn", run: (key) => turn(key === "R" ? 90 : 270) },
    { keys: ["C"], text: "Reject or restore the crop", short: "Bad crop", run: rejectCrop },
    { keys: ["B"], text: "Address side, or not", run: flipSide },
    { keys: ["U", "Ctrl+Z"], text: "Undo", short: "Undo", run: undo, anywhere: true },
    { keys: ["Shift+U", "Ctrl+Shift+Z"], text: "Redo", run: redo, anywhere: true },
  ],
  "Move and select": [
    { keys: ARROWS, text: "Move", run: step, repeats: true },
    { keys: ["X"], text: "Select this card", short: "Select", run: () => toggle(state.focus) },
    { keys: ARROWS.map((arrow) => `Shift+${arrow}`), shown: ["Shift+arrow"], text: "Select a run", run: step, repeats: true },
    { keys: ["Ctrl+A"], text: "Select the page", run: selectPage },
    { keys: ["Esc"], text: "Select none, or close", run: leave },
    { keys: ["N", "PageDown"], text: "Next page", run: () => turnPage(1) },
    { keys: ["P", "PageUp"], text: "Previous page", run: () => turnPage(-1), anywhere: true },
    { keys: ["F"], text: "Fetch this page afresh", run: reload },
  ],
  Look: [
    { keys: ["Space"], text: "Large view", short: "Large", run: () => update({ large: !state.large }) },
    { keys: ["V"], text: "Back, scan and duplicates", run: nextPicture },
    { keys: ["L"], text: "More like these", short: "Alike", run: () => go({ kind: "like", like: targets().map((card) => card.id) }) },
    { keys: ["/"], text: "Search by words", run: () => ($("words").focus(), $("words").select()), anywhere: true },
    { keys: ["G"], text: "Go to a theme or a view", short: "Go to", run: goAnywhere, anywhere: true },
    { keys: ["E"], text: "Rename this theme, or add one", run: () => editTheme(isTheme(state.view) ? state.view.theme : ""), anywhere: true },
    { keys: ["+", "-"], text: "Larger or smaller cards", run: resized },
    { keys: ["?"], text: "These keys", short: "All keys", run: () => $("help").showModal(), anywhere: true },
  ],
};
const COMMANDS = Object.values(GROUPS).flat();

/** While a page is on its way, a key would act on cards that nobody has seen. */
const canRun = (command) => Boolean(state.overview) && (command.anywhere || (cards().length > 0 && !state.loading));
const run = (command, key) => canRun(command) && Promise.resolve(command.run(key)).catch(complain);

/** Shift is part of typing a digit or a sign on many keyboards, so it counts only with letters and named keys. */
function nameOf(event) {
  const key = KEY_NAMES[event.key] ?? (event.key.length === 1 ? event.key.toUpperCase() : event.key);
  const shift = event.shiftKey && /^[A-Z←→↑↓]/.test(key);
  return `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${shift ? "Shift+" : ""}${key}`;
}

function isMeantForAControl({ target, defaultPrevented }, key) {
  if (defaultPrevented || document.querySelector("dialog[open]")) return true;
  if (target.closest("dialog")) return false; // It has closed, and keeps the focus until the next frame.
  return target.matches("input") || (target.matches("a, button") && ["Enter", "Space"].includes(key));
}

addEventListener("keydown", (event) => {
  const key = nameOf(event);
  const command = COMMANDS.find(({ keys }) => keys.includes(key));
  if (!command || event.altKey || isMeantForAControl(event, key) || (!command.anywhere && !cards().length)) return;
  event.preventDefault();
  if (command.repeats || !event.repeat) run(command, key);
});

// A clicked button or link hands the keyboard back, or Enter would press it again.
addEventListener("click", (event) => {
  if (event.target.matches("dialog") && event.target.id !== "theme-form") event.target.close();
  if (!event.target.closest("dialog, #panel")) event.target.closest("a, button")?.blur();
});

const keysOf = (keys) => keys.map((key) => el("kbd", key));
fill($("help"), Object.entries(GROUPS).map(([name, commands]) =>
  el("section", el("h2", name), commands.map(({ text, keys, shown }) => el("p", el("span", text), el("span", keysOf(shown ?? keys)))))));

const bar = COMMANDS.filter(({ short }) => short).map((command) =>
  [command, el("button", { title: command.text, tabIndex: -1, onclick: () => run(command, command.keys[0]) }, keysOf(command.keys.slice(0, 1)), command.short)]);
$("guide").append(...bar.map(([, button]) => button));
onUpdate(() => bar.forEach(([command, button]) => (button.disabled = !command.anywhere && !cards().length)));
