import numpy as np
import pytest

from feldpost.descriptors.gabor import ANGLES
from feldpost.features.gabor import Gabor
from feldpost.scans.card import Card


def grating(level, angle, amplitude=100):
    """A 768x384 card whose wave, once reduced, has the default frequency on that pyramid level."""
    y, x = np.mgrid[:384, :768] / 3
    along = x * np.cos(np.radians(angle)) + y * np.sin(np.radians(angle))
    grey = 128 + amplitude * np.sin(2 * np.pi * Gabor().frequency / 2**level * along)
    return Card.of(np.dstack([np.rint(grey).astype(np.uint8)] * 3))


@pytest.mark.parametrize("level", range(5))
@pytest.mark.parametrize("orientation", range(4))
def test_a_grating_peaks_at_its_own_frequency_and_orientation(level, orientation):
    assert Gabor().describe(grating(level, ANGLES[orientation])).argmax() == 4 * level + orientation


@pytest.mark.parametrize("shape", [(1, 1), (1, 800), (800, 1), (525, 800)])
def test_blank_cards_of_any_shape_give_twenty_equal_finite_numbers(shape):
    vector = Gabor().transform([Card.of(np.full((*shape, 3), 200, np.uint8))])[0]
    assert vector == pytest.approx([np.log(0.05)] * 20, abs=1e-3)


@pytest.mark.parametrize(("energy", "ratio"), [("magnitude", 2), ("squared", 4)])
def test_energy_follows_contrast(energy, ratio):
    weak, strong = (Gabor(energy=energy, log=False).describe(grating(1, 0, size))[4] for size in (50, 100))
    assert strong / weak == pytest.approx(ratio, rel=0.02)


def test_a_portrait_card_keeps_its_frequencies_unless_squashed():
    portrait = grating(2, 0).turned(90)
    assert Gabor().describe(portrait).argmax() == 4 * 2 + 2
    assert Gabor(portrait="squashed").describe(portrait).argmax() == 4 * 1 + 2
