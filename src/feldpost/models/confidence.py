"""How far to trust a theme: calibrated probabilities, and which cards a person should look at."""

from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator

from feldpost.descriptors.distances import squared_distances
from feldpost.models.relevance import DOES_NOT_FIT, FITS
from feldpost.models.targets import in_turns, strata

UNSURE = "the theme is uncertain"
UNFAMILIAR = "unlike the cards that the model learned from"
NO_FIT = "no theme fits"
MAY_NOT_FIT = "it may be that no theme fits"

_STANDARD_ERRORS = 1.0
"""The margin by which the held-out cards must pass the target precision."""
_LOWEST_THRESHOLD = 0.5
_FURTHER_PROBABILITY = 0.15
_FEWEST_EXAMPLES, _MOST_EXAMPLES = 20, 800
_FAMILIAR_SHARE = 0.98
_COMPARED_AT_ONCE = 2048


class Judgement(NamedTuple):
    """All but `doubts` are (cards, themes)."""

    probabilities: np.ndarray
    given: np.ndarray
    """The themes that are handed over."""
    likely: np.ndarray
    """Those, and with one theme a card also its near rivals."""
    unsure: np.ndarray
    """The themes that a person should check, whether given or not."""
    doubts: np.ndarray
    """Why each card needs a look; "" if it does not."""


class Confidence(BaseEstimator):
    """Fitted on held-out scores. With few or none, it takes scores to be honest log-probabilities."""

    threshold_: float | np.ndarray

    def __init__(self, target_precision: float = 0.95) -> None:
        self.target_precision = target_precision

    def fit(self, scores: np.ndarray, targets: np.ndarray, vectors: np.ndarray) -> Self:
        """`scores` and `targets` are (cards, themes); `vectors` describe the same cards."""
        self.calibrate(scores, targets)
        self.examples_, self.reach_ = np.zeros((0, 0), np.float32), 0.0
        if len(scores) >= _FEWEST_EXAMPLES:
            kept = in_turns(strata(targets))[:_MOST_EXAMPLES]  # A cut keeps the rare themes.
            self.examples_ = np.asarray(vectors[kept], np.float32)
            nearest_other = np.partition(squared_distances(self.examples_, self.examples_), 1, axis=1)[:, 1]
            self.reach_ = float(np.quantile(nearest_other, _FAMILIAR_SHARE, method="higher"))
        return self

    def calibrate(self, scores: np.ndarray, targets: np.ndarray) -> Self:
        self.inverse_temperature_ = _inverse_temperature(scores, targets) if len(scores) else 1.0
        right = targets[np.arange(len(scores)), scores.argmax(axis=1)]
        self.threshold_ = precise_above(self.probabilities(scores).max(axis=1), right, self.target_precision)
        return self

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return softmax(self.inverse_temperature_ * scores, axis=1)

    def calibrated(self, scores: np.ndarray) -> np.ndarray:
        return log_softmax(self.inverse_temperature_ * scores, axis=1)

    def given(self, scores: np.ndarray) -> np.ndarray:
        return scores.argmax(axis=1)[:, None] == np.arange(scores.shape[1])

    def judge(self, scores: np.ndarray, vectors: np.ndarray, fits: np.ndarray | None = None) -> Judgement:
        """`fits` are the probabilities of `Relevance`."""
        probabilities, best = self.probabilities(scores), self.given(scores)
        fit = np.ones(len(scores)) if fits is None else fits[best]
        causes = {
            NO_FIT: fit < DOES_NOT_FIT,
            UNFAMILIAR: self._unfamiliar(vectors),
            MAY_NOT_FIT: fit < FITS,
            UNSURE: probabilities[best] < self.threshold_,
        }
        doubts = np.select([*causes.values()], [*causes], "").astype(object)
        has_theme = ~causes[NO_FIT][:, None]
        likely = has_theme & (best | (probabilities >= _FURTHER_PROBABILITY))
        # The themes share what is left once "none of them" has had its part.
        probabilities = probabilities * np.minimum(fit / FITS, 1)[:, None]
        return Judgement(probabilities, has_theme & best, likely, likely & (doubts != "")[:, None], doubts)

    def _unfamiliar(self, vectors: np.ndarray) -> np.ndarray:
        """Whether each card is farther from the examples than nearly all of them are from each other."""
        if not len(self.examples_):
            return np.zeros(len(vectors), bool)
        parts = np.array_split(vectors, len(vectors) // _COMPARED_AT_ONCE + 1)
        nearest = [squared_distances(part, self.examples_).min(axis=1) for part in parts]
        return np.concatenate(nearest) > self.reach_


def _inverse_temperature(scores: np.ndarray, targets: np.ndarray) -> float:
    """The likeliest factor for the scores, under a prior that holds it near 1 while cards are few."""

    def loss(logarithm: float) -> float:
        probabilities = np.sum(softmax(np.exp(logarithm) * scores, axis=1), axis=1, where=targets)
        # The floor keeps one mislabelled card from flattening every probability.
        return float(2 * logarithm**2 - np.log(probabilities + 1e-4).sum())

    return float(np.exp(minimize_scalar(loss, bounds=(-4, 3), method="bounded").x))


def precise_above(probabilities: np.ndarray, right: np.ndarray, target: float) -> float:
    """The lowest confidence above which the held-out cards are precise enough.

    Errors are counted half as they fell and half as the confidence expected them, which steadies a count
    of two or three. Calibrated cards above `safe` reach the target on average, so only a threshold below
    that needs proof with a margin.
    """
    safe = 2 * target - 1
    order = np.argsort(-probabilities, kind="stable")
    probabilities, right = probabilities[order], right[order]
    errors = np.cumsum(1 - (right + probabilities) / 2)
    allowed = (1 - target) * np.arange(1, len(order) + 1)
    margin = np.where(probabilities < safe, _STANDARD_ERRORS * np.sqrt(allowed * target), 0)
    precise = probabilities[errors + margin <= allowed]
    return float(max(precise[-1] if len(precise) else probabilities.max(initial=safe), _LOWEST_THRESHOLD))
