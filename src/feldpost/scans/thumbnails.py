"""Cards as JPEG files."""

import cv2
import numpy as np

from feldpost.scans.card import Card, Pixels

THUMBNAIL_SIDE, PREVIEW_SIDE = 256, 800
QUALITIES = {THUMBNAIL_SIDE: 80, PREVIEW_SIDE: 65}
"""A preview is large enough to read the caption."""


def jpeg(pixels: Pixels, long_side: int | None = None, quality: int = 80) -> bytes:
    """The picture as a JPEG file, reduced if it is longer than `long_side`."""
    height, width = pixels.shape[:2]
    if long_side and (scale := long_side / max(height, width)) < 1:
        size = (max(1, round(width * scale)), max(1, round(height * scale)))
        pixels = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()


def thumbnail(card: Card, side: int = THUMBNAIL_SIDE, made: bytes | None = None) -> bytes:
    """`made` is one that another machine has drawn, to be kept here too."""

    def draw() -> np.ndarray:
        return np.frombuffer(made or jpeg(card.pixels, side, QUALITIES[side]), np.uint8)

    return card.remember(f"thumbnail {side}", draw).tobytes()
