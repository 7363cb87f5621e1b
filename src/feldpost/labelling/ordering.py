"""Which cards are worth a person's time: those torn between two themes that have few labels so far."""

import numpy as np
from scipy.special import softmax

PICKED = 200
_SHORTLIST = 3000
_MOST_COMPARED = 3000
_FLATTENING = 2.0
"""Scores are flattened first, since a model that is sure and wrong has the most to learn."""
_BALANCE = 0.7
_LIKENESS_POWER = 4
"""So high that only rescans and the cards of one series stand in for each other."""


def most_useful(scores: np.ndarray, vectors: np.ndarray, given: np.ndarray, judged: np.ndarray) -> np.ndarray:
    """The rows that are not `judged`, the most useful to label first.

    `scores` (log-probabilities) and boolean `given` are (cards, themes). Each of the first picks is
    taken as labelled before the next is chosen, so that one page does not ask one question many times.
    """
    rows = np.flatnonzero(~judged)
    if not len(rows):
        return rows
    probabilities = softmax(scores[rows] / _FLATTENING, axis=1)
    second, first = np.partition(probabilities, -2, axis=1)[:, -2:].T
    doubt, labels = 1 - (first - second), given.sum(axis=0).astype(float)
    order = np.argsort(-doubt * _want(probabilities, labels), kind="stable")
    short = order[in_turns(probabilities[order].argmax(axis=1))[:_SHORTLIST]]
    centre = _some(vectors, np.arange(len(vectors))).mean(axis=0)
    known = _directions(_some(vectors, np.flatnonzero(judged)), centre)
    picked = short[
        _pick(probabilities[short], doubt[short], labels, _directions(vectors[rows[short]], centre), known)
    ]
    return rows[np.concatenate([picked, order[~np.isin(order, picked)]])]


def in_turns(themes: np.ndarray) -> np.ndarray:
    """The places of each theme's first card, then of each theme's second, and so on."""
    by_theme = np.argsort(themes, kind="stable")
    ranks = np.empty(len(themes), int)
    ranks[by_theme] = np.arange(len(themes)) - np.searchsorted(themes[by_theme], themes[by_theme])
    return np.argsort(ranks, kind="stable")


def _pick(
    probabilities: np.ndarray,
    doubt: np.ndarray,
    labels: np.ndarray,
    directions: np.ndarray,
    known: np.ndarray,
) -> list[int]:
    likeness = (directions @ known.T).max(axis=1, initial=0)
    picked: list[int] = []
    for _ in range(min(PICKED, len(doubt))):
        worth = doubt * _want(probabilities, labels) * (1 - likeness**_LIKENESS_POWER)
        worth[picked] = -np.inf
        picked.append(best := int(worth.argmax()))
        labels = labels + probabilities[best]
        likeness = np.maximum(likeness, directions @ directions[best])
    return picked


def _want(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """How much each card's likely themes are in want of labels."""
    return probabilities @ (1 + labels) ** -_BALANCE


def _some(vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The vectors of a few thousand of these rows, without the backs' zeros."""
    some = vectors[np.random.default_rng(0).permutation(rows)[:_MOST_COMPARED]]
    return some[some.any(axis=1)]


def _directions(vectors: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """All postcards look alike to the network, until what they share is taken away."""
    centred = vectors - centre
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-6)
