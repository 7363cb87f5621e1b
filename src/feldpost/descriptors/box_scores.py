"""Found boxes against true ones. Boxes are rows of x1, y1, x2, y2."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np


class BoxScores(NamedTuple):
    precision: float
    recall: float
    f1: float


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union of each pair: (len(first), len(second))."""
    these, those = np.reshape(first, (-1, 1, 4)), np.reshape(second, (1, -1, 4))
    sides = np.minimum(these[..., 2:], those[..., 2:]) - np.maximum(these[..., :2], those[..., :2])
    shared = sides.clip(0).prod(axis=2)
    areas = [(boxes[..., 2:] - boxes[..., :2]).prod(axis=2) for boxes in (these, those)]
    return shared / (areas[0] + areas[1] - shared)


def score_boxes(found: Iterable[np.ndarray], true: Iterable[np.ndarray], overlap: float = 0.3) -> BoxScores:
    """Scores over all pictures, given each one's boxes. A second box on the same face counts as false."""
    hits = found_count = true_count = 0
    for found_here, true_here in zip(found, true, strict=True):
        hits += _matches(overlaps(found_here, true_here), overlap)
        found_count += len(found_here)
        true_count += len(true_here)
    return BoxScores(
        hits / max(found_count, 1), hits / max(true_count, 1), 2 * hits / max(found_count + true_count, 1)
    )


def _matches(shares: np.ndarray, least: float) -> int:
    """Pair boxes off, the closest first."""
    count = 0
    while shares.size and shares.max() >= least:
        row, column = np.unravel_index(shares.argmax(), shares.shape)
        shares[row] = shares[:, column] = -1
        count += 1
    return count
