"""Accuracy, class average, precision, recall and F1, and how far each can be off.

A card counts toward each of its themes alike, so no figure depends on what the themes are called.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

_Z_95 = 1.959964
_SHARPNESSES = np.geomspace(1 / 8, 8, 19, dtype=np.float32)
_RESAMPLES = 400
FIGURES = ("accuracy", "class_average", "micro_f1", "macro_f1")
NAMES = dict(zip(FIGURES, ("accuracy", "class average", "micro F1", "macro F1"), strict=True))


@dataclass(frozen=True)
class Tally:
    """`right` is each card's share of right answers, and `themes` is (cards, themes) of booleans."""

    right: np.ndarray
    themes: np.ndarray

    @classmethod
    def of(cls, predicted: np.ndarray, targets: np.ndarray) -> Self:
        """For one answer a card, which is right if it is any of the card's themes."""
        return cls(targets[np.arange(len(targets)), predicted].astype(float), targets)

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    @property
    def class_average(self) -> float:
        return round(float(self.right @ class_weights(self.themes)), 12)


def class_weights(targets: np.ndarray) -> np.ndarray:
    """Each card's weight in the class average."""
    counts = (targets == 1).sum(axis=0)
    return (targets == 1) @ (1 / counts.clip(1)) / max(1, np.count_nonzero(counts))


def mean_and_noise(values: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """The weighted mean of a value per card, and its standard error."""
    mean = float(values @ weights)
    return mean, float(np.linalg.norm(weights * (values - mean)))


class Counts(NamedTuple):
    """Each is (cards, themes). A theme that a card was not asked for counts in none."""

    hits: np.ndarray
    given: np.ndarray
    true: np.ndarray

    @classmethod
    def of(cls, given: np.ndarray, targets: np.ndarray) -> Self:
        return cls(given & (targets == 1), given & ~np.isnan(targets), targets == 1)

    @property
    def wholly_right(self) -> np.ndarray:
        return np.asarray((self.given == self.true).all(axis=1))

    def f1(self, weights: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Micro and macro, for each row of the cards' weights. The macro is over the themes that occur."""
        weights = np.ones(len(self.hits)) if weights is None else weights
        hits, told = weights @ self.hits, weights @ self.given + weights @ self.true
        micro = 2 * hits.sum(axis=-1) / told.sum(axis=-1).clip(1e-9)
        return micro, (2 * hits / told.clip(1e-9)).sum(axis=-1) / (told > 0).sum(axis=-1).clip(1)

    def f1_spread(self) -> np.ndarray:
        """(micro and macro, low and high): the bootstrap's 95% interval, as distances from its median."""
        weights = np.random.default_rng(0).exponential(size=(_RESAMPLES, len(self.hits)))
        low, middle, high = np.quantile(self.f1(weights), [0.025, 0.5, 0.975], axis=1)
        return np.column_stack([low - middle, high - middle])


def measure_for(several: bool) -> str:
    """The figure by which models are searched for and compared."""
    return "micro_f1" if several else "class_average"


def right_cards(given: np.ndarray, targets: np.ndarray, several: bool) -> np.ndarray:
    counts = Counts.of(given, targets)
    return counts.wholly_right if several else counts.hits.sum(axis=1) > 0


def figures(given: np.ndarray, targets: np.ndarray, several: bool) -> dict[str, float]:
    """With several themes a card, accuracy counts wholly right cards, and class average is mean recall."""
    counts, tally = Counts.of(given, targets), Tally(right_cards(given, targets, several), targets)
    true = counts.true.sum(axis=0)
    recall = (counts.hits.sum(axis=0) / true.clip(1)).sum() / max(1, np.count_nonzero(true))
    values = tally.accuracy, recall if several else tally.class_average, *counts.f1()
    return {name: round(float(value), 12) for name, value in zip(FIGURES, values, strict=True)}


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
