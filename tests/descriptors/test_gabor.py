import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.filters import gabor

from feldpost.descriptors.gabor import ANGLES, burt_pyramid, gabor_energies


def test_pyramid_halves_four_times():
    shapes = [level.shape for level in burt_pyramid(np.zeros((128, 256), np.uint8))]
    assert shapes == [(128, 256), (64, 128), (32, 64), (16, 32), (8, 16)]


@given(st.floats(0.2, 0.4), st.floats(0.8, 2), st.sampled_from([1, 2]), st.integers(0, 99))
def test_energies_match_the_full_two_dimensional_filters(frequency, bandwidth, power, seed):
    level = np.random.default_rng(seed).normal(size=(20, 28)).astype(np.float32)
    # scikit-image trims a slanted kernel by the cosine of its angle; this reach undoes that.
    responses = [
        gabor(level, frequency, np.radians(angle), bandwidth, n_stds=3 * 2**0.5 if angle % 90 else 3)
        for angle in ANGLES
    ]
    expected = [np.mean(np.hypot(*response) ** power) for response in responses]
    assert gabor_energies([level], frequency, bandwidth, power)[0] == pytest.approx(expected, rel=1e-3)


def test_brightness_changes_nothing():
    grey = np.random.default_rng(0).integers(0, 100, (128, 256)).astype(np.uint8)
    dark, bright = (gabor_energies(burt_pyramid(picture), 0.35, 2, 1) for picture in (grey, grey + 150))
    assert bright == pytest.approx(dark, rel=1e-3)
