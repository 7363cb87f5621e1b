"""Where a radial basis layer's centres lie, and how wide they are."""

from numbers import Integral
from typing import Literal, get_args

import numpy as np

from feldpost.descriptors.distances import squared_distances
from feldpost.errors import UsageError
from feldpost.models.scatter import class_deviations

Placement = Literal["random", "kmeans"]

_KMEANS_ROUNDS = 5


def center_count(centers: int | None, rows: int, usual: int) -> int:
    """The number of centres asked for; None means `usual`, or one per row if there are fewer rows."""
    if centers is None:
        return min(usual, rows)
    if not isinstance(centers, Integral) or centers < 1:
        raise UsageError(f"RBF centers must be a whole number of 1 or more, not {centers!r}.")
    if centers > rows:
        raise UsageError(
            f"RBF centers={centers} is more than the training cards (n_samples={rows}). "
            f"Ask for {rows} or fewer, or label more cards."
        )
    return centers


def place_centers(
    rows: np.ndarray, count: int, placement: Placement, generator: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """`count` centres, and a (count, rows) matrix of the share that each row has in each of them.

    k-means is a few of Lloyd's rounds from the random draw. No library's tells the shares, which the
    leave-one-out outputs need.
    """
    if placement not in get_args(Placement):
        raise UsageError(f"RBF placement must be 'random' or 'kmeans', not {placement!r}.")
    drawn = generator.permutation(len(rows))[:count]
    centers, shares = rows[drawn], (drawn[:, None] == np.arange(len(rows))).astype(rows.dtype)
    for _ in range(_KMEANS_ROUNDS if placement == "kmeans" and count < len(rows) else 0):
        members = squared_distances(rows, centers).argmin(axis=1) == np.arange(count)[:, None]
        sizes = members.sum(axis=1, keepdims=True)
        moved = np.divide(members, sizes, out=shares.copy(), where=sizes > 0)
        if np.array_equal(moved, shares):
            break
        centers, shares = moved @ rows, moved
    return centers, shares


def unit_variance(rows: np.ndarray, classes: np.ndarray, width: float = 1.0) -> float:
    """`width` times the mean squared distance from a centred row to its class's mean.

    A floor keeps the units wide when classes are single rows.
    """
    if not width > 0:
        raise UsageError(f"RBF width must be above 0, not {width!r}.")
    deviations = class_deviations(rows, classes)
    scatter = max(np.vdot(deviations, deviations), 0.1 * np.vdot(rows, rows))
    return width * (float(scatter) / len(rows) or 1.0)


def gaussian_units(rows: np.ndarray, centers: np.ndarray, variance: float) -> np.ndarray:
    """(rows, centres): exp(-d² / (2 variance))."""
    return np.exp(squared_distances(rows, centers) / (-2 * variance), dtype=float)
