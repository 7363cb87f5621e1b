"""Faces, found by a Haar cascade that adapts itself to the collection without any labels."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

import cv2
import numpy as np
from annotated_types import Ge, Le

from feldpost.descriptors.face_boxes import face_candidates
from feldpost.descriptors.rbf_svm import RbfSvm, fit_svm, svm_scores
from feldpost.descriptors.spatial_envelope import GRID, spatial_envelope
from feldpost.features.base import Feature
from feldpost.scans.card import Card
from feldpost.storage.fingerprints import fingerprint
from feldpost.workers import map_in_order

_ORIENTATIONS = (8, 8, 4)
# No larger than the smallest face, or the verifier would learn that faces are the sharp patches.
_PATCH = 20
_PENALTY = 10
_LOOKS_LENGTH = sum(_ORIENTATIONS) * GRID * GRID
# The columns of a candidate.
_BOX, _VOTES, _PLACE, _LOOKS = slice(0, 4), 4, slice(5, 8), slice(8, None)


class Faces(Feature):
    """The number of faces, then the means and the deviations of their x, y and size as shares of the card.

    `verifier_` tells faces from clutter. It is None if the cards held too few of either to learn from, and
    then a face is where more than `threshold` windows agree.
    """

    cost = 20.0
    version = 1

    def __init__(
        self,
        strongest: Annotated[int, Ge(2)] = 30,
        cascade: Literal["alt", "default"] = "alt",
        scale: Annotated[float, Ge(1.02), Le(2)] = 1.2,
        agreement_weight: Annotated[float, Ge(0)] = 0.5,
        threshold: Annotated[int, Ge(1)] = 2,
    ) -> None:
        self.strongest = strongest
        self.cascade = cascade
        self.scale = scale
        self.agreement_weight = agreement_weight
        self.threshold = threshold

    def fit(self, cards: Sequence[Card], y: Any = None) -> Self:
        found = np.concatenate(list(map_in_order(self._candidates, cards, "Looking for faces")))
        ranked = found[np.argsort(-found[:, _VOTES], kind="stable")]
        faces, clutter = self.strongest, 3 * self.strongest
        passing = np.count_nonzero(ranked[:, _VOTES] > self.threshold)
        self.verifier_: RbfSvm | None = None
        if passing >= faces and len(ranked) - passing >= clutter:
            looks = np.vstack([ranked[:faces, _LOOKS], ranked[-clutter:, _LOOKS]])
            self.verifier_ = fit_svm(looks, np.arange(len(looks)) < faces, _PENALTY)
        return self

    def detect(self, card: Card) -> np.ndarray:
        """The card's faces, strongest first: (n, 4) boxes of x1, y1, x2, y2."""
        return self._verified(card)[:, _BOX].astype(int)

    def describe(self, card: Card) -> np.ndarray:
        places = self._verified(card)[:, _PLACE]
        if not len(places):
            return np.zeros(7)
        return np.concatenate([[len(places)], places.mean(axis=0), places.std(axis=0)])

    def _verified(self, card: Card) -> np.ndarray:
        found = self._candidates(card)
        if self.verifier_ is None:
            return found[found[:, _VOTES] > self.threshold]
        agreement = self.agreement_weight * np.log(found[:, _VOTES])
        return found[svm_scores(self.verifier_, found[:, _LOOKS]) + agreement > 0]

    def _candidates(self, card: Card) -> np.ndarray:
        step = fingerprint("candidates", self.cascade, self.scale, self.version)
        return card.remember(step, lambda: self._search(card))

    def _search(self, card: Card) -> np.ndarray:
        grey = cv2.cvtColor(card.pixels, cv2.COLOR_RGB2GRAY)
        boxes, votes = face_candidates(grey, self.cascade, self.scale)
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2 / grey.shape[::-1]
        sizes = (boxes[:, 2] - boxes[:, 0]) / max(grey.shape)
        looks = np.reshape([_looks(grey[y1:y2, x1:x2]) for x1, y1, x2, y2 in boxes], (-1, _LOOKS_LENGTH))
        return np.column_stack([boxes, votes, centres, sizes, looks]).astype(np.float32)


def _looks(region: np.ndarray) -> np.ndarray:
    patch = cv2.resize(region, (_PATCH, _PATCH), interpolation=cv2.INTER_AREA)
    looks = spatial_envelope(patch[..., None], _ORIENTATIONS).ravel()
    return looks / (np.linalg.norm(looks) + 1e-9)
