"""A page in 16 x 16 grey values: the same in any file format and size, and another for any other scan."""

import cv2
import numpy as np

from feldpost.scans.card import Pixels

SIDE = 16
_STEP = 6


def miniature(page: Pixels) -> bytes:
    """Decision logs hold these, so the definition can never change."""
    grey = cv2.cvtColor(page, cv2.COLOR_RGB2GRAY)
    large = cv2.resize(grey, (_STEP * SIDE,) * 2, interpolation=cv2.INTER_AREA).astype(np.float32)
    # The blur keeps a card's hard edge from showing which pixel it fell on.
    smooth = cv2.GaussianBlur(large, (0, 0), 0.35 * _STEP)
    return np.rint(cv2.resize(smooth, (SIDE, SIDE), interpolation=cv2.INTER_AREA)).astype(np.uint8).tobytes()


def as_squares(miniatures: list[bytes]) -> np.ndarray:
    """(n, SIDE, SIDE)."""
    return np.frombuffer(b"".join(miniatures), np.uint8).reshape(-1, SIDE, SIDE).astype(np.float32)


def standardised(squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With mean 0 and contrast 1, since dropping a colour profile shifts both; and each one's contrast."""
    contrast = squares.std(axis=(-2, -1), keepdims=True) + 1
    return (squares - squares.mean(axis=(-2, -1), keepdims=True)) / contrast, contrast[..., 0, 0]


def differences(square: np.ndarray, others: np.ndarray) -> np.ndarray:
    """In grey levels, at the point where each of `others` differs most."""
    (own, own_contrast), (theirs, contrasts) = standardised(square), standardised(others)
    return np.abs(theirs - own).max(axis=(-2, -1)) * (own_contrast + contrasts) / 2
