"""The image embedding of the pretrained encoder."""

import numpy as np

from feldpost.features.base import Feature
from feldpost.pretrained.encoder import Encoder, Encoding, default_encoder
from feldpost.scans.card import Card


class Siglip(Feature):
    """A vector of length 1, in the space that the encoder also puts texts into."""

    cost = 60.0
    version = 1

    def __init__(self, network: Encoder | None = None) -> None:
        self.network = network

    def __fingerprint__(self) -> dict[str, object]:
        return vars(self) | {"network": self.network or default_encoder()}

    def describe(self, card: Card) -> np.ndarray:
        return (self.network or default_encoder()).embed_image(card.pixels).embedding


def encode(encoder: Encoder, card: Card) -> Encoding:
    """Pass a card through the encoder and keep its embedding, so that describing it costs no second pass."""
    encoding = encoder.embed_image(card.pixels)
    card.remember(Siglip(encoder).cache_key, lambda: encoding.embedding)
    return encoding
