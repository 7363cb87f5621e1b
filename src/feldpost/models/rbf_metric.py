"""How an RBF network measures distance: on which columns, and allowing for how they vary together."""

import numpy as np

from feldpost.errors import UsageError
from feldpost.models.rbf_centers import gaussian_units, unit_variance
from feldpost.models.ridge import balanced_weights, fit_ridge
from feldpost.models.standardise import MOST_NARROW_COLUMNS

_SCOUT_CENTERS = 40
_SCOUT_PENALTY = [0.3]
_STANDARD_ERRORS = 3


def whitening(covariance: np.ndarray, subset: np.ndarray) -> np.ndarray:
    """A square matrix after which Euclidean distance is Mahalanobis distance on the columns of `subset`."""
    matrix, kept = np.zeros_like(covariance), np.ix_(subset, subset)
    matrix[kept] = np.linalg.inv(np.linalg.cholesky(covariance[kept])).T
    return matrix


def choose_subsets(
    rows: np.ndarray,
    classes: np.ndarray,
    covariance: np.ndarray,
    grid: tuple[int, int],
    generator: np.random.Generator,
) -> np.ndarray:
    """(classes, columns), true where a class keeps a column.

    A small network is fitted without each frequency and each orientation in turn. A class drops those
    without which its leave-one-out error falls by more than three standard errors: a laxer test
    drops columns by chance, and loses accuracy.
    """
    frequency_of, orientation_of = np.divmod(np.arange(rows.shape[1]), grid[1])
    drawn = generator.permutation(len(rows))[:_SCOUT_CENTERS]
    targets, weights = np.eye(classes.max() + 1)[classes], balanced_weights(classes)

    def errors(subset: np.ndarray) -> np.ndarray:
        seen = rows @ whitening(covariance, subset)
        units = gaussian_units(seen, seen[drawn], unit_variance(seen, classes))
        return weights[:, None] * (fit_ridge(units, targets, weights, _SCOUT_PENALTY).left_out - targets) ** 2

    subsets = np.ones((targets.shape[1], rows.shape[1]), bool)
    with_all = errors(subsets[0])
    for line_of in frequency_of, orientation_of:
        gains = np.array([with_all - errors(line_of != line) for line in np.unique(line_of)])
        margins = gains.mean(axis=1) - _STANDARD_ERRORS * gains.std(axis=1) / np.sqrt(len(rows))
        kept = (margins <= 0) | (margins == margins.min(axis=0))
        subsets &= kept[line_of].T
    return subsets


def check_grid(grid: tuple[int, int], columns: int) -> None:
    frequencies, orientations = grid
    if min(grid) < 1 or frequencies * orientations != columns or columns > MOST_NARROW_COLUMNS:
        raise UsageError(
            f"RBF grid={tuple(grid)} does not suit a feature of {columns} columns: frequencies times "
            f"orientations must be that number, and at most {MOST_NARROW_COLUMNS}. Correct or remove it."
        )
