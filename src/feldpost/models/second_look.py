"""A larger network's opinion, asked only of the cards that the ensemble doubts."""

from collections.abc import Callable

import numpy as np
from sklearn.base import BaseEstimator, clone

from feldpost.features.base import Feature
from feldpost.models.confidence import NO_FIT, Confidence, Judgement
from feldpost.models.member import Member

CAREFUL = "careful"
"""Among a card's vectors, the name of the larger network's."""
SAY = 0.65
"""The larger network's share in a doubtful card's scores."""


class SecondLook(BaseEstimator):
    """`member` reads the vectors of `feature`."""

    def __init__(self, feature: Feature | None, member: Member | None, say: float = SAY) -> None:
        self.feature = feature
        self.member = member
        self.say = say

    def calibrate(
        self, first: Confidence, scores: np.ndarray, own: np.ndarray, targets: np.ndarray, vectors: np.ndarray
    ) -> "SecondLook":
        """From the ensemble's held-out `scores` and the member's `own`, mixed as they will be later."""
        doubted = _is_worth_it(first.judge(scores, vectors))[:, None]
        mixed = np.where(doubted, self._mixed(first, scores, own), first.calibrated(scores))
        self.confidence_ = clone(first).fit(mixed, targets, vectors)
        return self

    def revise(
        self,
        first: Confidence,
        scores: np.ndarray,
        vectors: np.ndarray,
        fits: np.ndarray | None,
        own_scores: Callable[[np.ndarray], np.ndarray],
    ) -> Judgement:
        """`own_scores` gives the member's scores for the cards in some rows."""
        judgement = first.judge(scores, vectors, fits)
        if len(rows := np.flatnonzero(_is_worth_it(judgement))):
            mixed = self._mixed(first, scores[rows], own_scores(rows))
            revised = self.confidence_.judge(mixed, vectors[rows], None if fits is None else fits[rows])
            for old, new in zip(judgement, revised, strict=True):
                old[rows] = new
        return judgement

    def _mixed(self, first: Confidence, scores: np.ndarray, own: np.ndarray) -> np.ndarray:
        return (1 - self.say) * first.calibrated(scores) + self.say * own


def _is_worth_it(judgement: Judgement) -> np.ndarray:
    return ~np.isin(judgement.doubts, ["", NO_FIT])
