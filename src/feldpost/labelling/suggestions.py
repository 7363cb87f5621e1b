"""What the themes' words and the decisions so far say about every card."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from feldpost.collection.annotations import Annotation
from feldpost.collection.catalogue import Catalogue
from feldpost.collection.collection import Collection
from feldpost.collection.search import Index
from feldpost.collection.themes import theme_key
from feldpost.features.base import EMBEDDING
from feldpost.labelling.ordering import in_turns, most_useful
from feldpost.models.reader import Reader
from feldpost.models.sorter import Sorter
from feldpost.storage.fingerprints import fingerprint

FEWEST_THEMES = 2
_MOST_LEARNED = 3000
_DISPUTED_BELOW, _RIVAL_ABOVE = 0.05, 0.6


class Learned(NamedTuple):
    sorter: Sorter
    scores: np.ndarray
    """(cards, themes) log-probabilities without self-training, which would hide where a label is wanted."""
    probabilities: np.ndarray


@dataclass(frozen=True)
class Suggestions:
    """Arrays of rows go by `index`."""

    index: Index
    annotations: list[Annotation]
    themes: list[str]
    given: np.ndarray
    """(cards, themes) of booleans: what a person gave the fronts."""
    probabilities: np.ndarray
    """(cards, themes), with no columns if there is no model. A card's own label plays no part in its row."""
    useful: np.ndarray
    """The fronts that no person has judged, the most useful to label first."""
    disputed: np.ndarray
    """The cards whose label the model finds least likely, the worst first."""
    sorter: Sorter | None
    model: str

    def ranked(self, row: int) -> list[tuple[str, float]]:
        own = self.probabilities[row] if self.index.fronts[row] else np.zeros(0)
        return [(self.themes[at], round(float(own[at]), 4)) for at in np.argsort(-own, kind="stable")]

    def best(self, rows: np.ndarray) -> np.ndarray:
        """Each card's likeliest theme, by its place; -1 if there is no model."""
        return self.probabilities[rows].argmax(axis=1) if self.model else np.full(len(rows), -1)


@threadpool_limits.wrap(limits=1)  # NumPy's and SciPy's threads would fight over small matrices.
def suggest(collection: Collection, index: Index, catalogue: Catalogue) -> Suggestions:
    annotations, themes = [catalogue.annotation(card) for card in index.cards], sorted(catalogue.themes)
    given = _given(annotations, themes) & index.fronts[:, None]
    judged = ~index.fronts | np.array([said.themes is not None for said in annotations], bool)
    if len(themes) < FEWEST_THEMES or not index.fronts.any():
        nothing = np.zeros((len(given), 0))
        return Suggestions(
            index, annotations, themes, given, nothing, np.flatnonzero(~judged), np.zeros(0, int), None, ""
        )
    unlabelled = collection.unlabelled([index.cards[row] for row in np.flatnonzero(~judged)])
    sorter, scores, probabilities = learn(
        collection.reader, catalogue.themes, index.vectors, given, unlabelled
    )
    useful = most_useful(scores, index.vectors, given, judged)
    disputed = np.array(
        [row for row in _disputed(probabilities, given) if not annotations[row].confirmed], int
    )
    model = f"review {fingerprint(catalogue.themes, given)[:8]}"
    return Suggestions(index, annotations, themes, given, probabilities, useful, disputed, sorter, model)


def learn(
    reader: Reader, themes: Mapping[str, str], vectors: np.ndarray, given: np.ndarray, unlabelled: np.ndarray
) -> Learned:
    """`given` is (cards, themes) of booleans, with the themes in sorted order."""
    rows, names = np.random.default_rng(0).permutation(np.flatnonzero(given.any(axis=1))), sorted(themes)
    # Past a few thousand labels the commonest themes give some up, so that refreshing stays quick.
    rows = np.sort(rows[in_turns(given[rows].argmax(axis=1))[:_MOST_LEARNED]])
    labels = [[names[at] for at in np.flatnonzero(row)] for row in given[rows]]
    feature = reader.features[EMBEDDING]
    sorter = Sorter([feature], themes=themes, network=feature.get_params()["network"], **vars(reader.cutting))
    held_out = sorter.fit_vectors(reader.orienter, [feature], {EMBEDDING: vectors[rows]}, labels, unlabelled)
    member: Any = sorter.ensemble_.members[EMBEDDING]
    scores = member.classifier_.own_scores(vectors)
    probabilities = sorter.ensemble_.confidence_.probabilities(
        member.classifier_.with_self_training(scores, vectors)
    )
    probabilities[rows] = held_out
    return Learned(sorter, scores, probabilities)


def _given(annotations: Sequence[Annotation], themes: Sequence[str]) -> np.ndarray:
    columns = {theme_key(theme): at for at, theme in enumerate(themes)}
    given = np.zeros((len(annotations), len(themes)), bool)
    for row, said in enumerate(annotations):
        for key in map(theme_key, said.themes or ()):
            if key in columns:
                given[row, columns[key]] = True
    return given


def _disputed(probabilities: np.ndarray, given: np.ndarray) -> list[int]:
    labelled = np.flatnonzero(given.any(axis=1))
    own = (probabilities[labelled] * given[labelled]).sum(axis=1)
    disputed = (own < _DISPUTED_BELOW) & (probabilities[labelled].max(axis=1) > _RIVAL_ABOVE)
    return labelled[disputed][np.argsort(own[disputed], kind="stable")].tolist()
