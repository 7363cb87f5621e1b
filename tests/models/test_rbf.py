import numpy as np
import pytest

from feldpost.models.rbf import REJECTED, RbfNetwork
from feldpost.models.rbf_centers import place_centers

CLASSES = np.repeat([0, 1, 2], 30)
ROWS = 6 * np.eye(3)[CLASSES] + np.random.default_rng(0).normal(size=(90, 3))


def test_outputs_are_the_pseudo_inverse_of_gaussians_on_training_rows():
    network = RbfNetwork(8).fit(ROWS, CLASSES)
    rows = (ROWS - ROWS.mean(axis=0)) / ROWS.std(axis=0)
    distances = np.square(rows[:, None] - network.centers_).sum(axis=2)
    assert distances.min(axis=0) == pytest.approx(0)
    variance = np.mean([rows[index == CLASSES].var(axis=0).sum() for index in range(3)])
    units = np.column_stack([np.exp(-distances / (2 * variance)), np.ones(90)])
    assert network.outputs(ROWS) == pytest.approx(
        units @ np.linalg.pinv(units) @ np.eye(3)[CLASSES], abs=1e-5
    )


@pytest.mark.parametrize("threshold", [0.5, 0.1])
def test_a_row_is_rejected_when_no_output_passes_or_several_do(threshold):
    network = RbfNetwork(9, "kmeans", threshold=threshold).fit(ROWS, CLASSES + 10)
    rows = [[0, 0, 6], [50, 50, 50]]
    assert (network.outputs(rows)[1] > threshold).sum() == (0 if threshold == 0.5 else 3)
    assert network.predict_or_reject(rows).tolist() == [2, REJECTED]


def test_the_seed_decides_the_centres():
    first, again, other = (RbfNetwork(random_state=seed).fit(ROWS, CLASSES).centers_ for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_kmeans_moves_centres_to_the_means_of_clusters():
    rows = np.array([[0.0], [1], [2], [10], [14]])
    centers, shares = place_centers(rows, 2, "kmeans", np.random.default_rng(0))
    assert sorted(centers.ravel()) == pytest.approx([1, 12])
    assert shares @ rows == pytest.approx(centers)
