"""A committee of one RBF network per class: what Denquive and Tarroux leave as future work."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from annotated_types import Ge, Gt, Le

from feldpost.errors import UsageError
from feldpost.models.calibrated import CalibratedClassifier
from feldpost.models.rbf_centers import Placement, center_count, gaussian_units, place_centers, unit_variance
from feldpost.models.rbf_metric import check_grid, choose_subsets, whitening
from feldpost.models.ridge import balanced_weights, fit_ridge
from feldpost.models.scatter import class_covariance
from feldpost.models.standardise import MOST_NARROW_COLUMNS

_PENALTIES = (0.03, 0.3, 3.0)


class RbfCommittee(CalibratedClassifier):
    """Each class's network learns it against all other rows, and the highest output wins.

    A network has `centers` units: half placed on its class (at most one per row), the rest drawn from
    those placed on the other classes. `centers=None` is 20, or one per row if there are fewer.
    Its output layer is ridge regression, with the penalty of least leave-one-out error.

    Distance on up to 64 columns allows for their covariance within classes, since neighbouring filters
    answer much alike; `shrinkage=1` makes it Euclidean. `grid=(5, 4)` says that the columns are 5
    frequencies of 4 orientations each, and lets every class drop those that mislead it (`subsets_`).
    """

    def __init__(
        self,
        centers: Annotated[int, Ge(1)] | None = None,
        placement: Placement = "kmeans",
        width: Annotated[float, Gt(0)] = 1.0,
        shrinkage: Annotated[float, Gt(0), Le(1)] = 0.05,
        grid: tuple[int, int] | None = None,
        random_state: int = 0,
    ) -> None:
        self.centers = centers
        self.placement = placement
        self.width = width
        self.shrinkage = shrinkage
        self.grid = grid
        self.random_state = random_state

    def _learn(self, rows: np.ndarray, classes: np.ndarray) -> np.ndarray:
        count = center_count(self.centers, len(rows), usual=20)
        if not 0 < self.shrinkage <= 1:
            raise UsageError(f"RBF shrinkage must be above 0 and at most 1, not {self.shrinkage!r}.")
        if self.grid is not None:
            check_grid(self.grid, rows.shape[1])
        generator = np.random.default_rng(self.random_state)
        narrow = rows.shape[1] <= MOST_NARROW_COLUMNS
        self.covariance_ = class_covariance(rows, classes, self.shrinkage) if narrow else None
        shares = self._place_centers(rows, classes, count, generator)
        if self.grid is None or self.covariance_ is None:
            self.subsets_ = np.ones((len(self.classes_), rows.shape[1]), bool)
        else:
            self.subsets_ = choose_subsets(rows, classes, self.covariance_, self.grid, generator)
        self.variances_ = np.zeros(len(self.classes_))
        for subset, networks in self._networks_by_subset():
            self.variances_[networks] = unit_variance(self._seen(rows, subset), classes, self.width)
        return self._fit_output_layers(rows, classes, shares)

    def _place_centers(
        self, rows: np.ndarray, classes: np.ndarray, count: int, generator: np.random.Generator
    ) -> np.ndarray:
        """Fill one pool, `centers_`, class by class; `units_` lists each network's places in it.

        Returns the share that each row has in each centre, as (centres, rows).
        """
        seen = self._seen(rows, np.ones(rows.shape[1], bool))
        sizes = np.minimum(np.bincount(classes), (count + 1) // 2)
        owners = np.repeat(np.arange(len(sizes)), sizes)
        shares = np.zeros((len(owners), len(rows)), rows.dtype)
        self.centers_ = np.zeros((len(owners), rows.shape[1]), rows.dtype)
        for index, size in enumerate(sizes):
            own, places = classes == index, owners == index
            shares[np.ix_(places, own)] = block = place_centers(seen[own], size, self.placement, generator)[1]
            self.centers_[places] = block @ rows[own]
        own_first = generator.random((len(sizes), len(owners))) - (owners == np.arange(len(sizes))[:, None])
        self.units_ = own_first.argsort(axis=1)[:, :count]
        return shares

    def _fit_output_layers(self, rows: np.ndarray, classes: np.ndarray, shares: np.ndarray) -> np.ndarray:
        self.coefficients_, self.intercepts_ = np.zeros(self.units_.shape), np.zeros(len(self.classes_))
        left_out = np.zeros((len(rows), len(self.classes_)))
        for index, activations in self._activations(rows):
            own = classes == index
            layer = fit_ridge(activations, own[:, None].astype(float), _weights(classes, own), _PENALTIES)
            self.coefficients_[index], self.intercepts_[index] = layer.coefficients[:, 0], layer.intercepts[0]
            pull = _own_pull(activations, shares[self.units_[index]].T)
            left_out[:, index] = layer.left_out[:, 0] - pull @ self.coefficients_[index]
        return left_out

    def _outputs(self, rows: np.ndarray) -> np.ndarray:
        outputs = np.zeros((len(rows), len(self.classes_)))
        for index, activations in self._activations(rows):
            outputs[:, index] = activations @ self.coefficients_[index] + self.intercepts_[index]
        return outputs

    def _activations(self, rows: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Each network's index and unit activations; networks on the same columns share their distances."""
        for subset, networks in self._networks_by_subset():
            centers = self._seen(self.centers_.astype(rows.dtype, copy=False), subset)
            pooled = gaussian_units(self._seen(rows, subset), centers, self.variances_[networks[0]])
            for index in networks:
                yield index, pooled[:, self.units_[index]]

    def _networks_by_subset(self) -> list[tuple[np.ndarray, list[int]]]:
        groups: dict[bytes, list[int]] = {}
        for index, subset in enumerate(self.subsets_):
            groups.setdefault(subset.tobytes(), []).append(index)
        return [(self.subsets_[networks[0]], networks) for networks in groups.values()]

    def _seen(self, rows: np.ndarray, subset: np.ndarray) -> np.ndarray:
        return rows if self.covariance_ is None else rows @ whitening(self.covariance_, subset)


def _own_pull(activations: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The part of each activation that a row owes to having drawn a k-means centre toward itself.

    Left in, it makes noise look learnable. Without a row of share s, a mean is 1 / (1 - s) times as far.
    """
    pull, drew = np.zeros_like(activations), (shares > 0) & (shares < 1)
    pull[drew] = activations[drew] - activations[drew] ** (1 - shares[drew]) ** -2
    return pull


def _weights(classes: np.ndarray, own: np.ndarray) -> np.ndarray:
    """All classes weigh the same, then a network's own class is raised halfway (in log) to all the rest."""
    return balanced_weights(classes) * np.where(own, max(classes.max(), 1) ** 0.5, 1)
