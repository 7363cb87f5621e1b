"""A linear classifier with nothing to tune: ridge regression that picks its own penalty."""

import numpy as np

from feldpost.models.calibrated import CalibratedClassifier
from feldpost.models.ridge import balanced_weights, fit_ridge
from feldpost.models.scatter import class_covariance, class_means

_PENALTIES = np.logspace(-2.5, 1.5, 9).tolist()
_SHRINKAGE = 0.3
_PRIOR_ROWS = 10


class LinearClassifier(CalibratedClassifier):
    """Class-balanced ridge regression on class indicators, with the penalty of least leave-one-out error.

    Regression alone lets a class be masked by its neighbours, so a linear discriminant learns from the
    leave-one-out outputs what each class's outputs really look like. The two fold into one matrix.
    """

    def _learn(self, rows: np.ndarray, classes: np.ndarray) -> np.ndarray:
        ridge = fit_ridge(rows, np.eye(len(self.classes_))[classes], balanced_weights(classes), _PENALTIES)
        mixing, offsets = _discriminant(ridge.left_out, classes)
        self.coefficients_ = ridge.coefficients @ mixing
        self.intercepts_ = ridge.intercepts @ mixing + offsets
        return ridge.left_out @ mixing + offsets

    def _outputs(self, rows: np.ndarray) -> np.ndarray:
        return rows @ self.coefficients_ + self.intercepts_


def _discriminant(outputs: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The matrix and offsets that turn outputs into discriminant scores on about the same scale.

    A small class's mean is drawn toward the plain pattern: its own output raised, the others level.
    """
    count = outputs.shape[1]
    others = np.bincount(classes)[:, None] - 1
    means = class_means(outputs, classes) - 1 / count
    lift = float(means.diagonal() @ others[:, 0]) / max(others.sum(), 1)
    # Leaving a row out lowers its own class's output. Where that is all there is, it must not be learned.
    if lift < 0.01:
        return np.eye(count), np.zeros(count)
    plain = lift * (count * np.eye(count) - 1) / (count - 1)
    means = (others * means + _PRIOR_ROWS * plain) / (others + _PRIOR_ROWS)
    mixing = np.linalg.solve(class_covariance(outputs, classes, _SHRINKAGE), means.T) / lift
    return mixing, -np.einsum("ij,ji->i", means / 2 + 1 / count, mixing)
