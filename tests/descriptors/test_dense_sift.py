import cv2
import numpy as np
import pytest
from scipy.ndimage import correlate1d, gaussian_filter

from benchmarks.feature_peers import VLFEAT, VLFEAT_MISSING, vlfeat_phow
from feldpost.descriptors.dense_sift import descriptors_at, grid_starts, pool_gradients


@pytest.fixture
def grey():
    """Blotches that fade to nothing on the left."""
    blotches = cv2.resize(np.random.default_rng(0).random((20, 30)), (131, 83), interpolation=cv2.INTER_CUBIC)
    return (0.5 + (blotches - 0.5) * np.linspace(-0.5, 1, 131).clip(0)).astype(np.float32)


def on_grid(grey, bin_size, largest):
    tops, lefts = (grid_starts(length, 5, bin_size, largest) for length in grey.shape)
    pooled = pool_gradients(grey, bin_size, tops)
    lively, flat = descriptors_at(pooled, bin_size, np.repeat(tops, len(lefts)), np.tile(lefts, len(tops)))
    descriptors = np.zeros((len(flat), 128))
    descriptors[~flat] = lively
    return descriptors


@pytest.mark.skipif(not VLFEAT, reason=VLFEAT_MISSING)
@pytest.mark.parametrize("bin_sizes", [(4, 6, 8, 10), (3, 6)])
def test_descriptors_are_vlfeats(grey, bin_sizes):
    ours = np.concatenate([on_grid(grey, bin_size, max(bin_sizes)) for bin_size in bin_sizes])
    _, theirs = vlfeat_phow(grey, 5, bin_sizes)
    assert 0.1 < theirs.any(axis=1).mean() < 0.9
    np.testing.assert_allclose(ours, theirs, atol=2e-3)


def test_pooling_is_a_triangle_over_gradients_split_by_direction(grey):
    down, across = np.gradient(gaussian_filter(grey, 1, mode="nearest", truncate=3))
    eighths = np.arctan2(down, across)[..., None] * 4 / np.pi
    shares = (1 - np.abs((eighths - np.arange(8) + 4) % 8 - 4)).clip(0)
    expected = shares * np.hypot(across, down)[..., None]
    for axis in (0, 1):
        expected = correlate1d(expected, 1 - np.abs(np.arange(-5, 6)) / 6, axis, mode="nearest")
    pooled = pool_gradients(grey, 6, np.arange(len(grey) - 18))
    np.testing.assert_allclose(pooled, expected, atol=0.01 * expected.max())


def test_a_ramp_fills_one_direction_and_a_faint_one_is_flat():
    ramp = np.tile(np.linspace(0, 1, 60, dtype=np.float32), (60, 1))
    descriptors = on_grid(ramp, 4, 4).reshape(10, 10, 16, 8)[:, 1:-1]
    np.testing.assert_allclose(descriptors[..., 0], 0.25, atol=0.05)
    np.testing.assert_allclose(descriptors[..., 1:], 0, atol=0.01)
    assert not on_grid(ramp / 20, 4, 4).any()
