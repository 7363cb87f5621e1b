import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from feldpost.pretrained.graph import quantise


@given(st.integers(0, 999), st.floats(-3, 3))
def test_no_pair_of_weights_can_saturate_sixteen_bits(seed, shift):
    weight = (np.random.default_rng(seed).standard_t(3, (64, 40)) + shift).astype(np.float32)
    integers, scales = quantise(weight)
    pairs = integers.astype(int).reshape(-1, 2, 40)
    assert 255 * pairs.clip(min=0).sum(axis=1).max() <= 32767
    assert 255 * pairs.clip(max=0).sum(axis=1).min() >= -32768
    assert np.all(np.abs(integers * scales - weight) <= 0.501 * scales)


def test_a_lone_large_weight_uses_all_eight_bits_and_zeros_stay_zeros():
    integers, _ = quantise(np.array([[2.0, 0], [0, 0], [0.5, 0], [-0.5, 0]], np.float32))
    assert integers.T.tolist() == [[127, 0, 32, -32], [0, 0, 0, 0]]
