"""How rows lie around the means of their classes. Classes are numbered from 0, and none is empty."""

import numpy as np


def class_means(rows: np.ndarray, classes: np.ndarray) -> np.ndarray:
    members = (classes == np.arange(classes.max() + 1)[:, None]).astype(rows.dtype)
    return members @ rows / members.sum(axis=1, keepdims=True)


def class_deviations(rows: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Each row less the mean of its class."""
    return rows - class_means(rows, classes)[classes]


def class_covariance(rows: np.ndarray, classes: np.ndarray, shrinkage: float) -> np.ndarray:
    """The covariance within classes at mean variance 1, moved toward the identity.

    The identity gets the share `shrinkage`, and more when rows are few for the columns.
    """
    deviations = class_deviations(rows.astype(float), classes)
    columns, freedom = rows.shape[1], len(rows) - (classes.max() + 1)
    scatter = deviations.T @ deviations
    share = max(shrinkage, columns / (columns + freedom))
    return (1 - share) * scatter / (np.trace(scatter) / columns or 1) + share * np.eye(columns)
