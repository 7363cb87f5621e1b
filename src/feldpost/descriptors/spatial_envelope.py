"""GIST, the spatial envelope of Oliva and Torralba, as LEAR's colour version computes it."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from numba import njit

GRID = 4
_PAD = 5


def spatial_envelope(picture: np.ndarray, orientations: Sequence[int]) -> np.ndarray:
    """Each filter's mean magnitude in a 4x4 grid: (channels, filters, 4, 4).

    `picture` is (side, side, channels) in 0..255; `orientations` counts the filters at each scale.
    """
    side = len(picture)
    filters = _filter_bank(side, tuple(orientations))
    channels = _even_out_contrast(picture)
    means = np.empty((len(channels), len(filters), GRID, GRID), np.float32)
    response = np.empty((side, side, 2), np.float32)
    for channel, channel_means in zip(channels, means, strict=True):
        spectrum = cv2.dft(channel, flags=cv2.DFT_COMPLEX_OUTPUT | cv2.DFT_SCALE)
        for gains, cell_means in zip(filters, channel_means, strict=True):
            np.multiply(spectrum, gains, out=response)
            _mean_magnitudes(cv2.idft(response, response), cell_means)
    return means


def _even_out_contrast(picture: np.ndarray) -> np.ndarray:
    """Take the light off the logarithm and divide by the local contrast: (channels, side, side)."""
    low_pass = _low_pass(len(picture))
    logs = np.log1p(np.ascontiguousarray(picture.transpose(2, 0, 1), np.float32))
    logs = np.stack([cv2.copyMakeBorder(log, _PAD, _PAD, _PAD, _PAD, cv2.BORDER_REFLECT) for log in logs])
    detail = logs - low_pass @ logs @ low_pass
    contrast = np.sqrt(np.abs(low_pass @ detail.mean(axis=0) ** 2 @ low_pass))
    return np.ascontiguousarray((detail / (0.2 + contrast))[:, _PAD:-_PAD, _PAD:-_PAD])


@cache
def _low_pass(side: int) -> np.ndarray:
    """The Gaussian exp(-f^2 ln2 / 16) along one padded axis, as a symmetric circulant matrix.

    It is separable, and two small products beat an FFT of an awkward length such as 138.
    """
    places = np.arange(side + 2 * _PAD)
    cycles = np.fft.fftfreq(len(places), 1 / len(places))
    kernel = np.fft.ifft(np.exp(-(cycles**2) * np.log(2) / 16)).real
    return kernel[places[:, None] - places].astype(np.float32)


@cache
def _filter_bank(side: int, orientations: tuple[int, ...]) -> np.ndarray:
    """Each filter's gain at each frequency, for the real and the imaginary part: (filters, side, side, 2)."""
    across, down = np.meshgrid(np.fft.fftfreq(side), np.fft.fftfreq(side))
    radius, angle = np.hypot(across, down), np.arctan2(down, across)
    filters = []
    for scale, count in enumerate(orientations):
        radial = 3.5 * (radius / (0.3 / 1.85**scale) - 1) ** 2
        for index in range(count):
            offset = (angle + np.pi * index / count + np.pi) % (2 * np.pi) - np.pi
            filters.append(np.exp(-radial - np.pi * count**2 / 32 * offset**2))
    gains = np.array(filters, np.float32)
    # Subnormal numbers would slow every step after this one.
    gains[gains < 1e-10] = 0
    return np.stack([gains, gains], axis=-1)


@njit(nogil=True, cache=True, fastmath=True)
def _mean_magnitudes(response: np.ndarray, means: np.ndarray) -> None:
    side = len(response)
    rows = response.reshape(side, -1)
    for row in range(GRID):
        top, bottom = row * side // GRID, (row + 1) * side // GRID
        sums = np.zeros(side, np.float32)
        for y in range(top, bottom):
            line = rows[y]
            for x in range(side):
                sums[x] += np.sqrt(line[2 * x] * line[2 * x] + line[2 * x + 1] * line[2 * x + 1])
        for column in range(GRID):
            means[row, column] = sums[column * side // GRID : (column + 1) * side // GRID].mean() / (
                bottom - top
            )
