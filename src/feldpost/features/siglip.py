"""The image embedding of the pretrained SigLIP network."""

from collections.abc import Callable

import numpy as np

from feldpost.features.base import Feature
from feldpost.pretrained.network import Look, Network
from feldpost.scans.card import Card
from feldpost.storage.fingerprints import code_version, fingerprint


class Siglip(Feature):
    """768 numbers of length 1, in the space that the network also puts texts into."""

    cost = 60.0

    def __init__(self, network: Network | None = None) -> None:
        self.network = network

    def describe(self, card: Card) -> np.ndarray:
        network = self.network or Network()
        return _embedding(network, card, lambda: network.look(card.pixels))


def look_at(network: Network, card: Card) -> Look:
    """Pass a card through the network and keep its embedding, so that describing it costs no second pass."""
    look = network.look(card.pixels)
    _embedding(network, card, lambda: look)
    return look


def embedding_of(vectors: np.ndarray) -> np.ndarray:
    """The (n, 768) unit image embeddings in rows of `Siglip` vectors."""
    return np.asarray(vectors, np.float32)


def _embedding(network: Network, card: Card, look: Callable[[], Look]) -> np.ndarray:
    step = fingerprint("embedding", network, code_version(__name__))
    return card.remember(step, lambda: look().embedding)
