"""A linear classifier with nothing to tune: ridge regression that picks its own penalty."""

import numpy as np

from feldpost.models.calibrated import CalibratedClassifier
from feldpost.models.ridge import balanced_weights, fit_ridge

PENALTIES = np.logspace(-2.5, 1.5, 9).tolist()


class LinearClassifier(CalibratedClassifier):
    """Class-balanced ridge regression on class indicators, with the penalty of least leave-one-out error."""

    def _learn(self, rows: np.ndarray, classes: np.ndarray) -> np.ndarray:
        ridge = fit_ridge(rows, np.eye(len(self.classes_))[classes], balanced_weights(classes), PENALTIES)
        self.coefficients_, self.intercepts_ = ridge.coefficients, ridge.intercepts
        return ridge.left_out

    def _outputs(self, rows: np.ndarray) -> np.ndarray:
        return rows @ self.coefficients_ + self.intercepts_
