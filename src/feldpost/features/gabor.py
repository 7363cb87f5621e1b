"""The 20-number signature of Denquive and Tarroux: how much energy lies at each frequency and orientation."""

from typing import Annotated, Literal

import cv2
import numpy as np
from annotated_types import Ge, Le

from feldpost.descriptors.gabor import burt_pyramid, gabor_energies
from feldpost.features.base import Feature
from feldpost.scans.card import Card

SIZE = (256, 128)


class Gabor(Feature):
    cost = 2.0

    def __init__(
        self,
        frequency: Annotated[float, Ge(0.1), Le(0.4)] = 0.35,
        bandwidth: Annotated[float, Ge(0.5), Le(2)] = 1.0,
        energy: Literal["magnitude", "squared"] = "magnitude",
        log: bool = True,
    ) -> None:
        self.frequency = frequency
        self.bandwidth = bandwidth
        self.energy = energy
        self.log = log

    def describe(self, card: Card) -> np.ndarray:
        grey = cv2.resize(cv2.cvtColor(card.pixels, cv2.COLOR_RGB2GRAY), SIZE, interpolation=cv2.INTER_AREA)
        power = 2 if self.energy == "squared" else 1
        energies = gabor_energies(burt_pyramid(grey), self.frequency, self.bandwidth, power).ravel()
        return np.log(energies + 0.05**power) if self.log else energies
