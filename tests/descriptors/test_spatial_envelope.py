import numpy as np
import pytest

from benchmarks.feature_peers import numpy_gist
from feldpost.descriptors.spatial_envelope import spatial_envelope


@pytest.mark.parametrize(("side", "channels", "bank"), [(128, 3, (12, 12, 4)), (20, 1, (8, 8, 4))])
def test_it_agrees_with_the_plain_fft(side, channels, bank):
    picture = np.random.default_rng(0).integers(0, 256, (side, side, channels), np.uint8)
    np.testing.assert_allclose(spatial_envelope(picture, bank).ravel(), numpy_gist(picture, bank), rtol=1e-3)


def test_stripes_excite_their_channel_scale_direction_and_cell():
    picture = np.full((128, 128, 3), 128.0)
    picture[32:64, 96:, 2] += 60 * np.sin(2 * np.pi * 0.3 / 1.85 * np.arange(32))[:, None]
    means = spatial_envelope(picture, (12, 12, 4))
    assert np.unravel_index(means.argmax(), means.shape) == (2, 12 + 6, 1, 3)
