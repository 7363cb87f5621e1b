"""Faces, found by a Haar cascade that adapts itself to the collection without any labels."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

import cv2
import numpy as np
from annotated_types import Ge, Le

from feldpost.descriptors.face_windows import candidates
from feldpost.descriptors.spatial_envelope import GRID, spatial_envelope
from feldpost.features.base import Feature
from feldpost.features.fitting import remember_fit
from feldpost.scans.card import Card
from feldpost.storage.fingerprints import code_version, fingerprint
from feldpost.workers import map_in_order

_ORIENTATIONS = (8, 8, 4)
_PATCH = 32
_LOOKS = sum(_ORIENTATIONS) * GRID * GRID


class Faces(Feature):
    """The number of faces, then the mean and the deviation of their x, y and size as shares of the card."""

    cost = 100.0

    def __init__(
        self,
        strongest: Annotated[int, Ge(2)] = 30,
        cascade: Literal["default", "alt", "alt2"] = "alt2",
        scale: Annotated[float, Ge(1.02), Le(2)] = 1.2,
        smallest: Annotated[int, Ge(20)] = 20,
        fallback_threshold: Annotated[int, Ge(0)] = 3,
    ) -> None:
        self.strongest = strongest
        self.cascade = cascade
        self.scale = scale
        self.smallest = smallest
        self.fallback_threshold = fallback_threshold

    def fit(self, cards: Sequence[Card], y: Any = None) -> Self:
        self.verifier_ = remember_fit(self, cards, lambda: self._learn_verifier(cards))
        return self

    def detect(self, card: Card) -> np.ndarray:
        """The card's faces, strongest first: (n, 4) boxes of x1, y1, x2, y2."""
        found = self._candidates(card)
        if self.verifier_.size:
            kept = found[:, 5:] @ self.verifier_[:-1] + self.verifier_[-1] > 0
        else:
            kept = found[:, 4] > self.fallback_threshold
        return found[kept, :4].astype(int)

    def describe(self, card: Card) -> np.ndarray:
        left, top, right, bottom = self.detect(card).T
        if not len(left):
            return np.zeros(7)
        height, width = card.pixels.shape[:2]
        places = np.array(
            [(left + right) / 2 / width, (top + bottom) / 2 / height, (right - left) / max(height, width)]
        )
        return np.concatenate([[len(left)], places.mean(axis=1), places.std(axis=1)])

    def _learn_verifier(self, cards: Sequence[Card]) -> np.ndarray:
        from sklearn.svm import SVC

        found = np.concatenate(list(map_in_order(self._candidates, cards, "Finding faces")))
        k = self.strongest
        if len(found) < 4 * k:
            return np.empty(0)
        looks = found[np.argsort(-found[:, 4], kind="stable"), 5:]
        svm = SVC(kernel="linear", C=10, class_weight="balanced").fit(
            np.vstack([looks[:k], looks[-3 * k :]]), np.arange(4 * k) < k
        )
        return np.append(svm.coef_, svm.intercept_)

    def _candidates(self, card: Card) -> np.ndarray:
        step = fingerprint("candidates", self.cascade, self.scale, self.smallest, code_version(__name__))
        return card.remember(step, lambda: self._search(card))

    def _search(self, card: Card) -> np.ndarray:
        grey = cv2.cvtColor(card.pixels, cv2.COLOR_RGB2GRAY)
        found = candidates(grey, self.cascade, self.scale, self.smallest)
        looks = np.reshape(
            [_looks(grey[top:bottom, left:right]) for left, top, right, bottom, _ in found], (-1, _LOOKS)
        )
        return np.hstack([found, looks]).astype(np.float32)


def _looks(region: np.ndarray) -> np.ndarray:
    patch = cv2.resize(region, (_PATCH, _PATCH), interpolation=cv2.INTER_AREA)
    looks = spatial_envelope(patch[..., None], _ORIENTATIONS).ravel()
    return looks / (np.linalg.norm(looks) + 1e-9)
