"""Tell cards from the rulers, labels and colour charts that lie beside them."""

import cv2
import numpy as np

from feldpost.scans.card import Pixels
from feldpost.scans.edges import Thing
from feldpost.scans.outline import box, inside


def could_be_card(thing: Thing, broadest: Thing, pixels: Pixels) -> bool:
    share = thing.breadth / broadest.breadth
    if share < 0.35 or (share < 0.8 and thing.length > 2.6 * thing.breadth):
        return False
    return thing.area > 0.75 * broadest.area or not _is_colour_chart(thing, pixels)


def is_equipment(thing: Thing, broadest: Thing) -> bool:
    """A ruler, a label or a chart's patch is straight-edged, and thicker than a line of print."""
    if thing.breadth < 0.06 * broadest.breadth:
        return False
    along_bounds = np.sum(~inside(thing.bounds, thing.points, -2))
    # A ruler's ticks break up one of its long edges.
    needed = 0.5 if thing.length > 4 * thing.breadth else 0.75
    return bool(along_bounds > needed * 2 * (thing.length + thing.breadth))


def _is_colour_chart(thing: Thing, pixels: Pixels) -> bool:
    """Flat patches in hues from all round the colour wheel."""
    warp = cv2.getAffineTransform(thing.bounds[:3].astype(np.float32), box(96, 96)[:3].astype(np.float32))
    sample = cv2.warpAffine(pixels, warp, (96, 96))
    flat = cv2.morphologyEx(sample, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)).max(axis=2) < 10
    hue, saturation, value = cv2.split(cv2.cvtColor(sample, cv2.COLOR_RGB2HSV))
    shares = np.bincount(hue[flat & (saturation > 100) & (value > 70)] // 15) / flat.size
    return bool(flat.mean() > 0.35 and np.sum(shares > 0.01) >= 5)
