"""Find the cards on a scan without being told the backdrop."""

import cv2
import numpy as np

from feldpost.scans.card import Pixels
from feldpost.scans.outline import box, clockwise, in_reading_order, resized

_WORKING_SIDE = 400


def find_cards(pixels: Pixels) -> list[np.ndarray]:
    """The outline of each card in reading order; the whole picture if it is already cropped, or in doubt."""
    height, width = pixels.shape[:2]
    whole = [box(width, height)]
    scale = min(1, _WORKING_SIDE / max(height, width))
    if min(height, width) * scale < 48:
        return whole
    small = resized(pixels, round(width * scale), round(height * scale))
    rim = np.concatenate([small[1], small[-2], small[:, 1], small[:, -2]])
    colour = np.median(rim, axis=0)
    if np.mean(np.abs(rim - colour).max(axis=1) < 20) < 0.85:
        return whole
    foreground = 255 - cv2.inRange(small, colour - 20, colour + 20)
    foreground = cv2.morphologyEx(foreground, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))
    outlines = []
    for contour in cv2.findContours(foreground, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        centre, (across, down), angle = cv2.minAreaRect(contour)
        if across * down < 0.002 * foreground.size:
            continue
        if across * down < 0.04 * foreground.size or cv2.contourArea(contour) < 0.93 * across * down:
            return whole
        outlines.append(clockwise(cv2.boxPoints((centre, (across, down), angle))) / scale)
    return in_reading_order([np.clip(outline, 0, (width, height)) for outline in outlines]) or whole
