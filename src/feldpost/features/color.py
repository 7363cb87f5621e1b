"""The colour histogram."""

import cv2
import numpy as np

from feldpost.features.base import Feature
from feldpost.scans.card import Card

BINS = 16


class Color(Feature):
    """For red, green and blue in turn: 16 frequencies, then the mean and the deviation in 0..1."""

    cost = 1.0
    version = 1

    def describe(self, card: Card) -> np.ndarray:
        pixels = card.pixels
        counts = np.stack(
            [cv2.calcHist([pixels], [channel], None, [256], [0, 256]).ravel() for channel in range(3)]
        )
        shares = counts / counts.sum(axis=1, keepdims=True, dtype=float)
        levels = np.linspace(0, 1, 256)
        means = shares @ levels
        deviations = np.sqrt((shares * (levels - means[:, None]) ** 2).sum(axis=1))
        return np.column_stack([shares.reshape(3, BINS, -1).sum(axis=2), means, deviations]).ravel()
