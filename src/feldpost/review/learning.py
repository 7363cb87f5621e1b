"""The page's model: the themes' words, the labels and, while those are few, its own surest guesses."""

from typing import NamedTuple

import numpy as np

from feldpost.models.confidence import Confidence
from feldpost.models.member import Member
from feldpost.models.probe import WordProbe
from feldpost.review.ordering import in_turns

_MOST_LEARNED = 3000
_FEW_LABELS = 400
_MOST_GUESSES = 400
_GUESSES_PER_THEME = 20
_SURE = 0.6
_MODESTY = 0.7
"""A model that has learned from its own guesses is surer than it is right."""


class Learned(NamedTuple):
    """Both are (cards, themes). A labelled card's row comes from a model that did not learn from it."""

    scores: np.ndarray
    """Log-probabilities from words and labels alone, which show best where a label is wanted."""
    chances: np.ndarray


def learn(words: np.ndarray, vectors: np.ndarray, given: np.ndarray, judged: np.ndarray) -> Learned:
    """`given` is (cards, themes) of booleans. No theme is guessed for a card that is `judged`."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(given.any(axis=1)))
    # Past a few thousand labels the commonest themes give some up, so that refreshing stays quick.
    rows = np.sort(rows[in_turns(given[rows].argmax(axis=1))[:_MOST_LEARNED]])
    member = Member(WordProbe(words))
    held_out = member.fit_held_out(vectors[rows], given[rows])
    scores = best = member.scores(vectors)
    if len(rows) < _FEW_LABELS and (guesses := _surest_guesses(scores, judged)).any():
        targets = given | guesses
        taught = targets.any(axis=1)
        best = _MODESTY * member.fit(vectors[taught], targets[taught]).scores(vectors)
    scores[rows] = best[rows] = held_out
    return Learned(scores, Confidence().fit(held_out, given[rows], vectors[rows]).probabilities(best))


def _surest_guesses(scores: np.ndarray, judged: np.ndarray) -> np.ndarray:
    """They show what a theme looks like in this collection, which its words and its hard cases do not."""
    sureness = np.exp(scores.max(axis=1))
    rows = np.flatnonzero(~judged & (sureness > _SURE))
    rows = rows[np.argsort(-sureness[rows], kind="stable")]
    best, guesses = scores[rows].argmax(axis=1), np.zeros(scores.shape, bool)
    most = min(_GUESSES_PER_THEME, max(1, _MOST_GUESSES // scores.shape[1]))
    for theme in np.unique(best):
        guesses[rows[best == theme][:most], theme] = True
    return guesses
