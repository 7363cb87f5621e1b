"""Lay cards on a backdrop as a scanner or a camera would see them, knowing where their corners are."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from feldpost.demo.pen import mottle
from feldpost.scans.card import Pixels
from feldpost.scans.outline import box, resized

# Colour, how much the light falls off across the scan, and grain.
BACKDROPS = {
    "red": ((172, 34, 38), 0.08, 2.5),
    "black": ((15, 15, 17), 0.08, 1.5),
    "white": ((250, 250, 250), 0.02, 1.0),
    "grey": ((134, 135, 138), 0.08, 2.0),
    "unevenly lit": ((150, 164, 172), 0.4, 3.0),
}


def lay_on_backdrop(
    cards: Sequence[Pixels],
    backdrop: str,
    seed: int,
    *,
    long_side: int = 1000,
    skew: float = 8,
    margin: tuple[float, float] = (0.02, 0.1),
    rounding: float = 0,
) -> tuple[Pixels, list[np.ndarray]]:
    """The scan, and each card's outline. The cards lie in rows, each skewed by up to `skew` degrees.

    `margin` bounds the room on each side of a card and `rounding` is the radius of its corners, both as
    shares of its long side.
    """
    rng = np.random.default_rng(seed)
    outlines, extent = _arrange(cards, rng, skew, margin)
    scale = long_side / extent.max()
    outlines = [outline * scale for outline in outlines]
    scan = _empty_scan(backdrop, round(extent[1] * scale), round(extent[0] * scale), rng)
    # A card's edge throws a shadow away from the lamp, and hardly any under a scanner's lid.
    shadow = rng.uniform(0, 0.35), rng.uniform(-3, 3, 2) * long_side / 1000
    for card, outline in zip(cards, outlines, strict=True):
        scan = _lay(scan, card, outline, rounding, shadow)
    return scan, outlines


def _arrange(
    cards: Sequence[Pixels], rng: np.random.Generator, skew: float, margin: tuple[float, float]
) -> tuple[list[np.ndarray], np.ndarray]:
    """Outlines, and the width and height of the whole, with a card's long side as the unit."""
    columns = math.ceil(math.sqrt(len(cards)))
    outlines, extent, start = [], np.zeros(2), np.zeros(2)
    for index, card in enumerate(cards):
        if index % columns == 0:
            start = np.array([0, extent[1]])
        angle = np.radians(rng.uniform(-skew, skew))
        rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        outline = box(card.shape[1], card.shape[0]) / max(card.shape[:2]) @ rotation
        outline += start + rng.uniform(*margin, 2) - outline.min(axis=0)
        end = outline.max(axis=0) + rng.uniform(*margin, 2)
        outlines.append(outline)
        extent, start = np.maximum(extent, end), np.array([end[0], start[1]])
    return outlines, extent


def _empty_scan(backdrop: str, height: int, width: int, rng: np.random.Generator) -> Pixels:
    colour, fall_off, grain = BACKDROPS[backdrop]
    y, x = np.mgrid[0:1:32j, 0:1:32j]
    from_lamp = (x - rng.random()) ** 2 + (y - rng.random()) ** 2
    lit = (1 - fall_off * from_lamp / from_lamp.max())[..., None] * colour
    scan = cv2.resize(lit.astype(np.uint8), (width, height), interpolation=cv2.INTER_LINEAR)
    noise = (grain * mottle(rng, (height, width), (height // 2, width // 2))).round().astype(np.int16)
    return np.asarray(cv2.add(scan, cv2.merge([noise] * 3), dtype=cv2.CV_8U), np.uint8)


def _lay(
    scan: Pixels, card: Pixels, outline: np.ndarray, rounding: float, shadow: tuple[float, np.ndarray]
) -> Pixels:
    width, height = (round(float(np.linalg.norm(outline[end] - outline[0]))) for end in (1, 3))
    warp = cv2.getAffineTransform(
        (box(width, height)[:3] - 0.5).astype(np.float32), (outline[:3] - 0.5).astype(np.float32)
    )
    size, (darkness, offset) = scan.shape[1::-1], shadow
    silhouette = _silhouette(width, height, round(rounding * max(width, height)))
    cover = cv2.warpAffine(silhouette, warp, size)
    shade = cv2.blur(cv2.warpAffine(silhouette, warp + np.outer(offset, (0, 0, 1)), size), (5, 5))
    laid = cv2.warpAffine(resized(card, width, height), warp, size, borderMode=cv2.BORDER_REPLICATE)
    shaded = cv2.multiply(
        scan, cv2.merge([255 - cv2.convertScaleAbs(shade, alpha=255 * darkness)] * 3), scale=1 / 255
    )
    return np.asarray(cv2.blendLinear(laid, shaded, cover, 1 - cover), np.uint8)


def _silhouette(width: int, height: int, radius: int) -> np.ndarray:
    inward = [np.minimum(np.arange(n), np.arange(n)[::-1]).astype(np.float32) for n in (width, height)]
    x, y = (np.maximum(radius - distance, 0) for distance in inward)
    return np.clip(radius + 1 - np.sqrt(x**2 + y[:, None] ** 2), 0, 1)
