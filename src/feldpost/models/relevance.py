"""Whether a theme fits a card at all, which comparing the offered themes with each other cannot tell.

Each theme has to stand out from rivals: words for what postcards commonly show.
"""

from typing import Self

import numpy as np
from scipy.special import expit, logit, logsumexp, softmax
from sklearn.base import BaseEstimator

FEWEST_UNLABELLED = 50
FITS, DOES_NOT_FIT = 0.5, 0.15
_PLAINLY_BEATEN = -5.5
"""A broad theme loses narrowly to rivals that are kinds of it, as transport does to a train."""
_COMPARED_AT_ONCE = 2048
_LOGITS = 100.0
_ALONE = (0.86, 2.8)
"""The log of the likelihood ratio, as a slope and an intercept on the margin."""
_IN_A_COLLECTION = (0.24, 1.0)
_OWN_PROTOTYPE, _RIVAL_PROTOTYPE = 10.4, 6.2
"""There the card's likeness to the theme's cards counts for it, and that to a rival's against it."""
_USUAL_SHARE, _CARDS_FOR_THE_USUAL_SHARE = 0.8, 5
_FILLS_THE_COLLECTION = (0.35, 0.6)
_OWN_CARDS = 3.0
"""The least that a theme's labelled cards score on average, however little its words mean."""


def margins(rows: np.ndarray, words: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """(cards, themes): how far each theme's words beat all the rivals together, in logits."""
    return _LOGITS * (rows @ words.T) - logsumexp(_LOGITS * (rows @ rivals.T), axis=1, keepdims=True)


class Relevance(BaseEstimator):
    """`unlabelled` cards show how many of the collection fit no theme, and what those that fit look like."""

    def __init__(self, words: np.ndarray, rivals: np.ndarray) -> None:
        self.words = words
        self.rivals = rivals

    def fit(self, rows: np.ndarray, labels: np.ndarray, unlabelled: np.ndarray | None = None) -> Self:
        own = np.eye(len(self.words))[labels]
        (self.slope_, intercept), share = _ALONE, _USUAL_SHARE
        self.intercepts_ = np.full(len(self.words), intercept)
        self.centre_, self.prototypes_ = (
            np.zeros(rows.shape[1]),
            np.zeros((len(self.words) + 1, rows.shape[1])),
        )
        self._raise_to(rows, own)
        if unlabelled is not None and len(unlabelled) >= FEWEST_UNLABELLED:
            best = np.arange(len(unlabelled)), (unlabelled @ self.words.T).argmax(axis=1)
            self._add_prototypes(rows, own, unlabelled, best)
            self._raise_to(rows, own)
            share = _share_that_fits(self._ratios(unlabelled)[best])
        self.intercepts_ += logit(share)
        return self

    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        """(cards, themes): that the card has the theme, given that no other on offer is likelier."""
        parts = np.array_split(rows, len(rows) // _COMPARED_AT_ONCE + 1)
        return np.concatenate([self._probabilities(part) for part in parts])

    def _probabilities(self, rows: np.ndarray) -> np.ndarray:
        is_near = margins(rows, self.words, self.rivals) > _PLAINLY_BEATEN
        return np.maximum(expit(self._ratios(rows)), DOES_NOT_FIT * is_near)

    def _ratios(self, rows: np.ndarray) -> np.ndarray:
        own, rivals = np.split(directions(rows, self.centre_) @ self.prototypes_.T, [len(self.words)], axis=1)
        likeness = _OWN_PROTOTYPE * own - _RIVAL_PROTOTYPE * rivals.max(axis=1, keepdims=True)
        return self.slope_ * margins(rows, self.words, self.rivals) + likeness + self.intercepts_

    def _add_prototypes(
        self, rows: np.ndarray, own: np.ndarray, pool: np.ndarray, best: tuple[np.ndarray, np.ndarray]
    ) -> None:
        """The mean direction of the cards that each theme and each rival wins."""
        # A theme that fills the collection lies at its centre, where directions tell nothing.
        by_words = expit(self._ratios(pool)[best] + logit(_share_that_fits(self._ratios(pool)[best])))
        largest = np.bincount(best[1], by_words).max() / len(pool)
        say = float(np.interp(largest, _FILLS_THE_COLLECTION, (1, 0)))
        self.centre_, shares = (
            pool.mean(axis=0),
            softmax(_LOGITS * pool @ np.vstack([self.words, self.rivals]).T, axis=1),
        )
        sums = shares.T @ directions(pool, self.centre_)
        sums[: len(self.words)] += own.T @ directions(rows, self.centre_)
        self.prototypes_ = say * sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1)
        self.slope_, self.intercepts_[:] = say * np.array(_IN_A_COLLECTION) + (1 - say) * np.array(_ALONE)

    def _raise_to(self, rows: np.ndarray, own: np.ndarray) -> None:
        means = (own * self._ratios(rows)).sum(axis=0) / own.sum(axis=0).clip(1)
        self.intercepts_ += own.any(axis=0) * (_OWN_CARDS - means).clip(0)


def directions(rows: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """All postcards look alike to the network, until what they share is taken away."""
    centred = rows - centre
    return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-3)


def _share_that_fits(log_ratios: np.ndarray) -> float:
    """By expectation maximisation (Saerens, Latinne and Decaestecker, 2002)."""
    share, usual = _USUAL_SHARE, _CARDS_FOR_THE_USUAL_SHARE
    for _ in range(50):
        share = (expit(log_ratios + logit(share)).sum() + usual * _USUAL_SHARE) / (len(log_ratios) + usual)
    return share
