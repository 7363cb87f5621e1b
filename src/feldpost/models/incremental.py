"""The paper's incremental form: each class learned alone, against as many random counter-examples."""

from typing import Annotated

import numpy as np
from annotated_types import Ge

from feldpost.models.calibrated import CalibratedClassifier
from feldpost.models.rbf import RbfNetwork
from feldpost.models.rbf_centers import center_count


def with_counter_examples(is_example: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Indices of the examples, then of as many of the other rows (or all, if fewer) drawn at random."""
    examples = np.flatnonzero(is_example)
    return np.concatenate([examples, generator.permutation(np.flatnonzero(~is_example))[: len(examples)]])


def supported_centers(centers: int, rows: int) -> int:
    """At most one centre per two rows: with more, a pseudo-inverse learns its rows by heart."""
    return max(1, min(centers, rows // 2))


class IncrementalRbf(CalibratedClassifier):
    """The paper's per-class networks, unchanged, as one classifier: the highest output wins.

    A network has `centers` centres, or as many as its rows support.
    """

    def __init__(self, centers: Annotated[int, Ge(1)] | None = None, random_state: int = 0) -> None:
        self.centers = centers
        self.random_state = random_state

    def _learn(self, rows: np.ndarray, classes: np.ndarray) -> np.ndarray:
        count = center_count(self.centers, len(rows), usual=20)
        generator = np.random.default_rng(self.random_state)
        self.networks_, left_out = [], np.zeros((len(rows), len(self.classes_)))
        for index in range(len(self.classes_)):
            drawn = with_counter_examples(classes == index, generator)
            network = RbfNetwork(
                supported_centers(count, len(drawn)), random_state=int(generator.integers(2**31))
            )
            drawn_left_out = network.fit_left_out(rows[drawn], classes[drawn] == index)
            left_out[:, index] = network.outputs(rows)[:, -1]
            left_out[drawn, index] = drawn_left_out[:, -1]
            self.networks_.append(network)
        return left_out

    def _outputs(self, rows: np.ndarray) -> np.ndarray:
        return np.column_stack([network.outputs(rows)[:, -1] for network in self.networks_])
