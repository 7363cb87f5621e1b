"""Texture as histograms of local binary patterns."""

import cv2
import numpy as np

from feldpost.descriptors.binary_patterns import pattern_counts
from feldpost.features.base import Feature
from feldpost.scans.card import Card

TILES = 3


class Lbp(Feature):
    """The frequencies of 352 patterns in each of 3x3 tiles, then their maximum over the tiles."""

    cost = 1.0
    version = 1

    def __init__(self, keep_tiles: bool = True) -> None:
        self.keep_tiles = keep_tiles

    def describe(self, card: Card) -> np.ndarray:
        counts = pattern_counts(cv2.cvtColor(card.pixels, cv2.COLOR_RGB2GRAY), TILES)
        frequencies = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        whole = frequencies.max(axis=0)
        return np.append(frequencies, whole) if self.keep_tiles else whole
