"""How far to trust a theme: calibrated probabilities, and which cards a person should look at."""

from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator

UNSURE = "the theme is uncertain"
UNFAMILIAR = "unlike the cards that the model learned from"

_SHARPNESSES = 2.0 ** np.linspace(-5, 4, 91)
_MOST_CARDS = 5000
_MOST_EXAMPLES = 600
_FEWEST_EXAMPLES = 20
_FURTHER = 0.2
_JUDGED_AT_ONCE = 4096


class Confidence(BaseEstimator):
    """Fitted on held-out scores; with few or none it takes the scores to be honest log-probabilities."""

    def __init__(self, target_precision: float = 0.95) -> None:
        self.target_precision = target_precision

    def fit(self, scores: np.ndarray, targets: np.ndarray, vectors: np.ndarray) -> Self:
        """`scores` and boolean `targets` are (cards, themes); `vectors` describe the same cards."""
        self.sharpness_, self.threshold_ = 1.0, 0.9
        self.examples_, self.reach_ = np.zeros((0, 0), np.float32), 0.0
        if len(scores):
            self.sharpness_ = _sharpness(scores, targets)
            chances = self.probabilities(scores)
            right = targets[np.arange(len(scores)), chances.argmax(axis=1)]
            self.threshold_ = _threshold(chances.max(axis=1), right, self.target_precision)
        if len(scores) >= _FEWEST_EXAMPLES:
            self.examples_ = np.asarray(vectors[:: -(-len(vectors) // _MOST_EXAMPLES)], np.float32)
            apart = np.sort(self._distances(self.examples_), axis=1)[:, 1]
            self.reach_ = float(np.quantile(apart, 0.98))
        return self

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return softmax(self.sharpness_ * scores, axis=1)

    def doubts(self, scores: np.ndarray, vectors: np.ndarray) -> list[str]:
        """Why each card needs a look; "" if it does not."""
        reasons = np.where(self.probabilities(scores).max(axis=1) < self.threshold_, UNSURE, "")
        if len(self.examples_):
            reasons = np.where(self._distances(vectors).min(axis=1) > self.reach_, UNFAMILIAR, reasons)
        return reasons.tolist()

    def further(self, scores: np.ndarray) -> np.ndarray:
        """(cards, themes) of booleans: the likely themes beside each card's best."""
        likely = self.probabilities(scores) >= _FURTHER
        likely[np.arange(len(scores)), scores.argmax(axis=1)] = False
        return likely

    def _distances(self, vectors: np.ndarray) -> np.ndarray:
        squares = np.square(vectors).sum(axis=1)[:, None] + np.square(self.examples_).sum(axis=1)
        return squares - 2 * vectors @ self.examples_.T


def _sharpness(scores: np.ndarray, targets: np.ndarray) -> float:
    losses = [-np.log((softmax(each * scores, axis=1) * targets).sum(axis=1) + 1e-6).sum() for each in _SHARPNESSES]
    return float(_SHARPNESSES[np.argmin(losses + np.log(_SHARPNESSES) ** 2)])


def _threshold(chances: np.ndarray, right: np.ndarray, target: float) -> float:
    order = np.argsort(-chances)
    precise = np.flatnonzero(np.cumsum(right[order]) / (np.arange(len(order)) + 2) >= target)
    return float(chances[order[precise[-1]]]) if len(precise) else target
