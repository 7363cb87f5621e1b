"""One postcard, cut from its scan."""

from collections.abc import Callable
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.typing import NDArray

from feldpost.storage.cache import Cache
from feldpost.storage.fingerprints import fingerprint

Pixels = NDArray[np.uint8]
"""(height, width, 3), sRGB."""

TURNS = (0, 90, 180, 270)
_ROTATIONS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


def turn_pixels(pixels: np.ndarray, degrees: int) -> np.ndarray:
    """Turn a picture clockwise by a multiple of 90 degrees."""
    return cv2.rotate(pixels, _ROTATIONS[degrees % 360]) if degrees % 360 else pixels


@dataclass(frozen=True)
class Card:
    """A card at working size. Its pixels are fetched only when some result is not in the cache."""

    key: str
    load: Callable[[], Pixels]
    cache: Cache = field(default_factory=Cache)
    turn: int = 0

    @classmethod
    def of(cls, pixels: Pixels) -> "Card":
        """A card from pixels in memory; nothing about it reaches the disk."""
        return cls(fingerprint(pixels), pixels.view)

    @property
    def pixels(self) -> Pixels:
        return turn_pixels(self.load(), self.turn)

    def turned(self, degrees: int) -> "Card":
        return Card(self.key, self.load, self.cache, (self.turn + degrees) % 360) if degrees else self

    def remember(self, step: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
        """This card's result, in this turn, of the step whose settings and version `step` names."""
        return self.cache.remember(f"{self.key}/{self.turn}/{step}", compute)
