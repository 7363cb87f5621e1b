"""The Haar cascade of Viola and Jones, with OpenCV's trained stages and its way of placing windows.

OpenCV takes one window at a time through the stages. Here a band of windows goes through each stump
together, which vectorises while many of them are left.
"""

from functools import cache
from importlib.resources import files
from typing import NamedTuple
from xml.etree import ElementTree

import cv2
import numpy as np
from numba import njit

_LEAST_DEVIATION = 10  # in grey levels; a flatter window is no face
_BAND = 2048  # windows
_CROWDED = 8  # while over one window in so many is left, scoring all is faster than picking those out


class Cascade(NamedTuple):
    """Stumps on two or three weighted rectangles, grouped into stages."""

    side: int
    rectangles: np.ndarray
    """(stumps, 3, 4): x, y, width, height."""
    stumps: np.ndarray
    """(stumps, 6): the rectangles' weights, the threshold, and the votes below and above it."""
    stage_ends: np.ndarray
    stage_thresholds: np.ndarray


@cache
def load_cascade(name: str) -> Cascade:
    """OpenCV's frontal face cascade `default` or `alt`; its others are not made of stumps in a row."""
    root = ElementTree.fromstring(
        (files("cv2") / "data" / f"haarcascade_frontalface_{name}.xml").read_bytes()
    )

    def numbers(path: str) -> np.ndarray:
        return np.array([str(node.text).split() for node in root.iterfind(path)], float)

    sizes = [len(feature) for feature in root.iterfind(".//rects")]
    features = np.zeros((len(sizes), 3, 5))
    features[np.arange(3) < np.c_[sizes]] = numbers(".//rects/_")
    _, _, used, thresholds = numbers(".//internalNodes").T
    features = features[used.astype(int)]
    return Cascade(
        int(numbers("cascade/width").item()),
        features[..., :4].astype(np.int64),
        np.column_stack([features[..., 4], thresholds, numbers(".//leafValues")]).astype(np.float32),
        numbers(".//stages/_/maxWeakCount").cumsum().astype(np.int64),
        (numbers(".//stageThreshold").ravel() - 1e-5).astype(np.float32),
    )


def face_windows(grey: np.ndarray, cascade: Cascade, scale: float) -> np.ndarray:
    """The windows that pass all stages, their size growing by `scale`: (n, 4) x, y, width, height."""
    windows = [np.empty((0, 4))]
    factor = 1.0
    while round(cascade.side * factor) <= min(grey.shape):
        shrink = np.float32(factor)
        height, width = np.rint(np.array(grey.shape, np.float32) / shrink).astype(int)
        level = cv2.resize(grey, (width, height), interpolation=cv2.INTER_LINEAR_EXACT)
        places = _search_level(level, cascade, step=2 if factor < 2 else 1).astype(np.float32)
        windows.append(np.rint(np.hstack([places, np.full_like(places, cascade.side)]) * shrink))
        factor *= scale
    return np.concatenate(windows).astype(int)


