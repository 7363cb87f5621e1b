"""One member of the ensemble: a classifier on one feature, speaking of all the themes."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone

from feldpost.models.forest import Forest
from feldpost.models.probe import WordProbe
from feldpost.models.relevance import Relevance
from feldpost.models.targets import FOLDS, folds, theme_order

VERSION = 2
"""Raise it when any classifier gives other scores: the search keeps them in the cache."""
BLEND, BLENDED = "blend", ("forest", "linear")


class Member(BaseEstimator):
    """`targets` is (cards, themes) of booleans, so a card may have several themes and a theme no card.

    Scores are log-probabilities. `floor` is added first, since one zero would veto a theme.
    """

    def __init__(self, classifier: Any, floor: float = 0.01) -> None:
        self.classifier = classifier
        self.floor = floor

    @property
    def reads_words(self) -> bool:
        """Whether it knows themes by their names, and so needs no example of them."""
        return isinstance(self.classifier, WordProbe)

    def with_unlabelled(self, vectors: np.ndarray) -> Self:
        """Let later fits self-train on these cards, if the classifier can."""
        if self.reads_words:
            self.classifier = clone(self.classifier).set_params(unlabelled=vectors)
        return self

    def fit(self, vectors: np.ndarray, targets: np.ndarray) -> Self:
        self._start(targets)
        rows, classes = np.nonzero(targets[:, self.columns_])
        self.classifier_.fit(vectors[rows], classes)
        return self

    def fit_held_out(self, vectors: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Fit, and give each card's scores from a classifier that did not learn from it."""
        if isinstance(self.classifier, Forest):
            self._start(targets)
            rows, classes = np.nonzero(targets[:, self.columns_])
            return self._widen(self.classifier_.fit_held_out(vectors[rows], classes, rows))
        return self._by_folds(vectors, targets)

    def relevance(self, vectors: np.ndarray, targets: np.ndarray) -> Relevance | None:
        """What a fit on these cards would say of cards that no theme fits, without the rest of that fit."""
        rows, themes = np.nonzero(targets)
        return self.classifier.relevance(vectors[rows], themes) if self.reads_words else None

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        if not len(vectors):
            return np.zeros((0, self.theme_count_))
        if self.reads_words:
            return self.classifier_.predict_log_proba(vectors)
        return self._widen(self.classifier_.predict_proba(vectors))

    def _by_folds(self, vectors: np.ndarray, targets: np.ndarray) -> np.ndarray:
        scores, dealt = np.zeros(targets.shape), folds(targets)
        for held in (dealt == fold for fold in np.unique(dealt)):
            if self.reads_words or not held.all():
                scores[held] = self.fit(vectors[~held], targets[~held]).scores(vectors[held])
        self.fit(vectors, targets)
        return scores

    def _start(self, targets: np.ndarray) -> None:
        self.theme_count_, self.classifier_ = targets.shape[1], clone(self.classifier)
        # A classifier's random draws follow its classes' order, which must not follow their names.
        self.columns_ = np.arange(self.theme_count_) if self.reads_words else theme_order(targets)

    def _widen(self, probabilities: np.ndarray) -> np.ndarray:
        widened = np.zeros((len(probabilities), self.theme_count_))
        widened[:, np.take(self.columns_, self.classifier_.classes_)] = probabilities
        return np.log(widened + self.floor)


class Blend(BaseEstimator):
    """Members on one feature with an equal say, as one member.

    A forest and a linear classifier err differently. Their blend does as well as the better one, and a few
    hundred cards cannot tell which that is.
    """

    classifier = BLEND
    reads_words = False

    def __init__(self, members: Sequence[Member]) -> None:
        self.members = members

    def fit_held_out(self, vectors: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return np.mean([member.fit_held_out(vectors, targets) for member in self.members], axis=0)

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        return np.mean([member.scores(vectors) for member in self.members], axis=0)


def fewest_training_cards(cards: int) -> int:
    """How many of that many cards a classifier sees when one fold is held out."""
    return max(1, cards - -(-cards // FOLDS))
