"""Weighted least squares whose leave-one-out outputs, and so its best penalty, come in closed form."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Ridge(NamedTuple):
    coefficients: np.ndarray
    """(columns, outputs)."""
    intercepts: np.ndarray
    left_out: np.ndarray
    """(rows, outputs): what a fit without each row gives for that row."""


def balanced_weights(classes: np.ndarray) -> np.ndarray:
    """Row weights of mean 1 that give every class the same total."""
    counts = np.bincount(classes)
    return len(classes) / (np.count_nonzero(counts) * counts[classes])


def fit_ridge(
    rows: np.ndarray, targets: np.ndarray, weights: np.ndarray, penalties: Sequence[float]
) -> Ridge:
    """Fit with the penalty of least leave-one-out error. The intercept is free.

    Penalties are shares of the rows' total variance. A row's leave-one-out residual is its residual
    over 1 - leverage, and one eigendecomposition gives both for every penalty.
    """
    shares, roots = weights / weights.sum(), np.sqrt(weights)[:, None]
    row_mean, target_mean = shares.astype(rows.dtype) @ rows, shares @ targets
    design, goal = rows - row_mean, (targets - target_mean) * roots
    design *= roots.astype(rows.dtype)
    variances, components, axes = _principal_components(design)
    total = variances.sum() / weights.sum() or 1.0
    overlap, squares = components.T @ goal, components**2
    gains = [1 / (variances + penalty * total) for penalty in penalties]
    residuals = [
        (goal - components @ (gain[:, None] * overlap))
        / np.maximum(1 - shares - squares @ gain, 1e-12)[:, None]
        for gain in gains
    ]
    best = int(np.argmin([np.square(residual).sum() for residual in residuals]))
    if rows.shape[1] > len(rows):
        coefficients = design.T @ (axes @ (gains[best][:, None] * (axes.T @ goal))).astype(rows.dtype)
    else:
        coefficients = axes @ (gains[best][:, None] * overlap)
    return Ridge(coefficients, target_mean - row_mean @ coefficients, targets - residuals[best] / roots)


def _principal_components(design: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sums of squares, the rows' components, and the eigenvectors of the smaller of the two Gram matrices."""
    wide = design.shape[1] > len(design)
    variances, axes = np.linalg.eigh((design @ design.T if wide else design.T @ design).astype(float))
    variances = np.maximum(variances, 0)
    return variances, axes * np.sqrt(variances) if wide else design @ axes, axes
