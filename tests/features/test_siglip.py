import numpy as np
import pytest

from feldpost.features.siglip import Siglip, encode
from feldpost.pretrained.network import Network
from feldpost.scans.card import Card
from feldpost.storage.cache import DiskCache
from tests.pretrained.miniature import publisher  # noqa: F401

PIXELS = np.random.default_rng(0).integers(0, 256, (30, 50, 3), np.uint8)


@pytest.fixture
def network(publisher):  # noqa: F811
    return Network(str(publisher))


def test_a_card_that_was_looked_at_is_described_without_its_pixels(network):
    encode(network, Card("card", PIXELS.view, DiskCache()).turned(90))
    later = Card("card", lambda: pytest.fail("a second pass"), DiskCache()).turned(90)
    assert np.array_equal(
        Siglip(network).describer()(later), Siglip(network).describe(Card.of(PIXELS).turned(90))
    )


def test_turns_and_precisions_do_not_share_an_embedding(network):
    card = Card.of(PIXELS)
    vectors = Siglip(network).transform([card, card.turned(180)])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)
    assert not np.array_equal(*vectors)
    assert not np.array_equal(vectors[0], Siglip(Network(network.folder, "float32")).describe(card))
