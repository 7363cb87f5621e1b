"""Dense SIFT as VLFeat's `vl_phow` defines it, with the flat window.

All descriptors of one bin size read the same pooled gradients, so a picture is pooled once and descriptors
are then picked from it a block at a time.
"""

import math
from functools import cache

import cv2
import numpy as np
from numba import njit

DIRECTIONS = 8
BINS = 4
LENGTH = BINS * BINS * DIRECTIONS
_WINDOW_SIGMA = 1.5  # in bins
_CAP = np.float32(0.2)
_LEAST_CONTRAST = 0.005


def grid_starts(length: int, step: int, bin_size: int, largest_bin_size: int) -> np.ndarray:
    """Where the first bin of each descriptor lies along one axis; all bin sizes share their centres."""
    span = BINS - 1
    return np.arange(span * (largest_bin_size - bin_size) // 2, length - span * bin_size, step)


def pool_gradients(grey: np.ndarray, bin_size: int, tops: np.ndarray) -> np.ndarray:
    """Gradient magnitude by direction under a triangle of 2 * bin_size - 1 taps: (height, width, 8).

    `grey` is float32 in 0..1 and at least 2x2. Only the rows that descriptors at `tops` read are filled.
    """
    sigma = bin_size / 6
    taps = 2 * math.ceil(3 * sigma) + 1
    blurred = cv2.GaussianBlur(grey, (taps, taps), sigma, borderType=cv2.BORDER_REPLICATE)
    wanted = np.zeros(len(grey), bool)
    wanted[tops[:, None] + bin_size * np.arange(BINS)] = True
    pooled = np.empty((*grey.shape, DIRECTIONS), np.float32)
    _pool(blurred, bin_size, wanted, pooled.reshape(len(grey), -1))
    return pooled


def descriptors_at(
    pooled: np.ndarray, bin_size: int, tops: np.ndarray, lefts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The unit descriptors whose first bins lie at (tops[i], lefts[i]), and which of those places are flat.

    A flat place's descriptor is all zero and is left out, which spares its search for a word.
    """
    descriptors, flat = np.empty((len(tops), LENGTH), np.float32), np.empty(len(tops), bool)
    least_mass = _LEAST_CONTRAST * ((BINS - 1) * bin_size + 1) ** 2
    count = _pick(pooled, bin_size, tops, lefts, _window(bin_size), least_mass, descriptors, flat)
    return descriptors[:count], flat


@cache
def _window(bin_size: int) -> np.ndarray:
    """For each of the 128 numbers, the mean of the Gaussian window over its bin."""
    centres = bin_size * (np.arange(BINS) - (BINS - 1) / 2)
    offsets = centres[:, None] + np.arange(1 - bin_size, bin_size)
    means = np.exp(-0.5 * (offsets / (_WINDOW_SIGMA * bin_size)) ** 2).mean(axis=1)
    return np.outer(means, means).repeat(DIRECTIONS).astype(np.float32)


@njit(nogil=True, cache=True, fastmath=True)
def _pool(blurred: np.ndarray, bin_size: int, wanted: np.ndarray, pooled: np.ndarray) -> None:
    height, width = blurred.shape
    reach = bin_size - 1
    taps = 2 * reach + 1
    length = width * DIRECTIONS
    # Only the rows under the triangle are kept, so that they stay in the processor's cache.
    recent = np.empty((taps, length), np.float32)
    padded = np.empty(length + 2 * reach * DIRECTIONS, np.float32)
    column_sums = padded[reach * DIRECTIONS : reach * DIRECTIONS + length]
    scratch = np.empty((3, width), np.float32)
    for newest in range(height + reach):
        if newest < height:
            _split_gradients(blurred, newest, scratch, recent[newest % taps])
        y = newest - reach
        if y < 0 or not wanted[y]:
            continue
        _copy(recent[y % taps], column_sums)
        for distance in range(1, bin_size):
            above, below = recent[max(y - distance, 0) % taps], recent[min(y + distance, height - 1) % taps]
            _add_pair(above, below, np.float32(1 - distance / bin_size), column_sums)
        for i in range(reach * DIRECTIONS):
            padded[i] = column_sums[i % DIRECTIONS]
            padded[-1 - i] = column_sums[-1 - i % DIRECTIONS]
        _copy(column_sums, pooled[y])
        for distance in range(1, bin_size):
            left, right = padded[(reach - distance) * DIRECTIONS :], padded[(reach + distance) * DIRECTIONS :]
            _add_pair(left, right, np.float32(1 - distance / bin_size), pooled[y])


@njit(nogil=True, cache=True, fastmath=True)
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    # Numba's slice assignment does not vectorise.
    for i in range(len(target)):
        target[i] = source[i]


@njit(nogil=True, cache=True, fastmath=True)
def _add_pair(first: np.ndarray, second: np.ndarray, weight: np.float32, total: np.ndarray) -> None:
    for i in range(len(total)):
        total[i] += weight * (first[i] + second[i])


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _split_gradients(blurred: np.ndarray, y: int, scratch: np.ndarray, split: np.ndarray) -> None:
    """Share each gradient's magnitude in row `y` between its two nearest directions."""
    height, width = blurred.shape
    row, above, below = blurred[y], blurred[max(y - 1, 0)], blurred[min(y + 1, height - 1)]
    across, magnitudes, directions = scratch[0], scratch[1], scratch[2]
    across[0], across[-1] = row[1] - row[0], row[-1] - row[-2]
    for x in range(width - 2):
        across[x + 1] = np.float32(0.5) * (row[x + 2] - row[x])
    scale = np.float32(0.5 if 0 < y < height - 1 else 1)
    for x in range(width):
        down = scale * (below[x] - above[x])
        magnitudes[x] = np.sqrt(across[x] * across[x] + down * down)
        directions[x] = _direction(across[x], down)
    split[:] = 0
    for x in range(width):
        lower = np.int32(directions[x])
        share = (directions[x] - np.float32(lower)) * magnitudes[x]
        split[np.uint64(x * DIRECTIONS + (lower & 7))] = magnitudes[x] - share
        split[np.uint64(x * DIRECTIONS + ((lower + 1) & 7))] = share


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy", inline="always")
def _direction(across: np.float32, down: np.float32) -> np.float32:
    """The angle in eighths of a turn, 0..8, by the cubic that VLFeat has for atan2."""
    rise = abs(down) + np.float32(1.1920929e-7)
    ratio = (abs(across) - rise) / (abs(across) + rise)
    cubic = (np.float32(0.1821 * 4 / np.pi) * ratio * ratio - np.float32(0.9675 * 4 / np.pi)) * ratio
    angle = np.float32(1) + cubic if across >= 0 else np.float32(3) - cubic
    return np.float32(8) - angle if down < 0 else angle


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _pick(
    pooled: np.ndarray,
    bin_size: int,
    tops: np.ndarray,
    lefts: np.ndarray,
    window: np.ndarray,
    least_mass: float,
    descriptors: np.ndarray,
    flat: np.ndarray,
) -> int:
    source, width = pooled.reshape(-1), pooled.shape[1]
    raw = np.empty(LENGTH, np.float32)
    count = 0
    for n in range(len(tops)):
        for row in range(BINS):
            for column in range(BINS):
                start = ((tops[n] + row * bin_size) * width + lefts[n] + column * bin_size) * DIRECTIONS
                for direction in range(DIRECTIONS):
                    raw[(row * BINS + column) * DIRECTIONS + direction] = source[np.uint64(start + direction)]
        mass = energy = np.float32(0)
        for i in range(LENGTH):
            raw[i] *= window[i]
            mass += raw[i]
            energy += raw[i] * raw[i]
        flat[n] = mass < least_mass
        if flat[n]:
            continue
        # Capping at 0.2 of the length spares the first of the two normalisations.
        cap, energy = _CAP * np.sqrt(energy), np.float32(0)
        for i in range(LENGTH):
            raw[i] = min(raw[i], cap)
            energy += raw[i] * raw[i]
        scale = np.float32(1) / np.sqrt(energy)
        for i in range(LENGTH):
            descriptors[count, i] = raw[i] * scale
        count += 1
    return count
