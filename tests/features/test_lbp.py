import numpy as np

from benchmarks.feature_peers import skimage_lbp
from feldpost.features.lbp import Lbp
from feldpost.scans.card import Card


def test_tiles_and_their_maximum_are_those_of_scikit_image():
    grey = np.random.default_rng(0).integers(0, 256, (64, 99), np.uint8)
    card, expected = Card.of(np.dstack([grey] * 3)), skimage_lbp(grey)
    assert expected.shape == (3520,)
    np.testing.assert_allclose(Lbp().describe(card), expected)
    np.testing.assert_allclose(Lbp(keep_tiles=False).describe(card), expected[-352:])
