"""Fit four straight sides to a thing's edge pixels."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from feldpost.scans.card import Pixels
from feldpost.scans.edges import Thing, tones

_SLOPES = np.tan(np.radians(sorted(np.linspace(-3, 3, 25), key=abs)))
_STEEPEST_ALONG_RIM = 20
_DUST = 0.06
"""The share of a side beyond which something may lie without being taken for part of the card."""


@dataclass(frozen=True)
class Side:
    start: np.ndarray
    end: np.ndarray
    straightness: float
    """The share of its length along which an edge was seen."""
    on_rim: bool = False
    """The card runs off the scan here."""
    moved: float = 0
    """How far it was moved out from that edge, to take in marks."""

    @cached_property
    def inward(self) -> np.ndarray:
        x, y = self.end - self.start
        return np.array([-y, x]) / np.hypot(x, y)

    @property
    def tilt(self) -> float:
        """Degrees off the nearest axis."""
        return float(np.degrees(np.arcsin(np.abs(self.inward).min())))

    def shifted(self, depth: float) -> "Side":
        return replace(self, start=self.start + depth * self.inward, end=self.end + depth * self.inward)

    def strip(self, pixels: Pixels, first: float, rows: int) -> np.ndarray:
        """The pixels along the side, a row for each step inward from depth `first`."""
        samples = 96
        step = 0.94 * (self.end - self.start) / samples
        origin = (self.start + self.end - samples * step) / 2 + first * self.inward - 0.5
        warp = np.column_stack([step, self.inward, origin])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(pixels, warp, (samples, rows), flags=flags, borderMode=cv2.BORDER_REPLICATE)


@dataclass(frozen=True)
class Layout:
    """One reading of a scan: the four sides of each card, and what else was seen."""

    cards: list[list[Side]]
    marks: np.ndarray
    """Edge pixels of print and dirt outside the cards."""
    solids: list[Thing]
    """The cards in the same order, then the equipment."""

    @property
    def sides(self) -> list[Side]:
        return [side for card in self.cards for side in card]

    @cached_property
    def outlines(self) -> list[np.ndarray]:
        normals = np.array([[side.inward for side in card] for card in self.cards])
        offsets = np.array([[side.inward @ side.start for side in card] for card in self.cards])
        meeting = [[3, 0], [0, 1], [1, 2], [2, 3]]
        return list(np.linalg.solve(normals[:, meeting], offsets[:, meeting, None])[..., 0])


def fit_sides(thing: Thing, marks: np.ndarray, pixels: Pixels) -> list[Side]:
    """Top, right, bottom and left. A side moves out past marks such as a caption, but not past dust."""
    frame = _squared_up(thing)
    sides = [
        _fit_side(Side(start, end, 0), thing.points, marks)
        for start, end in zip(frame, np.roll(frame, -1, axis=0), strict=True)
    ]
    return [
        _along_rim(side, (sides[index - 1], sides[index - 3]), thing.points, pixels) or side
        for index, side in enumerate(sides)
    ]


def refined(side: Side, pixels: Pixels, reach: float, neighbours: np.ndarray) -> Side:
    """The side on the card's very edge, looked for up to `reach` further out but short of any neighbour."""
    if side.on_rim:
        return side
    beyond = neighbours[(neighbours - side.start) @ side.inward < 0]
    gaps = _first_edges(Side(side.end, side.start, 0), beyond)
    return _widened(_snapped(side, pixels), pixels, int(min(reach, gaps.min() / 2)))


def _squared_up(thing: Thing) -> np.ndarray:
    """A rectangle round the thing along its longest straight stretches, which a stray hair does not tilt."""
    polygon = cv2.approxPolyDP(cv2.convexHull(thing.points), 1, closed=True)[:, 0].astype(float)
    stretches = np.diff(polygon, axis=0, append=polygon[:1]).view(complex)[:, 0]
    # Four times the angle is the same for all four sides.
    angles, weights = 4 * np.angle(stretches), np.abs(stretches) ** 2
    agree = np.cos(angles[:, None] - angles) > np.cos(np.radians(8))
    chosen = agree[(agree @ weights).argmax()]
    angle = np.angle(np.sum((weights * np.exp(1j * angles))[chosen])) / 4
    axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    placed = axes @ thing.points.T
    (left, top), (right, bottom) = placed.min(axis=1), placed.max(axis=1)
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]]) @ axes


def _fit_side(frame: Side, points: np.ndarray, marks: np.ndarray) -> Side:
    depths = _first_edges(frame, points)
    along = np.arange(len(depths)) - len(depths) / 2
    slope, depth, straightness = _best_line(along, depths)
    beyond = depth + slope * along - np.minimum(depths, _first_edges(frame, marks))
    moved = _furthest_band(beyond)
    start, end = (
        corner + (depth - moved + slope * along[index]) * frame.inward
        for corner, index in ((frame.start, 0), (frame.end, -1))
    )
    return Side(start, end, straightness, moved=moved)


