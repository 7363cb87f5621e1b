"""Bring any feature's columns to where least squares and Euclidean distance work well."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

MOST_NARROW_COLUMNS = 64
"""A narrow feature may mix units. A wider one is bins or filters, all of one kind."""

_LEAST_SKEW_TO_ROOT = 0.5


class Standardiser(BaseEstimator):
    """Centre and scale each column; a constant one becomes 0.

    Counts and energies (never negative, with a long upper tail) get their square root first. A wide
    feature's columns are divided by their deviation plus the mean deviation: at full scale, the noise
    of a histogram's thousands of rare bins would drown its common ones.
    """

    def fit(self, rows: np.ndarray) -> Self:
        self.roots_ = bool(rows.min() >= 0 and _skew(rows) > _LEAST_SKEW_TO_ROOT)
        rows = self._rooted(rows)
        self.mean_ = rows.mean(axis=0, dtype=float).astype(rows.dtype)
        deviation = rows.std(axis=0, mean=self.mean_[None])
        varies = deviation > 1e-6 * np.abs(self.mean_)
        if rows.shape[1] > MOST_NARROW_COLUMNS:
            deviation += deviation.mean()
        self.gain_ = np.divide(1, deviation, out=np.zeros_like(deviation), where=varies)
        return self

    def transform(self, rows: np.ndarray) -> np.ndarray:
        standardised = self._rooted(rows) - self.mean_
        standardised *= self.gain_
        return standardised

    def _rooted(self, rows: np.ndarray) -> np.ndarray:
        return np.sqrt(np.maximum(rows, 0)) if self.roots_ else rows


def _skew(rows: np.ndarray) -> float:
    """The median skewness of the columns that vary, from at most about 64 of them."""
    sample = rows[:, :: max(1, rows.shape[1] // 64)].astype(float)
    sample = sample[:, np.ptp(sample, axis=0) > 0]
    if not sample.size:
        return 0.0
    scores = (sample - sample.mean(axis=0)) / sample.std(axis=0)
    return float(np.median((scores * scores * scores).mean(axis=0)))
