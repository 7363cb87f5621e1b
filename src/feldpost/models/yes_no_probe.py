"""A yes or no for each theme, from its words and whatever answers there are.

It is one logistic regression per theme, whose prior is what the words say. In a collection, each card is
first moved a little toward its neighbours, and the words are measured against the collection's own spread.
"""

from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator

from feldpost.models.relevance import FEWEST_UNLABELLED, directions, margins

_MOST_NEIGHBOURS = 600
_SMOOTHING, _NEARNESS = 0.35, 20.0
_SAME_CARD = 0.99
_COMPARED_AT_ONCE = 2048
_ALONE = (-0.6, 0.37, 0.4, 0.0)
_IN_A_COLLECTION = (-1.15, 0.28, 0.74, 0.67)
"""The prior weights of the clues: 1, the margin over the rivals, the words, and the cards that suit them."""
_OWN_DEVIATIONS = np.array([1.3, 0.05, 0.2, 0.2])[:, None]
_SHARED_DEVIATIONS = np.array([0.5, 0.2, 0.4, 0.4])[:, None]
"""How far those weights may move for one theme, and for all together."""
_CORRECTION_DEVIATION = 3.4
_USUAL_SPREAD = 0.55


class YesNoProbe(BaseEstimator):
    """Takes the arguments of `WordProbe`. Answers are (cards, themes) of 1, 0 and NaN for not asked."""

    def __init__(self, words: np.ndarray, rivals: np.ndarray, unlabelled: np.ndarray | None = None) -> None:
        self.words = words
        self.rivals = rivals
        self.unlabelled = unlabelled

    def fit(self, X: np.ndarray, answers: np.ndarray) -> Self:
        rows = np.asarray(X, np.float32).reshape(-1, self.words.shape[1])
        pool = (
            rows
            if self.unlabelled is None
            else np.concatenate([rows, self.unlabelled.reshape(-1, rows.shape[1])])
        )
        prior = self._measure(
            pool[np.sort(np.random.default_rng(0).permutation(len(pool))[:_MOST_NEIGHBOURS])]
        )
        self.weights_ = np.repeat(np.array(prior)[:, None], len(self.words), axis=1)
        self.correction_ = np.zeros(self.words.T.shape, np.float32)
        if len(rows):
            self._learn(self._smoothed(rows), answers)
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """(cards, themes) of log-odds."""
        parts = map(self._smoothed, np.array_split(X, len(X) // _COMPARED_AT_ONCE + 1))
        return np.concatenate(
            [
                (self._clues(rows) * self.weights_).sum(axis=1) + (rows - self.centre_) @ self.correction_
                for rows in parts
            ]
        )

    def _measure(self, pool: np.ndarray) -> tuple[float, ...]:
        """Lay the clues out for this collection, and give their prior weights."""
        contrasts = (self.words - np.vstack([self.words, *[self.rivals.mean(axis=0)] * 2]).mean(axis=0)).T
        self.origin_: np.ndarray
        self.centre_ = pool.mean(axis=0) if len(pool) else np.zeros(pool.shape[1], np.float32)
        if len(pool) < FEWEST_UNLABELLED:
            self.neighbours_, self.spread_ = pool[:0], _USUAL_SPREAD
            self.axes_, self.origin_ = np.stack([100 * contrasts, 0 * contrasts]), np.zeros(pool.shape[1])
            return _ALONE
        self.neighbours_, self.origin_ = pool.astype(np.float32), self.centre_
        centred = self._smoothed(pool) - self.centre_
        self.spread_ = float(np.linalg.norm(centred) / np.sqrt(len(pool))) + 1e-3
        contrasts = contrasts / ((centred @ contrasts).std(axis=0) + 1e-6)
        prototypes = centred.T @ softmax(1.5 * centred @ contrasts, axis=0)
        self.axes_ = np.stack([contrasts, prototypes / ((centred @ prototypes).std(axis=0) + 1e-6)])
        return _IN_A_COLLECTION

    def _smoothed(self, rows: np.ndarray) -> np.ndarray:
        if not len(self.neighbours_):
            return rows
        cosines = directions(rows, self.centre_) @ directions(self.neighbours_, self.centre_).T
        # A card is not its own neighbour, so that it scores the same whether or not it was in the sample.
        shares = softmax(_NEARNESS * np.where(cosines > _SAME_CARD, -1, cosines), axis=1)
        return rows + _SMOOTHING * (shares @ self.neighbours_ - rows)

    def _clues(self, rows: np.ndarray) -> np.ndarray:
        """(cards, clues, themes)."""
        margin = margins(rows, self.words, self.rivals)
        return np.stack([np.ones_like(margin), margin, *((rows - self.origin_) @ self.axes_)], axis=1)

    def _learn(self, rows: np.ndarray, answers: np.ndarray) -> None:
        """The likeliest weights under normal priors: each is its mean plus its deviation times a number."""
        clues, asked, yes = self._clues(rows), ~np.isnan(answers), answers == 1
        # The correction lies in the span of the rows, which is the smaller space while labels are few.
        left, sizes, basis = np.linalg.svd((rows - self.centre_).astype(float), full_matrices=False)
        scale = _CORRECTION_DEVIATION / self.spread_
        inputs, count = left * sizes * scale, len(_OWN_DEVIATIONS)

        def unpack(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            own = numbers[count:].reshape(-1, len(self.words))
            moved = _SHARED_DEVIATIONS * numbers[:count, None] + _OWN_DEVIATIONS * own[:count]
            return self.weights_ + moved, own[count:]

        def loss(numbers: np.ndarray) -> tuple[float, np.ndarray]:
            weights, correction = unpack(numbers)
            logits = np.einsum("nck,ck->nk", clues, weights) + inputs @ correction
            errors = asked * (expit(logits) - yes)
            by_clue = np.einsum("nck,nk->ck", clues, errors)
            slopes = (_SHARED_DEVIATIONS * by_clue).sum(axis=1), _OWN_DEVIATIONS * by_clue, inputs.T @ errors
            misfit = np.sum(np.logaddexp(0, logits) - yes * logits, where=asked)
            return numbers @ numbers / 2 + misfit, numbers + np.concatenate(slopes, axis=None)

        start = np.zeros(count + (count + len(basis)) * len(self.words))
        fitted = minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-7, options={"maxiter": 200})
        self.weights_, correction = unpack(fitted.x)
        self.correction_ = (scale * basis.T @ correction).astype(np.float32)
