"""The geometry of outlines: (4, 2) corners as x, y along pixel edges, clockwise from the top left."""

import cv2
import numpy as np

from feldpost.scans.card import Pixels


def box(width: float, height: float) -> np.ndarray:
    return np.array([[0, 0], [width, 0], [width, height], [0, height]], float)


def side_lengths(outline: np.ndarray) -> tuple[float, float]:
    """Width and height."""
    top, right, bottom, left = np.hypot(*(np.roll(outline, -1, axis=0) - outline).T)
    return float(top + bottom) / 2, float(left + right) / 2


def clockwise(corners: np.ndarray) -> np.ndarray:
    """The corners of a rectangle, in any order, as an outline whose first side is its most level one."""
    offsets = corners - corners.mean(axis=0)
    ring = corners[np.argsort(np.arctan2(offsets[:, 1], offsets[:, 0]))]
    sides = np.roll(ring, -1, axis=0) - ring
    return np.roll(ring, -np.abs(np.arctan2(sides[:, 1], sides[:, 0])).argmin(), axis=0).astype(float)


def in_reading_order(outlines: list[np.ndarray]) -> list[np.ndarray]:
    """Row by row. A card belongs to a row when its middle is above the foot of the row's highest card."""
    rows: list[list[np.ndarray]] = []
    for outline in sorted(outlines, key=lambda outline: outline[:, 1].min()):
        if rows and outline[:, 1].mean() < rows[-1][0][2:, 1].mean():
            rows[-1].append(outline)
        else:
            rows.append([outline])
    return [outline for row in rows for outline in sorted(row, key=lambda outline: outline[:, 0].mean())]


def resized(pixels: Pixels, width: int, height: int) -> Pixels:
    """Scale up or down without aliasing."""
    scale = min(width / pixels.shape[1], height / pixels.shape[0])
    # Down to 0.7, interpolating still weighs in every pixel, at a fraction of the cost of averaging areas.
    method = cv2.INTER_AREA if scale < 0.7 else cv2.INTER_LINEAR if scale < 0.8 else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=method), np.uint8)


def inside(rectangle: np.ndarray, points: np.ndarray, slack: float = 0) -> np.ndarray:
    """Which points lie in a rectangle that has been widened by `slack` on every side."""
    within = np.ones(len(points), bool)
    for end in (1, 3):
        side = rectangle[end] - rectangle[0]
        length = max(float(np.hypot(*side)), 1e-6)
        along = (points - rectangle[0]) @ side / length
        within &= (along >= -slack) & (along <= length + slack)
    return within
