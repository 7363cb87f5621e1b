"""Mean Gabor energies on a Burt pyramid (Denquive and Tarroux, Multi-resolution codes for scene
categorization).

One bank of four filters runs on every level, so each level is an octave lower than the one before.
"""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np

LEVELS = 5
ANGLES = (0, 45, 90, 135)
"""Degrees from the x axis, with y downward, along which each filter's wave runs: 0 finds vertical edges."""


def burt_pyramid(grey: np.ndarray) -> list[np.ndarray]:
    """The picture and its four halvings, each less its mean, to which a Gabor filter is not quite blind."""
    levels: list[np.ndarray] = [grey.astype(np.float32)]
    while len(levels) < LEVELS:
        levels.append(cv2.pyrDown(levels[-1]))
    return [level - np.float32(cv2.mean(level)[0]) for level in levels]


def gabor_energies(pyramid: list[np.ndarray], frequency: float, bandwidth: float, power: float) -> np.ndarray:
    """(levels, angles): the mean of each response's magnitude raised to `power`.

    `frequency` is in cycles per pixel of each level, and `bandwidth` in octaves at half height.
    """
    # In NumPy, since the last bit of OpenCV's magnitude depends on where an array lies in memory.
    return np.array(
        [
            [
                ((real * real + imaginary * imaginary) ** (power / 2)).mean()
                for real, imaginary in _responses(level, frequency, bandwidth)
            ]
            for level in pyramid
        ]
    )


def _responses(level: np.ndarray, frequency: float, bandwidth: float) -> Iterator[tuple[np.ndarray, ...]]:
    """The real and imaginary response at each of `ANGLES`.

    With a round envelope, g(x) g(y) exp(i (ux + vy)) is a row filter times a column filter. The two
    diagonals differ only in the sign of u, so they are sums of the same four real products.
    """

    def filtered(along_x: np.ndarray, along_y: np.ndarray) -> np.ndarray:
        return cv2.sepFilter2D(level, -1, along_x, along_y, borderType=cv2.BORDER_REFLECT)

    envelope, cosine, sine, slant_cosine, slant_sine = _taps(frequency, bandwidth)
    cos_cos, sin_sin = filtered(slant_cosine, slant_cosine), filtered(slant_sine, slant_sine)
    cos_sin, sin_cos = filtered(slant_cosine, slant_sine), filtered(slant_sine, slant_cosine)
    yield filtered(cosine, envelope), filtered(sine, envelope)
    yield cos_cos - sin_sin, cos_sin + sin_cos
    yield filtered(envelope, cosine), filtered(envelope, sine)
    yield cos_cos + sin_sin, cos_sin - sin_cos


@cache
def _taps(frequency: float, bandwidth: float) -> tuple[np.ndarray, ...]:
    sigma = np.sqrt(np.log(2) / 2) / (np.pi * frequency) * (2**bandwidth + 1) / (2**bandwidth - 1)
    reach = int(np.ceil(3 * sigma))
    offsets = np.arange(-reach, reach + 1)
    envelope = np.exp(-0.5 * (offsets / sigma) ** 2) / (np.sqrt(2 * np.pi) * sigma)
    phase = 2 * np.pi * frequency * offsets
    waves = 1, np.cos(phase), np.sin(phase), np.cos(phase / np.sqrt(2)), np.sin(phase / np.sqrt(2))
    return tuple((envelope * wave).astype(np.float32) for wave in waves)
