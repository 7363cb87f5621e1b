// The bars above and below the cards: title, order, pages, search, troubles and the last thing done.

import { ask, OFFLINE } from "./api.js";
import { $, el, fill, number, plural } from "./dom.js";
import { undo } from "./history.js";
import { turnPage } from "./paging.js";
import { link } from "./sidebar.js";
import { cards, onUpdate, state } from "./store.js";
import { editTheme, needsThemes } from "./themes.js";
import { addressOf, go, isTheme, tabsOf, titleOf, VIEWS } from "./views.js";

$("search").onsubmit = (event) => {
  event.preventDefault();
  if ($("words").value.trim()) go({ kind: "search", words: $("words").value.trim() });
  $("grid").focus();
};
// The network's text half loads while the words are typed. If that fails, the search itself says why.
$("words").addEventListener("focus", () => ask("search/prepare", {}).catch(() => {}), { once: true });
$("words").addEventListener("keydown", (event) => event.key === "Escape" && $("grid").focus());

function pager() {
  if (!state.pages.some((page) => page.length)) return null;
  const later = state.more + state.pages.slice(state.page + 1).flat().length;
  const button = (text, title, by, disabled) => el("button", { title, "aria-label": title, disabled, onclick: () => state.loading || turnPage(by) }, text);
  return [
    el("span", `Page ${state.page + 1}${later ? ` · ${number(later)} more` : ""}`),
    button("‹", "Previous page (P)", -1, !state.page),
    button("›", "Next page (N)", 1, !later || !cards().length),
  ];
}

onUpdate(() => {
  const { view, notice, selected } = state;
  const title = needsThemes() ? "Welcome" : titleOf(view);
  document.title = [title, state.server?.project, "feldpost"].filter(Boolean).join(" · ");
  fill($("title"), title);
  fill($("hint"), needsThemes() ? "Your scans are only read, and nothing leaves this computer." : VIEWS[view.kind].hint);
  fill($("tabs"),
    tabsOf(view).map(([name, tab]) => link(tab, addressOf(tab) === addressOf(view), name)),
    isTheme(view) && el("button.plain", { onclick: () => editTheme(state.view.theme) }, "Rename…"));
  fill($("pager"), pager());
  const troubles = state.offline ? [OFFLINE] : [...new Set(Object.values(state.server?.troubles ?? {}))];
  fill($("troubles"), troubles.map((text) => el("p", text)));
  $("notice").classList.toggle("wrong", Boolean(notice?.wrong));
  fill($("notice"),
    notice && el(notice.wrong ? "span" : "span.cut", notice.text),
    notice?.undo && el("button.plain", { onclick: undo }, "Undo"),
    selected.size > 0 && el("span.selected", `${plural(selected.size, "card")} selected`));
});