def _furthest_band(beyond: np.ndarray) -> float:
    """How far out marks line up along the side, as print or a broken edge does and dust does not."""
    outside = np.sort(beyond[beyond > 2.5])
    count = max(8, round(_DUST * len(beyond)))
    lined_up = outside[count:][outside[count:] - outside[:-count] < 4]
    return float(lined_up.max(initial=0))


def _first_edges(frame: Side, points: np.ndarray) -> np.ndarray:
    """For each step along the side, how far in the first edge pixel lies."""
    length = max(1, round(float(np.linalg.norm(frame.end - frame.start))))
    offsets = points - frame.start
    steps = np.floor(offsets @ (frame.end - frame.start) / length).astype(int)
    within = (steps >= 0) & (steps < length)
    depths = np.full(length, np.inf)
    np.minimum.at(depths, steps[within], offsets[within] @ frame.inward)
    return depths


def _best_line(along: np.ndarray, depths: np.ndarray) -> tuple[float, float, float]:
    """Slope, depth at the middle, and the share of the points that it meets (a Hough transform)."""
    seen = np.isfinite(depths)
    if seen.sum() < 8:
        return 0, 0, 0
    x, y = along[seen], depths[seen]
    levels = np.rint(y - _SLOPES[:, None] * x).astype(int)
    lowest, span = levels.min(), np.ptp(levels) + 1
    cells = levels - lowest + span * np.arange(len(_SLOPES))[:, None]
    votes = np.convolve(np.bincount(cells.ravel(), minlength=span * len(_SLOPES)), [2, 3, 2], "same")
    row, level = divmod(votes.argmax(), span)
    near = np.abs(y - _SLOPES[row] * x - level - lowest) <= 2
    if near.sum() < 8:
        return 0, 0, 0
    slope, depth = np.polyfit(x[near], y[near], 1)
    return slope, depth, float(np.mean(np.abs(depths - slope * along - depth) <= 2))


def _along_rim(side: Side, adjoining: tuple[Side, Side], points: np.ndarray, pixels: Pixels) -> Side | None:
    """The side moved to the scan's rim, if the card runs off the scan there."""
    axis = np.abs(side.inward).argmax()
    rim = 0 if side.inward[axis] > 0 else pixels.shape[1 - axis]
    touching = points[np.abs(points[:, axis] - rim) < 1]
    if not len(touching) or side.tilt > _STEEPEST_ALONG_RIM:
        return None
    # A pale border shows no edge at the rim; only the tip of an adjoining side gets there.
    tips = touching[(side.start - touching) @ side.inward > 3]
    runs_on = any(np.any(np.abs((tips - other.start) @ other.inward) < 3) for other in adjoining)
    if side.straightness > 0.5 and not runs_on and len(touching) < 0.5 * np.hypot(*(side.end - side.start)):
        return None
    start, end = side.start.copy(), side.end.copy()
    start[axis] = end[axis] = rim
    return Side(start, end, 1, on_rim=True)


def _snapped(side: Side, pixels: Pixels) -> Side:
    """Edge pixels spread outward, the more so in a shadow: move in to the first strong step."""
    reach = 4 + round(0.006 * max(pixels.shape))
    strip = side.strip(pixels, -1.5, reach + 2).astype(np.float32)
    steps = np.median(np.abs(np.diff(strip, axis=0)).max(axis=2), axis=1)
    if side.moved and steps.max() < 4:  # No edge here, only a caption: leave it some air.
        return side.shifted(-2)
    peak = int(np.argmax(steps >= 0.5 * steps.max()))
    while peak + 1 < len(steps) and steps[peak + 1] > steps[peak]:
        peak += 1
    around = np.arange(max(0, peak - 1), min(len(steps), peak + 2))
    return side.shifted(np.average(around, weights=steps[around] + 1e-6) - 1)


def _widened(side: Side, pixels: Pixels, reach: int) -> Side:
    """Move out to a step too faint to see at any one place, such as a black border's on a black backdrop."""
    strip = cv2.merge(tones(side.strip(pixels, -reach - 1, reach + 3))).astype(np.float32)[::-1]
    steps = np.abs(np.median(strip[2:] - strip[:-2], axis=1)).max(axis=1)
    depths = np.arange(len(steps))
    padded = np.pad(steps, 3, mode="edge")
    sharpness = steps - np.maximum(padded[:-6], padded[6:])
    ringing = np.select([depths < 8, depths < 16], [0.05, 0.015]) * steps[0]
    found = np.flatnonzero(sharpness >= 2.5 + ringing)
    return side.shifted(-found.max(initial=0))
