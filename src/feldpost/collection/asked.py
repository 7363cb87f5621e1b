"""Which themes a card has a yes or a no for. One that nobody was asked about has neither."""

from functools import cached_property
from itertools import chain

from feldpost.collection.annotations import NOTHING
from feldpost.collection.catalogue import Catalogue
from feldpost.collection.themes import theme_key
from feldpost.models.reader import Reading
from feldpost.models.targets import themes_in


class Asked:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def of(self, card: Reading) -> dict[str, bool]:
        """Each theme's yes or no, as far as it was asked.

        A card's full list of themes says no to the others, but only to those that some card had by then.
        """
        said = self._catalogue.annotation(card)
        if said is NOTHING or said.framing.over(card.seen).back or self._catalogue.is_held(card, said):
            return {}
        answers = dict.fromkeys(map(theme_key, said.answers), False)
        if said.themes is not None and not said.partial:
            listed = (
                entry.position
                for entry in self._catalogue.entries(card)
                if entry.annotation.themes is not None
            )
            then = max(listed, default=-1)
            answers |= {theme: False for theme, since in self._in_use_since.items() if since <= then}
        answers |= dict.fromkeys(map(theme_key, said.themes or ()), True)
        return {theme: answers[key] for key, theme in self._spellings.items() if key in answers}

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {theme_key(theme): theme for theme in self._catalogue.themes}

    @cached_property
    def _in_use_since(self) -> dict[str, int]:
        """By key, the place in the log where each theme was first given; -1 for the sheet's."""
        given = [(-1, label.themes) for label in self._catalogue.holdings.sources.sheet.labels]
        for position, _, said in chain(*self._catalogue.history.entries.values()):
            given.append((position, (*(said.themes or ()), *themes_in(said.answers))))
        latest_first = sorted(set(given), reverse=True)
        return {
            theme_key(self._catalogue.history.current_name(name)): at
            for at, names in latest_first
            for name in names
        }
