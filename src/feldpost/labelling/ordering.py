"""Which cards are worth a person's time: those torn between two themes that have few labels so far."""

import numpy as np
from scipy.special import expit, softmax

from feldpost.models.relevance import directions
from feldpost.models.targets import in_turns

PICKED = 200
_SHORTLIST = 3000
_MOST_COMPARED = 3000
_FLATTENING = 2.0
"""Scores are flattened first, since a model that is sure and wrong has the most to learn."""
_BALANCE = 0.7
_LIKENESS_POWER = 4
"""So high that only rescans and the cards of one series stand in for each other."""


def most_useful(
    scores: np.ndarray, vectors: np.ndarray, given: np.ndarray, judged: np.ndarray, several: bool = False
) -> np.ndarray:
    """The rows that are not `judged`, the most useful to label first.

    `scores` (log-probabilities, or with `several` log-odds) and boolean `given` are (cards, themes). Each of
    the first picks is taken as labelled before the next is chosen, so that a page asks each question once.
    """
    rows = np.flatnonzero(~judged)
    if not len(rows):
        return rows
    if several:
        probabilities = expit(scores[rows])
        doubt = 4 * (probabilities * (1 - probabilities)).max(axis=1)
    else:
        probabilities = softmax(scores[rows] / _FLATTENING, axis=1)
        second, first = np.partition(probabilities, -2, axis=1)[:, -2:].T
        doubt = 1 - (first - second)
    labels = given.sum(axis=0).astype(float)
    order = np.argsort(-doubt * _want(probabilities, labels), kind="stable")
    short = order[in_turns(probabilities[order].argmax(axis=1))[:_SHORTLIST]]
    centre = _some(vectors, np.arange(len(vectors))).mean(axis=0)
    known = directions(_some(vectors, np.flatnonzero(judged)), centre)
    picked = short[
        _pick(probabilities[short], doubt[short], labels, directions(vectors[rows[short]], centre), known)
    ]
    return rows[np.concatenate([picked, order[~np.isin(order, picked)]])]


def _pick(
    probabilities: np.ndarray,
    doubt: np.ndarray,
    labels: np.ndarray,
    candidates: np.ndarray,
    known: np.ndarray,
) -> list[int]:
    likeness = (candidates @ known.T).max(axis=1, initial=0)
    picked: list[int] = []
    for _ in range(min(PICKED, len(doubt))):
        worth = doubt * _want(probabilities, labels) * (1 - likeness**_LIKENESS_POWER)
        worth[picked] = -np.inf
        picked.append(best := int(worth.argmax()))
        labels = labels + probabilities[best]
        likeness = np.maximum(likeness, candidates @ candidates[best])
    return picked


def _want(probabilities: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """How much each card's likely themes are in want of labels."""
    return probabilities @ (1 + labels) ** -_BALANCE


def _some(vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The vectors of a few thousand of these rows, without the backs' zeros."""
    some = vectors[np.random.default_rng(0).permutation(rows)[:_MOST_COMPARED]]
    return some[some.any(axis=1)]
