"""Group the copies of one card."""

import cv2
import numpy as np

from feldpost.scans.card import Pixels


def signature(pixels: Pixels) -> np.ndarray:
    return cv2.resize(
        cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (48, 48), interpolation=cv2.INTER_AREA
    ).ravel()


def group_duplicates(signatures: np.ndarray) -> np.ndarray:
    groups: dict[bytes, int] = {}
    return np.array([groups.setdefault(row.tobytes(), len(groups)) for row in signatures], dtype=np.int64)
