"""Faces by the Haar cascade of Viola and Jones. Boxes are rows of x1, y1, x2, y2 in pixels."""

import threading
from collections.abc import Sequence
from importlib.resources import files

import cv2
import numpy as np

_per_thread = threading.local()


def plain_cascade(grey: np.ndarray) -> np.ndarray:
    """The paper's baseline: OpenCV's default cascade at scale 1.3, where over 6 windows agree."""
    return _corners(_cascade("default").detectMultiScale(grey, scaleFactor=1.3, minNeighbors=6))


def candidates(grey: np.ndarray, cascade: str, scale: float, smallest: int) -> np.ndarray:
    """Every detection, with no threshold, strongest first: (n, 5), a box and how many windows agree on it."""
    windows = _cascade(cascade).detectMultiScale(grey, scale, minNeighbors=0, minSize=(smallest, smallest))
    # OpenCV drops groups of one, so each window goes in twice.
    boxes, doubled = cv2.groupRectangles(2 * sorted(np.reshape(windows, (-1, 4)).tolist()), 1, 0.2)
    found = np.column_stack([_corners(boxes), np.ravel(doubled) // 2]).astype(np.int32)
    return found[np.argsort(-found[:, 4], kind="stable")]


def _corners(boxes: Sequence) -> np.ndarray:
    places, sizes = np.hsplit(np.reshape(boxes, (-1, 4)).astype(np.int32), 2)
    return np.hstack([places, places + sizes])


def _cascade(name: str) -> cv2.CascadeClassifier:
    """A cascade keeps the picture that it is working on, so each thread has its own."""
    cascades = vars(_per_thread)
    if name not in cascades:
        # Python reads the file, since OpenCV cannot open every path on Windows.
        text = (files("cv2") / "data" / f"haarcascade_frontalface_{name}.xml").read_text(encoding="utf-8")
        storage = cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
        cascades[name] = cv2.CascadeClassifier()
        cascades[name].read(storage.getFirstTopLevelNode())
    return cascades[name]
