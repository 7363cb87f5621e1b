"""From the cascade's windows to one box a face. Boxes are rows of x1, y1, x2, y2 in pixels."""

import cv2
import numpy as np

from feldpost.descriptors.haar_cascade import face_windows, load_cascade

_TOLERANCE = 0.2  # windows agree if their edges lie within this share of their size


def plain_cascade(grey: np.ndarray) -> np.ndarray:
    """The paper's baseline: OpenCV's default cascade at scale 1.3, where over 6 windows agree."""
    boxes, _ = cv2.groupRectangles(face_windows(grey, load_cascade("default"), 1.3).tolist(), 6, _TOLERANCE)
    return _corners(np.array(boxes), grey)


def face_candidates(grey: np.ndarray, cascade: str, scale: float) -> tuple[np.ndarray, np.ndarray]:
    """Every detection, strongest first: (n, 4) boxes and how many windows agree on each."""
    windows = face_windows(grey, load_cascade(cascade), scale).tolist()
    # OpenCV drops groups of one, so each window goes in twice.
    boxes, doubled = cv2.groupRectangles(2 * windows, 1, _TOLERANCE)
    votes = np.ravel(doubled).astype(int) // 2
    order = np.argsort(-votes, kind="stable")
    return _corners(np.array(boxes), grey)[order], votes[order]


def _corners(boxes: np.ndarray, grey: np.ndarray) -> np.ndarray:
    places, sizes = np.hsplit(boxes.reshape(-1, 4).astype(int), 2)
    return np.hstack([places, np.minimum(places + sizes, grey.shape[::-1])])
