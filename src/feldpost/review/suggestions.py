"""What the themes' words and the decisions so far say about every card."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from feldpost.catalogue.people import People
from feldpost.catalogue.themes import theme_key
from feldpost.models.confidence import Confidence
from feldpost.models.member import Member
from feldpost.models.probe import WordProbe
from feldpost.models.verdict import Ruling
from feldpost.models.words import theme_vectors
from feldpost.pretrained.network import Network
from feldpost.review.collection import Collection
from feldpost.review.item import rulings_of
from feldpost.review.ordering import most_useful
from feldpost.storage.fingerprints import fingerprint

FEWEST_THEMES = 2
_MOST_LEARNED = 3000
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
    rulings = rulings_of(collection.items, people)
    themes = people.themes()
    given = _given(rulings, list(themes)) & collection.fronts[:, None]
    labelled = np.flatnonzero(given.any(axis=1))
    open_ = np.flatnonzero(collection.fronts & np.array([each.themes is None for each in rulings], bool))
    if len(themes) < FEWEST_THEMES or not collection.fronts.any():
        return Suggestions(collection, rulings, list(themes), given, given[:, :0] * 0.0, open_, open_[:0], "")
    chances = learn(theme_vectors(network, themes), collection.vectors, given)
    decided = people.decisions.cards
    disputed = [
        row
        for row in _disputed(chances, given, labelled)
        if not ((decision := decided.get(collection.items[row].identity)) and decision.confirmed)
    ]
    return Suggestions(
        collection,
        rulings,
        list(themes),
        given,
        chances,
        most_useful(chances, collection.vectors, open_, labelled),
        np.array(disputed, int),
        f"review {fingerprint(themes, labelled, given[labelled])[:8]}",
    )


def learn(words: np.ndarray, vectors: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Each card's calibrated chance of each theme, from a classifier that did not learn from that card."""
    rows = _learned_from(given)
    member = Member(WordProbe(words))
    held_out = member.fit_held_out(vectors[rows], given[rows])
    scores = member.scores(vectors)
    scores[rows] = held_out
    return Confidence().fit(held_out, given[rows], vectors[rows]).probabilities(scores)


def _learned_from(given: np.ndarray) -> np.ndarray:
    """The labelled rows. Past a few thousand the commonest themes give some up, so refreshing stays quick."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(given.any(axis=1)))
    met: Counter[int] = Counter()
    places = []
    for theme in given[rows].argmax(axis=1).tolist():
        met[theme] += 1
        places.append(met[theme])
    return np.sort(rows[np.argsort(places, kind="stable")[:_MOST_LEARNED]])


def _given(rulings: Sequence[Ruling], themes: Sequence[str]) -> np.ndarray:
    columns = {theme_key(theme): at for at, theme in enumerate(themes)}
    given = np.zeros((len(rulings), len(themes)), bool)
    for row, ruling in enumerate(rulings):
        for key in map(theme_key, ruling.themes or ()):
            if key in columns:  # A theme may have been renamed this very moment.
                given[row, columns[key]] = True
    return given


def _disputed(chances: np.ndarray, given: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    own = (chances[labelled] * given[labelled]).sum(axis=1)
    disputed = (own < _DISPUTED_BELOW) & (chances[labelled].max(axis=1) > _RIVAL_ABOVE)
    return labelled[disputed][np.argsort(own[disputed], kind="stable")]
