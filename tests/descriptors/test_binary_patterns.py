import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from benchmarks.feature_peers import least_rotations, skimage_codes
from feldpost.descriptors.binary_patterns import binary_codes, pattern_counts, pattern_numbers


def test_codes_of_a_peak_a_plain_and_an_edge():
    assert binary_codes(np.uint8([[0, 0, 0], [0, 9, 0], [0, 0, 0]])) == 0
    assert binary_codes(np.full((3, 3), 77, np.uint8)) == 0b111111111111
    assert binary_codes(np.uint8([[9, 9, 9], [5, 5, 5], [0, 0, 0]])) == 0b000001111111


def test_patterns_are_scikit_images():
    grey = np.random.default_rng(0).integers(0, 256, (90, 130), np.uint8)
    assert len(least_rotations()) == 352
    np.testing.assert_array_equal(
        least_rotations()[pattern_numbers()[binary_codes(grey)]], skimage_codes(grey)
    )


@given(arrays(np.uint8, st.tuples(st.integers(1, 14), st.integers(1, 14))))
def test_every_inner_pixel_counts_once_in_any_turn(grey):
    counts = pattern_counts(grey, 3).sum(axis=0)
    assert counts.sum() == grey[1:-1, 1:-1].size
    np.testing.assert_array_equal(pattern_counts(np.rot90(grey).copy(), 3).sum(axis=0), counts)
