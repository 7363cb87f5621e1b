"""What the closed-form classifiers share: standardised columns in, probabilities fit for fusing out."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from feldpost.models.ridge import balanced_weights
from feldpost.models.standardise import Standardiser

_FLOATS = [np.float64, np.float32]
_INVERSE_TEMPERATURE_RANGE = (1e-3, 100.0)


class CalibratedClassifier(ClassifierMixin, BaseEstimator):
    """Subclasses give one output per class, of the order of 1 for rows of that class and 0 for the rest.

    Probabilities are a softmax of the outputs, as sharp as their leave-one-out values bear out, and all
    classes count as equally likely beforehand.
    """

    def _learn(self, rows: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """Fit to standardised rows and class indices, and return each row's outputs when it is left out."""
        raise NotImplementedError

    def _outputs(self, rows: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self.fit_left_out(X, y)
        return self

    def fit_left_out(self, X: ArrayLike, y: ArrayLike) -> np.ndarray:
        """Fit, and give each row's outputs from an output layer fitted without it."""
        rows, labels = validate_data(self, X, y, dtype=_FLOATS)
        check_classification_targets(labels)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        self.standardiser_ = Standardiser().fit(rows)
        left_out = self._learn(self.standardiser_.transform(rows), classes)
        self.inverse_temperature_ = fit_inverse_temperature(left_out, classes)
        return left_out

    def outputs(self, X: ArrayLike) -> np.ndarray:
        """(rows, classes), before calibration."""
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=_FLOATS, reset=False)
        return self._outputs(self.standardiser_.transform(rows.astype(float)))

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return softmax(self.outputs(X) * self.inverse_temperature_, axis=1)

    def predict(self, X: ArrayLike) -> np.ndarray:
        best = self.outputs(X).argmax(axis=1)
        return self.classes_[best]


def fit_inverse_temperature(left_out: np.ndarray, classes: np.ndarray) -> float:
    """The factor on the outputs that gives the least class-balanced log loss.

    As in Platt's scaling, the true class is given a little less than 1, so a few rows that happen to
    be all right do not buy certainty. A class's only row says nothing: left out, it is always wrong.
    """
    telling = np.bincount(classes)[classes] > 1
    if not telling.any():
        return 1.0
    left_out, classes = left_out[telling], classes[telling]
    weights, doubt = balanced_weights(classes), 2 / (len(classes) + 2)
    wanted = (1 - doubt) * left_out[np.arange(len(classes)), classes] + doubt * left_out.mean(axis=1)
    low, high = _INVERSE_TEMPERATURE_RANGE
    for _ in range(10):  # The loss is convex, so bisect on the sign of its slope.
        middle = (low * high) ** 0.5
        expected = np.einsum("ij,ij->i", softmax(middle * left_out, axis=1), left_out)
        low, high = (middle, high) if weights @ (expected - wanted) < 0 else (low, middle)
    return float((low * high) ** 0.5)
