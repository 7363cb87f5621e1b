import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from feldpost.features.color import Color
from feldpost.scans.card import Card


@given(arrays(np.uint8, st.tuples(st.integers(1, 9), st.integers(1, 9), st.just(3))))
def test_each_channel_has_sixteen_bins_a_mean_and_a_deviation(pixels):
    expected = [
        [*np.histogram(values, 16, (0, 256))[0] / len(values), values.mean() / 255, values.std() / 255]
        for values in pixels.reshape(-1, 3).T
    ]
    np.testing.assert_allclose(Color().describe(Card.of(pixels)), np.ravel(expected), atol=1e-9)
