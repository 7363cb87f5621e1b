"""The 20-number signature of Denquive and Tarroux: how much energy lies at each frequency and orientation."""

from typing import Annotated, Literal

import cv2
import numpy as np
from annotated_types import Ge, Le

from feldpost.descriptors.gabor import burt_pyramid, gabor_energies
from feldpost.features.base import Feature
from feldpost.scans.card import Card, Pixels

_LONG_SIDE, _SHORT_SIDE = 256, 128
_FAINTEST_RESPONSE = 0.05
"""In grey levels, about that of 8-bit rounding; it keeps the log of a blank card finite."""


class Gabor(Feature):
    """5 frequencies, highest first, of 4 orientations each.

    The paper gives none of these settings. `frequency` (cycles per pixel of each pyramid level) and
    `bandwidth` (octaves) shape the filters. `energy` is what is averaged; squares let a few strong edges
    decide. Cards are reduced to 256x128, and portrait ones to 128x256 unless `portrait` is "squashed".
    """

    cost = 1.0
    version = 1

    def __init__(
        self,
        frequency: Annotated[float, Ge(0.1), Le(0.4)] = 0.35,
        bandwidth: Annotated[float, Ge(0.5), Le(2)] = 1.0,
        energy: Literal["magnitude", "squared"] = "magnitude",
        log: bool = True,
        portrait: Literal["tall", "squashed"] = "tall",
    ) -> None:
        self.frequency = frequency
        self.bandwidth = bandwidth
        self.energy = energy
        self.log = log
        self.portrait = portrait

    def describe(self, card: Card) -> np.ndarray:
        power = 2 if self.energy == "squared" else 1
        pyramid = burt_pyramid(self.reduced(card.pixels))
        energies = gabor_energies(pyramid, self.frequency, self.bandwidth, power).ravel()
        return np.log(energies + _FAINTEST_RESPONSE**power) if self.log else energies

    def reduced(self, pixels: Pixels) -> np.ndarray:
        """The grey picture at the foot of the pyramid. Averaging by area is the blur before reduction."""
        tall = self.portrait == "tall" and pixels.shape[0] > pixels.shape[1]
        size = (_SHORT_SIDE, _LONG_SIDE) if tall else (_LONG_SIDE, _SHORT_SIDE)
        return cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), size, interpolation=cv2.INTER_AREA)
