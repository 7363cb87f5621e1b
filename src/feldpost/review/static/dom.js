// Building elements. Strings only ever become text nodes, so nothing from a file is taken for markup.

export const $ = (id) => document.getElementById(id);

/** el("a.small", {href, onclick, "aria-current": true}, ...children); false and null are left out. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (!name.includes("-")) element[name] = value;
    else if (value !== null) element.setAttribute(name, value);
  }
  element.append(...present(children));
  return element;
}

/** Replace the content only if it differs, so that polling disturbs no focus, hover or click. */
export function fill(element, ...children) {
  const fresh = el("div", present(children));
  if (fresh.innerHTML !== element.innerHTML) element.replaceChildren(...fresh.childNodes);
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export const number = (count) => Math.round(count).toLocaleString("en");
export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => `${Math.round(100 * share)}%`;
