// The address holds all that is shown, so that links, reload and Back work. Text only ever goes in as text.

const PAGE_SIZE = 60;
const site = JSON.parse(document.getElementById("data").textContent);
const $ = (selector) => document.querySelector(selector);
const field = (name, row) => site.cards[name]?.[row] || undefined;
const themesOf = (row) => field("themes", row) ?? [];
const idOf = (row) => field("id", row) ?? `${field("file", row)}#${field("number", row)}`;
const every = [...Array(site.count).keys()];
const once = (make, made) => () => (made ??= make());
const rowsById = once(() => new Map(every.map((row) => [idOf(row), row])));
const copies = once(() => tally(every, (row) => [field("group", row)]));
let view, language, say;

function el(tag, properties, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = Object.assign(document.createElement(name), properties);
  element.classList.add(...classes);
  return fill(element, children);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** This view with some keys changed. Any change but of the card or the language starts at the first page. */
function address(changes, from = view) {
  const next = new URLSearchParams(from);
  if (!("card" in changes || "lang" in changes)) ["card", "page", "files"].forEach((key) => next.delete(key));
  for (const [key, values] of Object.entries(changes)) {
    next.delete(key);
    [values].flat().filter(Boolean).forEach((value) => next.append(key, value));
  }
  return `#${next}`;
}

const link = (changes, ...text) => el("a", { href: address(changes) }, text);
const afresh = (changes, ...text) => el("a", { href: address({ lang: view.get("lang"), ...changes }, "") }, text);
const counted = (count) => `${count.toLocaleString(language)} ${count === 1 ? say.card : say.cards}`;
const plain = (text) => text.toLowerCase().normalize("NFKD").replace(/\p{M}/gu, "").replace(/ß/g, "ss").replace(/œ/g, "oe").replace(/[^\p{L}\p{N}\n]+/gu, " ");

const searchable = once(() => {
  const names = ["identifier", "file", "title", "place", "date", "publisher", "description", "themes", "more"];
  const texts = every.map((row) => names.map((name) => field(name, row)).join(" ").replace(/\n/g, " "));
  return plain(texts.join("\n")).split("\n");
});

function matching() {
  const [themes, place, group] = [view.getAll("theme"), view.get("place"), Number(view.get("copies"))];
  const phrase = plain(view.get("q") ?? "").trim();
  const words = phrase.split(" ").filter(Boolean);
  const rows = every.filter((row) =>
    themes.every((theme) => themesOf(row).includes(theme))
    && (!place || field("place", row) === place)
    && (!group || field("group", row) === group)
    && (!view.has("review") || field("message", row))
    && words.every((word) => searchable()[row].includes(word)));
  const confidence = (row) => (field("suggested", row) ? field("confidence", row) ?? 0 : 101);
  if (view.has("review")) return rows.sort((one, other) => confidence(one) - confidence(other));
  if (site.working && themes.length) return rows.sort((one, other) => confidence(other) - confidence(one));
  if (!phrase) return rows;
  const isExact = (row) => ` ${searchable()[row]} `.includes(` ${phrase} `);
  return [...rows.filter(isExact), ...rows.filter((row) => !isExact(row))];
}

function tally(rows, valuesOf) {
  const counts = new Map();
  for (const row of rows) for (const value of valuesOf(row)) if (value) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

function filters(rows) {
  const [chosen, place] = [view.getAll("theme"), view.get("place")];
  const themes = new Map([...chosen.map((theme) => [theme, 0]), ...tally(rows, themesOf)]);
  const places = new Map([...(place ? [[place, 0]] : []), ...tally(rows, (row) => [field("place", row)])]);
  const { compare } = new Intl.Collator(language, { numeric: true });
  const sorted = (counts) => [...counts].sort(([one], [other]) => one.startsWith("(") - other.startsWith("(") || compare(one, other));
  const choice = ([theme, count]) => {
    const isChosen = chosen.includes(theme);
    const toggle = link({ theme: isChosen ? chosen.filter((each) => each !== theme) : [...chosen, theme] },
      el("span", {}, theme), el("small", {}, count.toLocaleString(language)));
    return Object.assign(toggle, { ariaCurrent: isChosen ? "true" : null });
  };
  const option = ([name, count]) => el("option", { value: name, selected: name === place }, `${name} (${count})`);
  const choose = (event) => (location.hash = address({ place: event.target.value }));
  return [
    places.size > 0 && [
      el("h3", {}, say.place),
      el("select", { ariaLabel: say.place, onchange: choose }, el("option", { value: "" }, say.allPlaces), sorted(places).map(option)),
    ],
    themes.size > 0 && [el("h3", {}, say.themes), el("div.choices", {}, sorted(themes).map(choice))],
  ];
}

function nameOf(row) {
  if (!site.working) return field("title", row) ?? field("identifier", row);
  const isAlone = field("file", row) !== field("file", row - 1) && field("file", row) !== field("file", row + 1);
  return field("file", row) + (isAlone ? "" : ` (${field("number", row)})`);
}

/** In the working view: how sure the model is, and which other cards belong to this one. */
function findings(row) {
  const [other, group, turn] = ["other", "group", "turn"].map((name) => field(name, row));
  const sure = field("suggested", row) ? `${field("confidence", row) ?? 0}% sure` : !field("isBack", row) && !themesOf(row)[0].startsWith("(") && "labelled";
  const otherRow = other && rowsById().get(other);
  return [
    el("div.quiet", {}, [sure, turn && `turned ${turn}°`].filter(Boolean).join(" · ")),
    otherRow >= 0 && el("div", {}, field("isBack", row) ? "Back of " : "Its back: ", link({ card: other }, nameOf(otherRow))),
    group && el("div", {}, afresh({ copies: group }, `${copies().get(group)} copies of this card`)),
    field("message", row) && el("div.doubt", {}, field("message", row)),
    field("unsure", row) && el("div.quiet", {}, `To check: ${field("unsure", row).join(", ")}`),
  ];
}

function tile(row) {
  const picture = el("img", { loading: "lazy", alt: "", src: site.small + field("picture", row) });
  const themes = themesOf(row).join(", ") + (field("suggested", row) && !site.working ? ` (${say.suggested})` : "");
  return el(field("message", row) ? "article.tile.review" : "article.tile", {},
    link({ card: idOf(row) }, picture, el("b", {}, nameOf(row))),
    el("div.quiet", {}, [field("place", row), themes].filter(Boolean).join(" · ")),
    site.working && findings(row));
}

function results(rows) {
  const pages = Math.ceil(rows.length / PAGE_SIZE);
  const page = Math.min(Math.max(parseInt(view.get("page")) || 1, 1), pages);
  const turner = () => pages > 1 && [
    el("span.apart", {}, page > 1 && link({ page: page - 1 }, `‹ ${say.previous}`)),
    el("span.quiet", {}, `${say.page} ${page} / ${pages}`),
    page < pages && link({ page: page + 1 }, `${say.next} ›`),
  ];
  const isNarrowed = ["q", "theme", "place", "copies", "review"].some((key) => view.has(key));
  const order = view.has("review") ? ", the least sure first" : "";
  return [
    el("p.bar", {}, el("b", { role: "status" }, rows.length ? counted(rows.length) + order : say.nothing), isNarrowed && afresh({}, say.clear), turner()),
    el("div.grid", {}, rows.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE).map(tile)),
    el("p.bar", {}, turner()),
  ];
}

const isWebAddress = (text) => /^https?:\/\/\S+$/.test(text ?? "");
const outward = (href, text) => el("a", { href, rel: "noopener" }, text);

function cardPage(row, rows) {
  const at = rows.indexOf(row);
  const beside = (step, rel, text) => at >= 0 && rows[at + step] >= 0 && Object.assign(link({ card: idOf(rows[at + step]) }, text), { rel });
  const picture = (name, side) => name && el("a", { href: site.large + name }, el("img", { src: site.large + name, alt: `${nameOf(row)}: ${side}` }));
  const entry = (label, ...values) => values.flat().some(Boolean) && [el("dt", {}, label), el("dd", {}, values)];
  const theme = (name) => el("div", {}, afresh({ theme: name }, name),
    Object.hasOwn(site.uris, name) && isWebAddress(site.uris[name]) && el("small", {}, " · ", outward(site.uris[name], say.vocabulary)));
  const [place, rights] = [field("place", row), field("rights", row)];
  return [
    el("p.bar", {},
      link({ card: null, page: at >= PAGE_SIZE && Math.floor(at / PAGE_SIZE) + 1 }, `← ${say.overview}`),
      el("span.apart", {}, beside(-1, "prev", `‹ ${say.previous}`)), beside(1, "next", `${say.next} ›`)),
    el("article.card", {},
      el("div", {}, picture(field("picture", row), field("isBack", row) ? say.back : say.front), picture(field("back", row), say.back)),
      el("div", {},
        el("h2", {}, nameOf(row)),
        site.working && findings(row),
        el("dl", {},
          site.working ? entry(say.title, field("title", row)) : entry(say.identifier, field("identifier", row)),
          entry(say.place, place && afresh({ place }, place)),
          ["date", "publisher", "description"].map((name) => entry(say[name], field(name, row))),
          entry(field("suggested", row) ? say.suggestedThemes : say.themes, themesOf(row).map(theme)),
          (field("more", row) ?? []).map(([heading, text]) => entry(heading, text)),
          entry(say.rights, isWebAddress(rights) ? outward(rights, rights) : rights),
          site.iiif && entry("IIIF", el("a", { href: `iiif/${idOf(row)}/manifest.json` }, "manifest.json"))))),
  ];
}

function otherFiles() {
  const line = ([status, file, message]) =>
    el("p", {}, el("b", {}, file), el(status === "failed" ? "div.doubt" : "div.quiet", {}, `${status}: ${message}`));
  return [el("p.bar", {}, link({}, `← ${say.overview}`)), el("h2", {}, "Files with no card"), site.files.map(line)];
}

function standing() {
  const doubtful = site.cards.message?.filter(Boolean).length;
  const files = (status) => site.files.filter(([each]) => each === status).length;
  return [
    doubtful && afresh({ review: 1 }, `${doubtful.toLocaleString(language)} to review`),
    files("failed") && Object.assign(afresh({ files: 1 }, `${files("failed")} failed`), { className: "doubt" }),
    files("skipped") && afresh({ files: 1 }, `${files("skipped")} skipped`),
  ];
}

function show() {
  const earlier = view;
  view = new URLSearchParams(location.hash.slice(1));
  const wanted = [view.get("lang"), site.language, ...navigator.languages.map((each) => each.slice(0, 2)), "en"];
  language = document.documentElement.lang = wanted.find((each) => Object.hasOwn(site.words, each));
  say = site.words[language];
  const title = site.title || say.postcards;
  const rows = matching();
  const row = view.has("card") ? rowsById().get(view.get("card")) : undefined;
  const detail = row >= 0 ? cardPage(row, rows) : site.working && view.has("files") && otherFiles();
  document.title = row >= 0 ? `${nameOf(row)} · ${title}` : title;
  fill($("h1"), afresh({}, title));
  fill($("#standing"), el("span.quiet", {}, counted(site.count)), site.working && standing());
  fill($("#languages"), !site.working && Object.keys(site.words).map((lang) =>
    Object.assign(link({ lang }, lang), { ariaCurrent: lang === language ? "true" : null })));
  $("#browse").hidden = Boolean(detail);
  fill($("#detail"), detail).hidden = !detail;
  if (!detail) {
    Object.assign($("#words"), { placeholder: say.search, ariaLabel: say.search, value: view.get("q") ?? "" });
    fill($("#filters summary"), [say.filters, view.get("place"), ...view.getAll("theme")].filter(Boolean).join(" · "));
    fill($("#filters div"), filters(rows));
    fill($("#results"), results(rows));
  }
  if (detail || (earlier && !earlier.has("card") && earlier.get("page") !== view.get("page"))) scrollTo(0, 0);
}

const isWide = matchMedia("(width > 50rem)");
(isWide.onchange = () => ($("#filters").open = isWide.matches))();
$("form").onsubmit = (event) => {
  event.preventDefault();
  $("#words").blur();
};
$("#words").onfocus = () => setTimeout(searchable);
$("#words").oninput = (event) => {
  history[view.has("q") ? "replaceState" : "pushState"](null, "", address({ q: event.target.value }));
  show();
};
addEventListener("keydown", (event) => {
  const step = { ArrowLeft: "[rel=prev]", ArrowRight: "[rel=next]", Escape: ".bar a" }[event.key];
  if (step && !event.altKey && !event.metaKey) $(`#detail ${step}`)?.click();
});
addEventListener("hashchange", show);
show();
