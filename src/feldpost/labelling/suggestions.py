"""What the themes' words and the decisions so far say about every card."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from feldpost.collection.annotations import Annotation
from feldpost.collection.asked import Asked
from feldpost.collection.catalogue import Catalogue
from feldpost.collection.collection import Collection
from feldpost.collection.search import Index
from feldpost.collection.themes import theme_key
from feldpost.features.base import EMBEDDING
from feldpost.labelling.ordering import most_useful
from feldpost.models.confidence import Judgement
from feldpost.models.reader import Reader
from feldpost.models.relevance import DOES_NOT_FIT
from feldpost.models.sorter import Sorter
from feldpost.models.targets import Label, in_turns, strata, target_matrix
from feldpost.storage.fingerprints import fingerprint

FEWEST_THEMES = 2
_MOST_LEARNED = 3000
_DISPUTED_BELOW, _RIVAL_ABOVE = 0.05, 0.6


class Learned(NamedTuple):
    sorter: Sorter
    scores: np.ndarray
    """(cards, themes), without self-training, which would hide where a label is wanted."""
    probabilities: np.ndarray
    offered: np.ndarray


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
    offered: np.ndarray
    """The same, of booleans: the themes that accepting a card's suggestion gives it."""
    useful: np.ndarray
    """The fronts that no person has judged, the most useful to label first."""
    disputed: np.ndarray
    """The cards whose label the model finds least likely, the worst first."""
    sorter: Sorter | None
    model: str
    several: bool = False

    def ranked(self, row: int) -> list[tuple[str, float]]:
        own = self.probabilities[row] if self.index.fronts[row] else np.zeros(0)
        return [(self.themes[at], round(float(own[at]), 4)) for at in np.argsort(-own, kind="stable")]

    def offered_themes(self, row: int) -> list[str]:
        columns = np.flatnonzero(self.offered[row] * self.index.fronts[row])
        return [
            self.themes[at] for at in columns[np.argsort(-self.probabilities[row, columns], kind="stable")]
        ]


@threadpool_limits.wrap(limits=1)  # NumPy's and SciPy's threads would fight over small matrices.
def suggest(collection: Collection, index: Index, catalogue: Catalogue) -> Suggestions:
    annotations, themes = [catalogue.annotation(card) for card in index.cards], sorted(catalogue.themes)
    given = _given(annotations, themes) & index.fronts[:, None]
    judged = ~index.fronts | np.array([said.themes is not None for said in annotations], bool)
    if len(themes) < FEWEST_THEMES or not index.fronts.any():
        nothing = np.zeros((len(given), 0))
        return Suggestions(
            index,
            annotations,
            themes,
            given,
            nothing,
            nothing,
            np.flatnonzero(~judged),
            np.zeros(0, int),
            None,
            "",
        )
    unlabelled = collection.unlabelled([index.cards[row] for row in np.flatnonzero(~judged)])
    several, targets = catalogue.takes_several, given
    if several:
        asked = Asked(catalogue)
        targets = np.full(given.shape, np.nan)
        rows = [row for row, said in enumerate(annotations) if said.themes is not None or said.answers]
        targets[rows] = target_matrix([asked.of(index.cards[row]) for row in rows], themes, True)
    sorter, scores, probabilities, offered = learn(
        collection.reader, catalogue.themes, index.vectors, targets, unlabelled, several
    )
    useful = most_useful(scores, index.vectors, given, judged, several)
    doubted = _disputed_answers(probabilities, targets) if several else _disputed(probabilities, given)
    disputed = np.array([row for row in doubted if not annotations[row].confirmed], int)
    model = f"review {fingerprint(catalogue.themes, targets)[:8]}"
    return Suggestions(
        index, annotations, themes, given, probabilities, offered, useful, disputed, sorter, model, several
    )


def learn(
    reader: Reader,
    themes: Mapping[str, str],
    vectors: np.ndarray,
    targets: np.ndarray,
    unlabelled: np.ndarray,
    several: bool = False,
) -> Learned:
    """`targets` has a row for every card, and the themes in sorted order."""
    known, names = ~np.isnan(targets) if several else targets, sorted(themes)
    rows = np.random.default_rng(0).permutation(np.flatnonzero(known.any(axis=1)))
    # Past a few thousand labels the commonest themes give some up, so that refreshing stays quick.
    rows = np.sort(rows[in_turns(strata(targets[rows]))[:_MOST_LEARNED]])
    labels: list[Label] = [
        {names[at]: bool(targets[row, at]) for at in np.flatnonzero(known[row])} for row in rows
    ]
    feature, setting = reader.features[EMBEDDING], "several" if several else "one"
    sorter = Sorter([feature], themes=themes, themes_per_card=setting, **vars(reader.cutting))
    held_out: Judgement = sorter.fit_vectors(
        reader.orienter, [feature], {EMBEDDING: vectors[rows]}, labels, unlabelled
    )
    member: Any = sorter.ensemble_.members[EMBEDDING]
    confidence = sorter.ensemble_.confidence_
    if several:
        scores = final = member.scores(vectors)
        scores = scores + member.prior_
    else:
        scores = member.classifier_.own_scores(vectors)
        final = member.classifier_.with_self_training(scores, vectors)
    probabilities, offered = confidence.probabilities(final), confidence.given(final)
    if (fits := sorter.ensemble_.fits(vectors)) is not None:
        offered &= fits >= DOES_NOT_FIT
    probabilities[rows], offered[rows] = held_out.probabilities, held_out.given
    return Learned(sorter, scores, probabilities, offered)


def _disputed_answers(probabilities: np.ndarray, targets: np.ndarray) -> list[int]:
    """With several themes a card: those with a yes or a no that the model finds most unlikely."""
    worst = np.nan_to_num(np.abs(targets - probabilities)).max(axis=1)
    rows = np.flatnonzero(worst > 1 - _DISPUTED_BELOW)
    return rows[np.argsort(-worst[rows], kind="stable")].tolist()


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
