"""Where a scan is not smooth, gathered into separate things.

A backdrop may have any colour and any lighting, but it has no edges. So nothing here models its colour.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce

import cv2
import numpy as np

from feldpost.scans.card import Pixels
from feldpost.scans.outline import clockwise, inside, side_lengths

# Steps between neighbouring pixels, in grey levels.
_EDGE_LEVELS = (4, 10, 24)
_ROUGHEST_BACKDROP = 40
# Lengths of contours, in pixels.
_SPECK, _MARK = 10, 50
_MOST_PIECES, _MOST_THINGS = 600, 150


@dataclass(frozen=True)
class Thing:
    """Something that lies on the backdrop, with all that is printed on it."""

    points: np.ndarray
    """x, y of the outermost edge pixels."""
    bounds: np.ndarray
    """The smallest rectangle round them, as an outline."""

    @classmethod
    def of(cls, points: np.ndarray) -> "Thing":
        return cls(points, clockwise(cv2.boxPoints(cv2.minAreaRect(points))))

    @cached_property
    def length(self) -> float:
        return max(side_lengths(self.bounds))

    @cached_property
    def breadth(self) -> float:
        return min(side_lengths(self.bounds))

    @cached_property
    def area(self) -> float:
        return self.length * self.breadth


def edge_masks(pixels: Pixels) -> Iterator[np.ndarray]:
    """Edges from the faintest that stand out of the backdrop's grain to those that outshine its dust.

    Only masks that leave two of the scan's four rims clear are given: with fewer there is no backdrop.
    """
    steps = _steps(pixels)
    rims = [steps[0], steps[-1], steps[:, 0], steps[:, -1]]
    calmest = np.sort(np.concatenate([steps[1], steps[-2], steps[:, 1], steps[:, -2]]))
    faintest = 1.5 + 4 * calmest[: len(calmest) // 2].mean()
    for threshold in sorted({max(faintest, level) for level in _EDGE_LEVELS}):
        if threshold < _ROUGHEST_BACKDROP and sum(np.mean(rim > threshold) < 0.1 for rim in rims) >= 2:
            yield cv2.threshold(steps, threshold, 255, cv2.THRESH_BINARY)[1]


def tones(pixels: Pixels) -> list[np.ndarray]:
    """Brightness and two colour differences. Colour counts for less, since JPEG smears it far."""
    brightness, *colours = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb))
    return [brightness, *(cv2.convertScaleAbs(colour, alpha=0.7) for colour in colours)]


def _steps(pixels: Pixels) -> np.ndarray:
    slopes = (
        cv2.Sobel(plane, cv2.CV_16S, dx, 1 - dx, borderType=cv2.BORDER_REPLICATE)
        for plane in tones(pixels)
        for dx in (0, 1)
    )
    steps = reduce(cv2.max, (cv2.convertScaleAbs(slope, alpha=0.25) for slope in slopes))
    # JPEG rings beside a strong edge.
    strongest = cv2.dilate(steps, np.ones((7, 7), np.uint8))
    return cv2.subtract(steps, cv2.addWeighted(strongest, 0.07, strongest, 0, -2))


def gather(mask: np.ndarray) -> tuple[list[Thing], np.ndarray]:
    """The things in an edge mask, largest first, and the points of the small marks between them."""
    found = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    contours = [contour for contour in found if len(contour) > _SPECK]
    contours.sort(key=lambda contour: -math.prod(cv2.boundingRect(contour)[2:]))
    if not 0 < len(contours) < _MOST_PIECES:
        return [], np.empty((0, 2), np.float32)
    points = np.concatenate(contours)[:, 0].astype(np.float32) + 0.5
    lengths = np.array([len(contour) for contour in contours])
    owner = np.repeat(np.arange(len(contours)), lengths)
    free = np.ones(len(contours), bool)
    things = []
    for seed in np.flatnonzero(lengths > _MARK)[:_MOST_THINGS]:
        # Where a card's edge is faint its outline falls apart, so a piece takes in all that it overlaps.
        members = np.zeros_like(free)
        joining = np.array([seed] if free[seed] else [])
        while len(joining):
            members[joining], free[joining] = True, False
            thing = Thing.of(points[members[owner]])
            others = free[owner]
            joining = np.unique(owner[others][inside(thing.bounds, points[others])])
        if members.any():
            things.append(thing)
    return sorted(things, key=lambda thing: -thing.area), points[free[owner]]
