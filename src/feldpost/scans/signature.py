"""A card's signature: a small grey thumbnail and the card's shape."""

import cv2
import numpy as np

from feldpost.scans.card import Pixels, turn_pixels

SIDE = 64
LENGTH = SIDE * SIDE + 1
_WIDEST_RIM = 0.12


def signature(pixels: Pixels) -> np.ndarray:
    """LENGTH bytes; the same for a card in each of its four turns."""
    grey = _without_dark_rim(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
    lying = [turn_pixels(grey, turn) for turn in _lying_turns(*grey.shape)]
    grey = min(lying, key=_darker_part_first)
    # The blur keeps print from aliasing, which would make the thumbnail depend on the crop.
    large = cv2.GaussianBlur(cv2.resize(grey, (3 * SIDE, 3 * SIDE), interpolation=cv2.INTER_AREA), (0, 0), 1)
    thumbnail = cv2.resize(large, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return np.append(thumbnail, np.uint8(255 * grey.shape[0] // grey.shape[1]))


def _without_dark_rim(grey: np.ndarray) -> np.ndarray:
    """Black backdrop, left on one scan of a card and not on the other, would outweigh the picture."""
    is_dark = (grey < 0.4 * cv2.mean(grey)[0]).view(np.uint8)
    rows, columns = (cv2.reduce(is_dark, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel() for axis in (1, 0))
    return grey[_inside(rows > 0.9 * len(columns)), _inside(columns > 0.9 * len(rows))]


def _inside(is_dark: np.ndarray) -> slice:
    """A wide dark band is the picture's own night sky or shadow, and stays."""
    before, after = (int(np.argmin(lines)) for lines in (is_dark, is_dark[::-1]))
    widest = _WIDEST_RIM * len(is_dark)
    return slice(before * (before < widest), len(is_dark) - after * (after < widest))


def _lying_turns(height: int, width: int) -> list[int]:
    return [0, 180] * (width >= height) + [90, 270] * (height >= width)


def _darker_part_first(grey: np.ndarray) -> tuple[float, float]:
    return cv2.sumElems(grey[: len(grey) // 2])[0], cv2.sumElems(grey[0, : grey.shape[1] // 2])[0]


def thumbnails_of(signatures: np.ndarray) -> np.ndarray:
    return signatures[:, :-1].reshape(-1, SIDE, SIDE)


def squareness_of(signatures: np.ndarray) -> np.ndarray:
    """Short side over long side."""
    return signatures[:, -1] / 255