def _search_level(level: np.ndarray, cascade: Cascade, step: int) -> np.ndarray:
    """The x, y of the passing windows among those `step` pixels apart."""
    # The sums may wrap round in 32 bits; their differences over a window are right all the same.
    sums, squares = (
        _by_phase(integral, step) for integral in cv2.integral2(level, sdepth=cv2.CV_32S, sqdepth=cv2.CV_32S)
    )
    rows, columns = ((length - cascade.side) // step + 1 for length in level.shape)
    stride, inner = sums.shape[-1], cascade.side - 2
    inner_corners = _corner_offsets(np.array([[1, 1, inner, inner]]), sums.shape, cascade.side)[0]
    scales = _contrast_scales(sums.ravel(), squares.ravel(), inner_corners, inner**2, rows, columns, stride)
    corners = _corner_offsets(cascade.rectangles.reshape(-1, 4), sums.shape, cascade.side).reshape(-1, 12)
    passed = _passing(
        sums.ravel(), scales, corners, cascade.stumps, cascade.stage_ends, cascade.stage_thresholds
    )
    return step * np.column_stack(np.divmod(np.flatnonzero(passed), stride)[::-1])


def _by_phase(integral: np.ndarray, step: int) -> np.ndarray:
    """Regroup as [y % step, x % step, y // step, x // step], so that neighbouring windows read neighbours.

    A band also scores the places past the end of each row; a spare row keeps the last of them in bounds.
    """
    height, width = integral.shape
    phases = np.zeros((step, step, height // step + 2, width // step + 1), np.int32)
    for y, x in np.ndindex(step, step):
        phase = integral[y::step, x::step]
        phases[y, x, : len(phase), : phase.shape[1]] = phase
    return phases


@njit(nogil=True, cache=True)
def _corner_offsets(rectangles: np.ndarray, shape: tuple[int, ...], side: int) -> np.ndarray:
    """Where the corners of (n, 4) rectangles lie in the regrouped sums, from their window's place."""
    step, _, height, width = shape
    pixels = np.arange(side + 1)
    by_y = (pixels % step * step * height + pixels // step) * width
    by_x = pixels % step * height * width + pixels // step
    offsets = np.empty((len(rectangles), 4), np.uint64)
    for n in range(len(rectangles)):
        for corner in range(4):
            x = rectangles[n, 0] + corner % 2 * rectangles[n, 2]
            y = rectangles[n, 1] + corner // 2 * rectangles[n, 3]
            offsets[n, corner] = by_y[y] + by_x[x]
    return offsets


@njit(nogil=True, cache=True, inline="always")
def _box_sum(sums: np.ndarray, place: np.uint64, corners: tuple) -> np.int32:
    return np.int32(
        sums[place + corners[0]]
        - sums[place + corners[1]]
        - sums[place + corners[2]]
        + sums[place + corners[3]]
    )


@njit(nogil=True, cache=True, inline="always")
def _four(offsets: np.ndarray, first: int) -> tuple:
    return offsets[first], offsets[first + 1], offsets[first + 2], offsets[first + 3]


@njit(nogil=True, cache=True, error_model="numpy")
def _contrast_scales(
    sums: np.ndarray,
    squares: np.ndarray,
    offsets: np.ndarray,
    area: int,
    rows: int,
    columns: int,
    stride: int,
) -> np.ndarray:
    """1 / (area * deviation) of each window; 0 for flat windows and for places that hold none."""
    scales = np.zeros(rows * stride, np.float32)
    corners = _four(offsets, 0)
    for row in range(rows):
        for column in range(columns):
            place = np.uint64(row * stride + column)
            spread = np.sqrt(
                area * float(_box_sum(squares, place, corners)) - float(_box_sum(sums, place, corners)) ** 2
            )
            scales[place] = 1 / spread if spread > _LEAST_DEVIATION * area else 0
    return scales


@njit(nogil=True, cache=True)
def _passing(
    sums: np.ndarray,
    scales: np.ndarray,
    corners: np.ndarray,
    stumps: np.ndarray,
    stage_ends: np.ndarray,
    stage_thresholds: np.ndarray,
) -> np.ndarray:
    passed = np.zeros(len(scales), np.bool_)
    left, votes = np.empty(_BAND, np.uint64), np.empty(_BAND, np.float32)
    skip = False
    for start in range(0, len(scales), _BAND):
        band_sums, band_scales = sums[start:], scales[start : start + _BAND]
        size = len(band_scales)
        _vote(band_sums, band_scales, None, corners, stumps, 0, stage_ends[0], votes[:size])
        count = 0
        for place in range(size):
            # A window that fails the first stage rules out its right-hand neighbour too.
            tried, good = (band_scales[place] > 0) & ~skip, votes[place] >= stage_thresholds[0]
            left[count] = place
            count += tried & good
            skip = tried & ~good
        for stage in range(1, len(stage_ends)):
            if not count:
                break
            first, last = stage_ends[stage - 1], stage_ends[stage]
            crowded = count * _CROWDED > size
            if crowded:
                _vote(band_sums, band_scales, None, corners, stumps, first, last, votes[:size])
            else:
                _vote(band_sums, band_scales, left, corners, stumps, first, last, votes[:count])
            before, count = count, 0
            for n in range(before):
                left[count] = left[n]
                count += votes[left[n] if crowded else np.uint64(n)] >= stage_thresholds[stage]
        for n in range(count):
            passed[start + np.int64(left[n])] = True
    return passed


@njit(nogil=True, cache=True)
def _vote(
    sums: np.ndarray,
    scales: np.ndarray,
    places: np.ndarray | None,
    corners: np.ndarray,
    stumps: np.ndarray,
    first: int,
    last: int,
    votes: np.ndarray,
) -> None:
    """Add up the votes of stumps `first` to `last` for the windows at `places`, or for all in a row."""
    votes[:] = 0
    for stump in range(first, last):
        one, two, three = _four(corners[stump], 0), _four(corners[stump], 4), _four(corners[stump], 8)
        weights = stumps[stump, 0], stumps[stump, 1], stumps[stump, 2]
        threshold, below, above = stumps[stump, 3], stumps[stump, 4], stumps[stump, 5]
        for n in range(len(votes)):
            place = np.uint64(n) if places is None else places[n]
            value = weights[0] * np.float32(_box_sum(sums, place, one))
            value += weights[1] * np.float32(_box_sum(sums, place, two))
            if weights[2]:
                value += weights[2] * np.float32(_box_sum(sums, place, three))
            votes[n] += below if value * scales[place] < threshold else above
