"""Colour GIST: how much structure of each size and direction lies where on the card."""

from typing import Annotated

import cv2
import numpy as np
from annotated_types import Ge, Le, MinLen

from feldpost.descriptors.spatial_envelope import spatial_envelope
from feldpost.features.base import Feature
from feldpost.scans.card import Card


class Gist(Feature):
    """3 channels x filters x a 4x4 grid, of the card squashed to `side` x `side`."""

    cost = 3.0
    version = 1

    def __init__(
        self,
        orientations: Annotated[tuple[Annotated[int, Ge(1), Le(32)], ...], MinLen(1)] = (12, 12, 4),
        side: Annotated[int, Ge(16), Le(512)] = 128,
    ) -> None:
        self.orientations = orientations
        self.side = side

    def describe(self, card: Card) -> np.ndarray:
        squashed = cv2.resize(card.pixels, (self.side, self.side), interpolation=cv2.INTER_AREA)
        return spatial_envelope(squashed, self.orientations).ravel()
