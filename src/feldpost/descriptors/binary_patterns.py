"""Rotation-invariant local binary patterns of 12 points at radius 1 (Ojala, Pietikäinen and Mäenpää)."""

from functools import cache

import numpy as np
from numba import njit

POINTS = 12
PATTERNS = 352
# A point off the axes lies 0.5 along one axis and 0.86603 along the other. These are its bilinear weights as
# whole numbers, so that a tie with the centre is a tie and never rounding noise.
_NEAR, _FAR = np.int32(86603), np.int32(13397)


@cache
def pattern_numbers() -> np.ndarray:
    """For each of the 4,096 codes its pattern, 0..351, in the order of the least code among its rotations."""
    codes, shifts = np.arange(1 << POINTS)[:, None], np.arange(POINTS)
    rotations = (codes >> shifts | codes << (POINTS - shifts)) % (1 << POINTS)
    return np.unique(rotations.min(axis=1), return_inverse=True)[1].astype(np.uint16)


def pattern_counts(grey: np.ndarray, tiles: int) -> np.ndarray:
    """How often each pattern occurs in each tile of a uint8 picture less its border: (tiles^2, 352)."""
    return _count(binary_codes(grey), pattern_numbers(), tiles)


@njit(nogil=True, cache=True)
def binary_codes(grey: np.ndarray) -> np.ndarray:
    """Bit p says whether the point 30p degrees anticlockwise from the right is at least as bright."""
    codes = np.empty((max(grey.shape[0] - 2, 0), max(grey.shape[1] - 2, 0)), np.uint16)
    for y in range(len(codes)):
        above, row, below, out = grey[y], grey[y + 1], grey[y + 2], codes[y]
        for x in range(len(out)):
            centre = np.int32(row[x + 1])
            east, north = np.int32(row[x + 2] - centre), np.int32(above[x + 1] - centre)
            west, south = np.int32(row[x] - centre), np.int32(below[x + 1] - centre)
            out[x] = (
                _quadrant(east, np.int32(above[x + 2] - centre), north)
                | _quadrant(north, np.int32(above[x] - centre), west) << 3
                | _quadrant(west, np.int32(below[x] - centre), south) << 6
                | _quadrant(south, np.int32(below[x + 2] - centre), east) << 9
            )
    return codes


@njit(nogil=True, cache=True, inline="always")
def _quadrant(first: np.int32, corner: np.int32, last: np.int32) -> np.integer:
    """The bits at 0, 30 and 60 degrees, from three neighbours' differences to the centre."""
    at_30 = np.int32(_NEAR * (first + corner) + _FAR * last)
    at_60 = np.int32(_NEAR * (last + corner) + _FAR * first)
    return (first >= 0) | (at_30 >= 0) << 1 | (at_60 >= 0) << 2


@njit(nogil=True, cache=True)
def _count(codes: np.ndarray, numbers: np.ndarray, tiles: int) -> np.ndarray:
    height, width = codes.shape
    counts = np.zeros((tiles * tiles, PATTERNS), np.int32)
    for row in range(tiles):
        for y in range(row * height // tiles, (row + 1) * height // tiles):
            for column in range(tiles):
                tile = counts[row * tiles + column]
                for code in codes[y, column * width // tiles : (column + 1) * width // tiles]:
                    tile[numbers[code]] += 1
    return counts
