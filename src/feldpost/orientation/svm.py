"""Which way up, by an SVM on the 125 numbers of Grzeszick and Fink."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Self

import cv2
import numpy as np
from annotated_types import Ge, Lt

from feldpost.descriptors.rbf_svm import RbfSvm, fit_svm, svm_scores
from feldpost.errors import UsageError
from feldpost.orientation.base import Orientation, Orienter
from feldpost.scans.card import TURNS, Card, Pixels
from feldpost.workers import map_in_order

_TINY_IMAGE_STEP = "tiny image 1"
_THUMBNAIL, _TILES, _DIRECTIONS = 7, 3, 8
_GRADIENT_SIDE = 200
_PENALTY = 4
_NOISE = 1e-4  # a smaller spread or lead may be rounding alone
_FOLDS = 5
_MOST_CARDS = 1000


def tiny_image(pixels: Pixels) -> np.ndarray:
    """A 7x7 thumbnail, 3x3 tiles of 8 gradient directions, and the gradients' means and deviations: (125,).

    Gradients are taken with square pixels: squashing would steepen them along the card's longer side, and so
    give its shape away.
    """
    grey: np.ndarray = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) / np.float32(255)
    shrink = _GRADIENT_SIDE / max(grey.shape)
    height, width = (max(round(length * shrink), _THUMBNAIL) for length in grey.shape)
    grey = cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA)
    thumbnail = cv2.resize(grey, (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA)
    down, across = np.gradient(grey)
    moments = [across.mean(), down.mean(), across.std(), down.std()]
    return np.concatenate([thumbnail.ravel(), _direction_histograms(across, down).ravel(), moments])


def _direction_histograms(across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """The root of each direction's share of each tile's gradient magnitude: (3, 3, 8)."""
    directions = np.rint(np.arctan2(down, across) * (_DIRECTIONS / (2 * np.pi))).astype(int) % _DIRECTIONS
    rows, columns = (((np.arange(length) + 0.5) * _TILES / length).astype(int) for length in across.shape)
    bins = (rows[:, None] * _TILES + columns) * _DIRECTIONS + directions
    sums = np.bincount(bins.ravel(), np.hypot(across, down).ravel(), _TILES * _TILES * _DIRECTIONS)
    sums = sums.reshape(_TILES, _TILES, _DIRECTIONS)
    return np.sqrt(sums / (sums.sum(axis=2, keepdims=True) + 1e-3))


def in_all_turns(numbers: np.ndarray) -> np.ndarray:
    """What `tiny_image` gives for the same picture in each of `TURNS`: (4, 125)."""
    turned = [numbers]
    for _ in TURNS[1:]:
        thumbnail, histograms, (across, down, across_spread, down_spread) = np.split(
            turned[-1], [_THUMBNAIL**2, -4]
        )
        thumbnail = np.rot90(thumbnail.reshape(_THUMBNAIL, _THUMBNAIL), -1)
        histograms = np.roll(np.rot90(histograms.reshape(_TILES, _TILES, -1), -1), _DIRECTIONS // 4, axis=2)
        turned.append(
            np.concatenate(
                [thumbnail.ravel(), histograms.ravel(), [-down, across, down_spread, across_spread]]
            )
        )
    return np.array(turned)


class SvmOrienter(Orienter):
    """Scores how upright a card looks in each turn, and turns it only if the best turn leads clearly.

    `threshold_` is the least lead from which held-out training cards were right with the given `precision`,
    or None if they never were.
    """

    def __init__(self, precision: Annotated[float, Ge(0), Lt(1)] = 0.95) -> None:
        self.precision = precision

    def fit(self, upright_cards: Sequence[Card], y: Any = None) -> Self:
        if not upright_cards:
            raise UsageError(
                "The orientation SVM has no upright cards to learn from. Label some cards first."
            )
        # An SVM's training time grows with the square of their number.
        cards = upright_cards[:: math.ceil(len(upright_cards) / _MOST_CARDS)]
        views = np.array(list(map_in_order(_views, cards, "Learning which way is up")))
        self.spread_ = views.std(axis=(0, 1)) + _NOISE
        views /= self.spread_
        self.svm_ = _learn(views)
        self.threshold_ = self._least_safe_lead(_held_out_scores(views)) if len(views) >= _FOLDS else None
        return self

    def scores(self, card: Card) -> np.ndarray:
        """How upright the card looks after each of `TURNS`; the higher the more."""
        return svm_scores(self.svm_, _views(card) / self.spread_)

    def orient(self, card: Card) -> Orientation:
        scores = self.scores(card)
        if self.threshold_ is None or _lead(scores) < self.threshold_:
            return Orientation(sure=False)
        return Orientation(TURNS[scores.argmax()])

    def _least_safe_lead(self, scores: np.ndarray) -> float | None:
        scores = scores[np.argsort(-_lead(scores), kind="stable")]
        leads = _lead(scores)
        right = (scores.argmax(axis=1) == 0) & (leads > _NOISE)
        # The gain stops growing where the cards still to be added are right less often than `precision`.
        gains = np.cumsum(right - self.precision)
        # It must outweigh one more mistake, so that a short lucky run does not pass for proof.
        return float(leads[gains.argmax()]) if gains.max() > self.precision else None


def _views(card: Card) -> np.ndarray:
    return in_all_turns(card.remember(_TINY_IMAGE_STEP, lambda: tiny_image(card.pixels)))


def _learn(views: np.ndarray) -> RbfSvm:
    """Upright against the three other turns, from (cards, 4, 125)."""
    rows = np.concatenate(views)
    return fit_svm(rows, np.arange(len(rows)) % len(TURNS) == 0, _PENALTY)


def _held_out_scores(views: np.ndarray) -> np.ndarray:
    folds = np.arange(len(views)) % _FOLDS
    return np.concatenate([svm_scores(_learn(views[folds != n]), views[folds == n]) for n in range(_FOLDS)])


def _lead(scores: np.ndarray) -> np.ndarray:
    ranked = np.sort(scores)
    return ranked[..., -1] - ranked[..., -2]
