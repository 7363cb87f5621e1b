"""Tell a backdrop from the border of a cropped card: both are a plain frame round a rectangle."""

import cv2
import numpy as np

from feldpost.scans.card import Pixels
from feldpost.scans.outline import side_lengths
from feldpost.scans.sides import Layout, Side

_LUMA = np.array([0.299, 0.587, 0.114])
_DARKEST_PAPER = 170
_TILTED_DEGREES = 1
# Shares of the scan's long side.
_WIDEST_BORDER, _WIDEST_MAT, _THINNEST_BORDER = 0.06, 0.1, 0.015
_STAMP_AREA = 0.08
"""On paper, a rectangle under this share of the scan may be the stamp of an address side."""


def is_backdrop(pixels: Pixels, layout: Layout) -> bool:
    """Whether what surrounds the layout's rectangles may be cut away."""
    sides = [side for side in layout.sides if not side.on_rim]
    around = np.concatenate([side.strip(pixels, -6, 3).reshape(-1, 3) for side in sides])
    colour = np.median(around, axis=0)
    if _is_never_paper(colour):
        # Lettered bands on just two sides are part of a design.
        is_banded = len(sides) == 2 and any(side.moved for side in sides)
        return not (is_banded and _has_print(pixels, layout.marks, colour))
    if sum(np.prod(side_lengths(outline)) for outline in layout.outlines) < _STAMP_AREA * pixels[..., 0].size:
        return False
    tilt = max(np.median([side.tilt for side in card]) for card in layout.cards)
    if len(sides) > 2 and tilt > _TILTED_DEGREES:
        return True
    if _is_white(colour):
        return _is_lid(pixels, layout, colour)
    widest = _WIDEST_MAT if colour @ _LUMA > _DARKEST_PAPER else _WIDEST_BORDER
    return _margins(pixels, layout).min() > widest and not _has_print(pixels, layout.marks, colour)


def _is_lid(pixels: Pixels, layout: Layout, white: np.ndarray) -> bool:
    """The hard case: level rectangles on white."""
    margins = _margins(pixels, layout)
    if _has_print(pixels, layout.marks, white):
        return False
    sliver = margins.max() < _THINNEST_BORDER
    roomy = np.sort(margins, axis=None)[-2] > _WIDEST_BORDER
    lopsided = np.ptp(margins, axis=0).min() > _THINNEST_BORDER
    return bool(sliver or roomy or lopsided) or all(
        _shows_paper(pixels, card, white) for card in layout.cards
    )


def _is_never_paper(colour: np.ndarray) -> bool:
    """Black, grey or red."""
    red, green, blue = colour
    is_grey = np.ptp(colour) < 0.15 * colour.max() and red - blue < 12 and colour @ _LUMA < _DARKEST_PAPER
    return bool(colour.max() < 80 or is_grey or red > 2 * max(green, blue))


def _is_white(colour: np.ndarray) -> bool:
    """A lid is neutral or bluish, where old paper has yellowed."""
    return bool(colour[0] - colour[2] <= 4 and np.ptp(colour) < 25)


def _margins(pixels: Pixels, layout: Layout) -> np.ndarray:
    """[[left, top], [right, bottom]]"""
    corners, size = np.concatenate(layout.outlines), np.array(pixels.shape[1::-1])
    return np.array([corners.min(axis=0), size - corners.max(axis=0)]) / size.max()


def _has_print(pixels: Pixels, marks: np.ndarray, colour: np.ndarray) -> bool:
    """Whether the marks outside the rectangles hold about a word's worth of ink."""
    x, y = marks.astype(int).T
    nearby = cv2.blur(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (5, 5))[y, x]
    return bool(np.sum(np.abs(nearby - colour @ _LUMA) > 10) > 40)


def _shows_paper(pixels: Pixels, card: list[Side], lid: np.ndarray) -> bool:
    """Whether the rectangle's rim is other paper than its surround: yellowed, or a plain, pale border."""
    rim = np.concatenate([side.strip(pixels, 2.5, 2).mean(axis=0) for side in card])
    pale = rim @ _LUMA > 0.7 * lid @ _LUMA
    yellowed = rim[:, 0] - rim[:, 2] > lid[0] - lid[2] + 6
    if np.mean(yellowed if lid[2] > lid[0] else yellowed & pale) > 0.55:
        return True
    paper = np.median(rim, axis=0)
    plain = np.abs(rim - paper).max(axis=1) < 12
    return bool(np.mean(plain & pale) > 0.75 and np.abs(paper - lid).max() > 6)
