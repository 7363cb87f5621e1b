"""The page's model: the themes' words, the labels and, while those are few, its own surest guesses."""

from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from feldpost.models.confidence import Confidence
from feldpost.models.member import Member
from feldpost.models.probe import FEW_LABELS, WordProbe
from feldpost.review.ordering import in_turns

_MOST_LEARNED = 3000


class Learned(NamedTuple):
    """Both are (cards, themes). A labelled card's row comes from a model that did not learn from it."""

    scores: np.ndarray
    """Log-probabilities from words and labels alone, which show best where a label is wanted."""
    chances: np.ndarray


@threadpool_limits.wrap(limits=1)  # NumPy's and SciPy's threads would fight over small matrices.
def learn(words: np.ndarray, vectors: np.ndarray, given: np.ndarray, judged: np.ndarray) -> Learned:
    """`given` is (cards, themes) of booleans. No theme is guessed for a card that is `judged`."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(given.any(axis=1)))
    # Past a few thousand labels the commonest themes give some up, so that refreshing stays quick.
    rows = np.sort(rows[in_turns(given[rows].argmax(axis=1))[:_MOST_LEARNED]])
    member = Member(WordProbe(words))
    held_out = member.fit_held_out(vectors[rows], given[rows])
    scores = best = member.scores(vectors)
    if len(rows) < FEW_LABELS:
        best = member.show_unlabelled(vectors[~judged]).fit(vectors[rows], given[rows]).scores(vectors)
    scores[rows] = best[rows] = held_out
    return Learned(scores, Confidence().fit(held_out, given[rows], vectors[rows]).probabilities(best))
