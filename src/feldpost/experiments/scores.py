"""Accuracy, class average, and how far each can be off.

A card with several themes is right if it gets any of them, and counts towards the first.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

_Z_95 = 1.959964
_SHARPNESSES = np.geomspace(1 / 8, 8, 19, dtype=np.float32)


@dataclass(frozen=True)
class Tally:
    """`right` is each card's share of right answers, and `themes` the theme that it counts towards."""

    right: np.ndarray
    themes: np.ndarray

    @classmethod
    def of(cls, predicted: np.ndarray, targets: np.ndarray) -> Self:
        return cls(targets[np.arange(len(targets)), predicted].astype(float), targets.argmax(axis=1))

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    @property
    def class_average(self) -> float:
        return round(float(self.right @ self.weights), 12)

    @property
    def weights(self) -> np.ndarray:
        """Each card's weight in the class average."""
        counts = np.bincount(self.themes)
        return 1 / (counts[self.themes] * np.count_nonzero(counts))

    @property
    def effective_cards(self) -> float:
        """How many cards of equal weight would pin a share down as well as these pin the class average."""
        return float(1 / (self.weights**2).sum())

    def mean_and_noise(self, values: np.ndarray) -> tuple[float, float]:
        """The class average of any value per card, and its standard error."""
        weights = self.weights
        mean = float(values @ weights)
        return mean, float(np.linalg.norm(weights * (values - mean)))


def log_losses(scores: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each card's log loss, with the scores as sharp as suits them best. A wrong label costs at most 7."""
    scores = (scores - scores.max(axis=1, keepdims=True)).astype(np.float32)
    odds = np.exp(_SHARPNESSES[:, None, None] * scores)
    losses = -np.log(np.einsum("sck,ck->sc", odds, targets) / odds.sum(axis=2) + 1e-3)
    return losses[(losses @ weights).argmin()]


def interval(share: float, cards: float) -> tuple[float, float]:
    """Wilson's 95% interval for a share seen on that many cards."""
    pull = _Z_95**2 / cards
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + sign * reach) / (1 + pull) for sign in (-1, 1))
    return max(0.0, float(low)), min(1.0, float(high))


def spread(values: list[float]) -> float:
    return float(np.std(values, ddof=1)) if len(values) > 1 else 0.0
