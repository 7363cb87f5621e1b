// A list to choose from by typing a few letters.

import { $, el } from "./dom.js";

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().trim();

function matching(options, typed, invent) {
  const wanted = plain(typed);
  const rank = ({ name }) => {
    const known = plain(name);
    return [known === wanted, known.startsWith(wanted), known.includes(` ${wanted}`), known.includes(wanted)].indexOf(true);
  };
  const found = options.filter((option) => rank(option) >= 0).sort((a, b) => rank(a) - rank(b));
  const isNew = wanted && !found.some(({ name }) => name.toLowerCase() === typed.trim().toLowerCase());
  return invent && isNew ? [...found, invent(typed.trim())] : found;
}

/** It opens next to the box `beside`, so that the card in question stays in sight. */
function place(dialog, beside) {
  const [width, gap] = [300, 10];
  const fits = beside && beside.right + gap + width < innerWidth;
  const left = beside ? (fits ? beside.right + gap : beside.left - gap - width) : innerWidth - width - 20;
  const top = Math.min(beside?.top ?? 78, innerHeight - 400);
  dialog.style.margin = `${Math.max(gap, top)}px 0 0 ${Math.max(gap, left)}px`;
}

/** Options are {name, value, note}; `invent` makes one from new text. Resolves to a value, or null. */
export function pick(title, options, { invent, beside } = {}) {
  const [dialog, input] = [$("picker"), $("picker-text")];
  return new Promise((resolve) => {
    let [shown, at] = [options, 0];
    const finish = (option) => {
      dialog.close();
      resolve(option?.value ?? null);
    };
    const paint = () => {
      const row = (option, index) =>
        el("li", { id: `option-${index}`, role: "option", "aria-selected": index === at, onclick: () => finish(option) },
          el("span.cut", option.name), el("small", option.note));
      $("picker-options").replaceChildren(...shown.map(row));
      input.setAttribute("aria-activedescendant", `option-${at}`);
      $(`option-${at}`)?.scrollIntoView({ block: "nearest" });
    };
    input.oninput = () => {
      [shown, at] = [matching(options, input.value, invent), 0];
      paint();
    };
    input.onkeydown = (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0, Escape: 0 }[event.key];
      if (step === undefined || event.isComposing) return;
      event.preventDefault();
      if (!step) return finish(event.key === "Enter" ? shown[at] : null);
      at = (at + step + shown.length) % shown.length;
      paint();
    };
    $("picker-title").textContent = title;
    input.value = "";
    place(dialog, beside);
    dialog.showModal();
    paint();
  });
}
