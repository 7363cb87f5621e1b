// The views: their addresses, and what each says about itself.

export const VIEWS = {
  useful: {
    title: "Label next",
    hint: "The cards that teach the model most. Correct the wrong ones, then accept the page.",
    empty: ["Nothing is left to label here", "Take a second look at disputed labels, or hand the cards over."],
  },
  surest: {
    hint: "The model is surest of these. Correct any that do not belong, then accept the page.",
    empty: ["No suggestion is waiting for this theme", "Search by words to gather cards that the model has missed."],
  },
  labelled: {
    hint: "The cards that have this theme, from the label sheet or from this page.",
    empty: ["No card has this theme yet", "Accept some suggestions, or search by words to gather its first cards."],
  },
  disputed: {
    title: "Second look",
    hint: "A person or the model disagrees. Enter keeps what is shown, and 1 takes the model's.",
    empty: ["No label is disputed", "Cards come here when all the other labels speak against theirs."],
  },
  audit: {
    title: "Audit",
    hint: "A random sample. Judge every card, the hard ones too, or the figures would flatter the model.",
    empty: ["These cards are all checked", "Open the results to see the precision and the corrected counts."],
  },
  results: { title: "Audit", hint: "How often the model is right, and how many cards each theme really has.", report: "audit" },
  turns: {
    title: "Which way up?",
    hint: "These are shown as scanned. R turns a card, and Enter says that it is upright.",
    empty: ["No card is in doubt", "If one lies on its side all the same, press R on it wherever you meet it."],
  },
  backs: {
    title: "Address sides",
    hint: "These get no theme. If one is really a picture side, press B.",
    empty: ["There are no address sides", "If you meet one among the pictures, press B on it."],
  },
  themeless: {
    title: "No theme fits",
    hint: "You found no theme for these. They are exported without one.",
    empty: ["No card is set aside", "Press 0 on a card that fits none of your themes."],
  },
  all: { title: "All cards", hint: "In the order of their files.", empty: ["There are no cards", "Look under Problems for the files that could not be read."] },
  search: {
    hint: "The closest first. Select those that belong together, then press T to give them a theme.",
    empty: ["No picture side is left to search", "Choose All to include the labelled cards."],
  },
  like: {
    title: "More like this",
    hint: "The most alike first. Select those that belong together, then press T to give them a theme.",
    empty: ["No picture side is left to compare", "Choose All to include the labelled cards."],
  },
  problems: { title: "Problems", hint: "Files, labels and decisions that could not be used.", report: "problems" },
  handover: { title: "Hand over", hint: "From your decisions to your catalogue.", report: "state" },
};

export function addressOf({ like = [], ...fields }) {
  const stated = Object.entries(fields).filter(([, value]) => value);
  return `#${new URLSearchParams([...stated, ...like.map((id) => ["like", id])])}`;
}

export function viewAt(address) {
  const fields = new URLSearchParams(address.slice(1));
  return {
    kind: Object.hasOwn(VIEWS, fields.get("kind")) ? fields.get("kind") : "useful",
    theme: fields.get("theme") ?? "",
    words: fields.get("words") ?? "",
    like: fields.getAll("like"),
    unlabelled: fields.has("unlabelled"),
  };
}

/** Going to the view that is open starts it afresh. */
export function go(view) {
  if (location.hash === addressOf(view)) dispatchEvent(new Event("hashchange"));
  else location.hash = addressOf(view);
}

export const isTheme = (view) => Boolean(view.theme) && view.kind !== "audit";

export function titleOf(view) {
  if (view.kind === "search") return `“${view.words}”`;
  if (view.kind === "audit" && view.theme) return `Audit: ${view.theme}`;
  return view.theme || VIEWS[view.kind].title || "Cards";
}

/** The views beside this one, as [name, view]. */
export function tabsOf(view) {
  if (isTheme(view)) {
    const names = { useful: "Most useful", surest: "Surest", labelled: "Labelled" };
    return Object.entries(names).map(([kind, name]) => [name, { ...view, kind }]);
  }
  if (["search", "like"].includes(view.kind)) {
    return [["All", { ...view, unlabelled: false }], ["Unlabelled", { ...view, unlabelled: true }]];
  }
  if (["audit", "results"].includes(view.kind)) {
    return [["Results", { kind: "results" }], ["Cards to check", { ...view, kind: "audit" }]];
  }
  return [];
}
