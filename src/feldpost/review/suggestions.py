"""What the themes' words and the decisions so far say about every card."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from feldpost.catalogue.people import People
from feldpost.catalogue.themes import theme_key
from feldpost.models.verdict import Ruling
from feldpost.models.words import theme_vectors
from feldpost.pretrained.network import Network
from feldpost.review.collection import Collection
from feldpost.review.item import rulings_of
from feldpost.review.learning import learn
from feldpost.review.ordering import most_useful
from feldpost.storage.fingerprints import fingerprint

FEWEST_THEMES = 2
_DISPUTED_BELOW, _RIVAL_ABOVE = 0.05, 0.6


@dataclass(frozen=True)
class Suggestions:
    """Arrays of rows go by `collection`."""

    collection: Collection
    rulings: list[Ruling]
    themes: list[str]
    given: np.ndarray
    """(cards, themes) of booleans: what a person gave the fronts."""
    chances: np.ndarray
    """(cards, themes), with no columns if there is no model. A card's own label plays no part in its row."""
    useful: np.ndarray
    """The fronts that no person has judged, the most useful to label first."""
    disputed: np.ndarray
    """The cards whose label the model finds least likely, the worst first."""
    model: str

    def ranked(self, row: int) -> list[tuple[str, float]]:
        chances = self.chances[row] if self.collection.fronts[row] else np.zeros(0)
        return [(self.themes[at], round(float(chances[at]), 4)) for at in np.argsort(-chances, kind="stable")]

    def best(self, rows: np.ndarray) -> np.ndarray:
        """Each card's likeliest theme, by its place; -1 if there is no model."""
        return self.chances[rows].argmax(axis=1) if self.model else np.full(len(rows), -1)


def suggest(collection: Collection, people: People, network: Network) -> Suggestions:
    rulings, themes = rulings_of(collection.items, people), people.themes()
    given = _given(rulings, list(themes)) & collection.fronts[:, None]
    judged = ~collection.fronts | np.array([ruling.themes is not None for ruling in rulings], bool)
    chances, useful, model = np.zeros((len(given), 0)), np.flatnonzero(~judged), ""
    if len(themes) >= FEWEST_THEMES and collection.fronts.any():
        scores, chances = learn(theme_vectors(network, themes), collection.vectors, given, judged)
        useful = most_useful(scores, collection.vectors, given, judged)
        model = f"review {fingerprint(themes, given)[:8]}"
    confirmed = {identity for identity, card in people.decisions.cards.items() if card.confirmed}
    doubted = _disputed(chances, given) if model else []
    disputed = np.array([row for row in doubted if collection.items[row].identity not in confirmed], int)
    return Suggestions(collection, rulings, list(themes), given, chances, useful, disputed, model)


def _given(rulings: Sequence[Ruling], themes: Sequence[str]) -> np.ndarray:
    columns = {theme_key(theme): at for at, theme in enumerate(themes)}
    given = np.zeros((len(rulings), len(themes)), bool)
    for row, ruling in enumerate(rulings):
        for key in map(theme_key, ruling.themes or ()):
            if key in columns:  # A theme may have been renamed this very moment.
                given[row, columns[key]] = True
    return given


def _disputed(chances: np.ndarray, given: np.ndarray) -> list[int]:
    labelled = np.flatnonzero(given.any(axis=1))
    own = (chances[labelled] * given[labelled]).sum(axis=1)
    disputed = (own < _DISPUTED_BELOW) & (chances[labelled].max(axis=1) > _RIVAL_ABOVE)
    return labelled[disputed][np.argsort(own[disputed], kind="stable")].tolist()
