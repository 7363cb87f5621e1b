"""From what a tab asks for to the actions that are recorded."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from feldpost.collection import annotating
from feldpost.collection.annotations import Annotation
from feldpost.collection.collection import Collection
from feldpost.collection.search import Index
from feldpost.collection.themes import theme_key, tidy
from feldpost.errors import FeldpostError

_CHANGED = "That card's scan was moved or changed. Nothing was saved; reload the page."


def decide(
    collection: Collection,
    index: Index,
    annotations: Sequence[Annotation],
    shown: Mapping[str, Sequence[str] | None],
) -> tuple[str | None, int]:
    """The action, and how many annotations were dropped because they would replace themes unseen.

    Both go by the cards' keys. `shown` has the themes that the tab showed as decided.
    """
    with collection.decisions.deciding():
        catalogue, taken = collection.catalogue(index.holdings), []

        def spelling(theme: str) -> str:
            name = catalogue.history.current_name(tidy(theme))
            if name in catalogue.holdings.sources.themes and not catalogue.history.has_renames:
                return name  # Spares going through every decision for its themes.
            return next((each for each in catalogue.themes if theme_key(each) == theme_key(name)), name)

        def spelled(themes: Sequence[str] | None) -> tuple[str, ...] | None:
            return None if themes is None else tuple(map(spelling, themes))

        for asked in annotations:
            if not (card := index.get(asked.card)):
                raise FeldpostError(_CHANGED)
            said, themes = catalogue.annotation(card), spelled(asked.themes)
            if themes is not None and spelled(said.themes) not in (
                None,
                spelled(shown.get(card.key)),
                themes,
            ):
                continue
            answers = dict(zip(spelled(list(asked.answers)) or (), asked.answers.values(), strict=True))
            confidence = asked.confidence and round(asked.confidence, 4)
            taken.append((card, replace(asked, themes=themes, answers=answers, confidence=confidence)))
        action = collection.decisions.add("cards", **annotating.changes(catalogue, taken)) if taken else None
    return action, len(annotations) - len(taken)


def settle(collection: Collection, index: Index, choices: Mapping[str, str | None]) -> str:
    """Give each waiting decision, by its id, to the card with that key, or with None give it up."""
    with collection.decisions.deciding():
        catalogue = collection.catalogue(index.holdings)
        waiting = {each.id: each for each in catalogue.waiting}
        if choices.keys() - waiting.keys():
            raise FeldpostError("That decision no longer waits.")
        if any(key and not index.get(key) for key in choices.values()):
            raise FeldpostError(_CHANGED)
        chosen = [(waiting[card_id], index.get(key or "")) for card_id, key in choices.items()]
        return collection.decisions.add("cards", **annotating.settlement(catalogue, chosen))
