// Adding, describing and renaming themes, and the first screen of a project that has none.

import { ask } from "./api.js";
import { $, el, plural } from "./dom.js";
import { inTurn, remember } from "./history.js";
import { state, themes } from "./store.js";
import { go } from "./views.js";

const dialog = $("theme-form");
const form = dialog.querySelector("form");
const remark = form.querySelector(".remark");
form.querySelector("[type=button]").onclick = () => dialog.close();

export const needsThemes = () => Boolean(state.overview) && themes().length < 2 && state.view.kind === "useful" && !state.view.theme;

const named = (name) => themes().find((theme) => theme.name.toLowerCase() === name.trim().toLowerCase());

/** Send [path, body] requests as one step to undo. What was saved before an error can be undone too. */
async function save(requests, text) {
  const actions = [];
  try {
    for (const request of requests) actions.push((await ask(...request)).action);
  } finally {
    if (actions.length) remember({ actions, text });
  }
}

/** Rename or describe the theme of that name, or add one if the name is empty. */
export function editTheme(name) {
  const old = named(name);
  const { theme, description } = form.elements;
  $("theme-form-title").textContent = old ? `Rename or describe ${old.name}` : "Add a theme";
  [theme.value, description.value, remark.textContent] = [old?.name ?? "", old?.description ?? "", ""];
  theme.oninput = () => {
    const other = named(theme.value);
    const joins = old && other && other.name !== old.name;
    remark.textContent = joins ? `${other.name} is a theme already. Saving makes the two one.` : "";
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    const name = theme.value.trim().replace(/\s+/g, " ");
    const renamed = old && name !== old.name;
    const requests = [
      renamed && ["themes/rename", { old: old.name, new: name }],
      (!old || description.value !== old.description) && ["themes/add", { name, description: description.value }],
    ];
    const text = renamed ? `${old.name} renamed to ${name}` : `the theme ${name}`;
    if (!(await inTurn(() => save(requests.filter(Boolean), text)))) return void (remark.textContent = state.notice.text);
    dialog.close();
    go({ kind: old ? state.view.kind : "useful", theme: name });
  };
  dialog.showModal();
  theme.select();
}

/** It is built once, since it holds what is being typed. */
export function welcome() {
  const rows = el("div.rows");
  const row = (name = "", description = "", [exampleName, exampleDescription] = ["", ""]) => [
    el("input", { value: name, placeholder: exampleName, maxLength: 200, "aria-label": "Theme" }),
    el("input", { value: description, placeholder: exampleDescription, maxLength: 2000, "aria-label": "Description" }),
  ];
  const typed = () => {
    const values = [...rows.querySelectorAll("input")].map((input) => input.value.trim());
    return values.flatMap((name, at) => (at % 2 || !name ? [] : [[name, values[at + 1]]]));
  };
  const show = (listed) => {
    const blank = listed.length > 2 ? [row()] : [row("", "", ["such as: ships", "a steamer or a sailing ship at sea"]), row(), row()];
    rows.replaceChildren(el("span", "Theme"), el("span", "What such cards show, in plain words (optional)"),
      ...listed.flatMap(([name, description]) => row(name, description)), ...blank.flat());
    start.disabled = typed().length < 2;
  };
  rows.oninput = () => {
    if (rows.lastChild.previousSibling.value) rows.append(...row());
    start.disabled = typed().length < 2;
  };
  const onsubmit = (event) => {
    event.preventDefault();
    const requests = typed().map(([name, description]) => ["themes/add", { name, description }]);
    inTurn(() => save(requests, plural(requests.length, "theme")));
  };
  const start = el("button.primary", "Start with these themes");
  const offer = () => show([...new Map([...typed(), ...Object.entries(state.overview.builtIn)])]);
  show(themes().map((theme) => [theme.name, theme.description]));
  return el("form.sheet", { onsubmit },
    el("h2", "What do you want to sort your cards into?"),
    el("p", "Name at least two themes. feldpost suggests one for every card from these words alone, and learns from each card that you accept or correct. You can add and rename themes later."),
    rows,
    el("div.buttons", start, el("button", { type: "button", onclick: offer }, "Fill in nine First World War themes"),
      el("a", { href: "#kind=all" }, "Look at the cards first")));
}
