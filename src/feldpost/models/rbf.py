"""The radial basis function network of Denquive and Tarroux: one network, one output per class."""

from typing import Annotated

import numpy as np
from annotated_types import Ge, Gt, Lt
from numpy.typing import ArrayLike

from feldpost.models.calibrated import CalibratedClassifier
from feldpost.models.rbf_centers import (
    Placement,
    center_count,
    gaussian_units,
    place_centers,
    unit_variance,
)
from feldpost.models.ridge import balanced_weights, fit_ridge

REJECTED = -1

# The pseudo-inverse is the ridge solution as the penalty vanishes; this one only absorbs rounding.
_PSEUDO_INVERSE = [1e-7]


class RbfNetwork(CalibratedClassifier):
    """Gaussian units on `centers` points, and an output layer by pseudo-inverse.

    A unit gives exp(-d² / (2 * width * class variance)). `centers=None` is the paper's 20, or one per
    row if there are fewer. `threshold` matters to `predict_or_reject` alone.
    """

    def __init__(
        self,
        centers: Annotated[int, Ge(1)] | None = None,
        placement: Placement = "random",
        width: Annotated[float, Gt(0)] = 1.0,
        threshold: Annotated[float, Gt(0), Lt(1)] = 0.5,
        random_state: int = 0,
    ) -> None:
        self.centers = centers
        self.placement = placement
        self.width = width
        self.threshold = threshold
        self.random_state = random_state

    def predict_or_reject(self, X: ArrayLike) -> np.ndarray:
        """Each row's index in `classes_` if exactly one output passes the threshold, else `REJECTED`."""
        passed = self.outputs(X) > self.threshold
        return np.where(passed.sum(axis=1) == 1, passed.argmax(axis=1), REJECTED)

    def _learn(self, rows: np.ndarray, classes: np.ndarray) -> np.ndarray:
        count = center_count(self.centers, len(rows), usual=20)
        generator = np.random.default_rng(self.random_state)
        self.centers_, shares = place_centers(rows, count, self.placement, generator)
        self.variance_ = unit_variance(rows, classes, self.width)
        targets = np.eye(len(self.classes_))[classes]
        # Without the row that it sits on, nothing would hold a unit's weight, so the two leave together.
        units, seats = np.nonzero(shares == 1)
        layer = fit_ridge(
            self._activations(rows), targets, balanced_weights(classes), _PSEUDO_INVERSE, (seats, units)
        )
        self.coefficients_, self.intercepts_ = layer.coefficients, layer.intercepts
        return layer.left_out

    def _outputs(self, rows: np.ndarray) -> np.ndarray:
        return self._activations(rows) @ self.coefficients_ + self.intercepts_

    def _activations(self, rows: np.ndarray) -> np.ndarray:
        return gaussian_units(rows.astype(float), self.centers_.astype(float), self.variance_)
