import numpy as np
import pytest

from benchmarks.feature_peers import numpy_gist
from feldpost.features.gist import Gist
from feldpost.scans.card import Card


@pytest.mark.parametrize(("bank", "length"), [((12, 12, 4), 1344), ([8, 8, 4], 960)])
def test_the_card_is_squashed_and_described_by_the_papers_banks(bank, length):
    square = np.random.default_rng(0).integers(0, 256, (128, 128, 3), np.uint8)
    vector = Gist(orientations=bank).describe(Card.of(square.repeat(2, axis=0).repeat(3, axis=1)))
    assert vector.shape == (length,)
    np.testing.assert_allclose(vector, numpy_gist(square, tuple(bank)), rtol=1e-3)
