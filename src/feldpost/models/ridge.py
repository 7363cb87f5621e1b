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
    """Row weights of mean 1 that give every class the same total. scikit-learn's is 100 times slower."""
    counts = np.bincount(classes)
    return len(classes) / (np.count_nonzero(counts) * counts[classes])


def fit_ridge(
    rows: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    penalties: Sequence[float],
    ties: tuple[np.ndarray, np.ndarray] | None = None,
) -> Ridge:
    """Fit with the penalty of least leave-one-out error. The intercept is free.

    Penalties are shares of the rows' total variance. A row's leave-one-out residual is its residual
    over 1 - leverage, and one eigendecomposition gives both for every penalty. `ties` pairs rows with
    columns that were made from them and so are left out with them; it needs no more columns than rows.
    """
    shares, roots = weights / weights.sum(), np.sqrt(weights)[:, None]
    row_mean, target_mean = shares.astype(rows.dtype) @ rows, shares @ targets
    design, goal = rows - row_mean, (targets - target_mean) * roots
    design *= roots.astype(rows.dtype)
    variances, components, axes = _principal_components(design)
    overlap, squares = components.T @ goal, components**2

    def left_out_residuals(gain: np.ndarray) -> np.ndarray:
        solution = gain[:, None] * overlap
        residuals, slack = goal - components @ solution, 1 - shares - squares @ gain
        if ties is not None:  # Deleting a column is a rank-one change of the inverse Gram matrix.
            tied, loadings = ties[0], axes[ties[1]]
            pull, inverse_diagonal = (components[tied] * loadings) @ gain, loadings**2 @ gain
            residuals[tied] += (pull / inverse_diagonal)[:, None] * (loadings @ solution)
            slack[tied] += pull**2 / inverse_diagonal
        return residuals / np.maximum(slack, 1e-12)[:, None]

    total = variances.sum() / weights.sum() or 1.0
    gains = [1 / (variances + penalty * total) for penalty in penalties]
    gain, residuals = min(
        ((g, left_out_residuals(g)) for g in gains), key=lambda fit: np.square(fit[1]).sum()
    )
    if rows.shape[1] > len(rows):
        coefficients = design.T @ (axes @ (gain[:, None] * (axes.T @ goal))).astype(rows.dtype)
    else:
        coefficients = axes @ (gain[:, None] * overlap)
    return Ridge(coefficients, target_mean - row_mean @ coefficients, targets - residuals / roots)


def _principal_components(design: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Sums of squares, the rows' components, and the eigenvectors of the smaller of the two Gram matrices."""
    wide = design.shape[1] > len(design)
    variances, axes = np.linalg.eigh((design @ design.T if wide else design.T @ design).astype(float))
    variances = np.maximum(variances, 0)
    return variances, axes * np.sqrt(variances) if wide else design @ axes, axes
