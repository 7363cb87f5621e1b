"""One linear classifier from the themes' words and whatever labels there are.

Its logits are the sum of three parts, of which the last two vanish without labels:
- the card's likeness to each theme's words;
- a logistic regression that learns only what the words got wrong, and how far to believe them;
- a shrinkage discriminant, which also learns from the cards that the words got right, and discounts
  the directions in which cards of one theme differ, such as tone and scanner.
"""

from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from feldpost.models.ridge import balanced_weights

# All of these hold for unit SigLIP embeddings. Choosing them anew on a few hundred cards only adds noise.
_WORD_LOGITS = 84.0
_TRUST_DEVIATION = 0.2
_CORRECTION_DEVIATION = 5.5
_CENTRING = 0.5
_DISCRIMINANT_LOGITS = 24.0
_SCATTER_FLOOR = 0.6
_CARDS_FOR_HALF_A_MEAN = 10
_SHARPNESS = 1.2
"""The parts are fitted a little flatter than is calibrated, so that nearly right cards still teach."""


class WordProbe(ClassifierMixin, BaseEstimator):
    """`words` is (themes, width), from `theme_vectors`. Labels index it; any theme may have no example."""

    def __init__(self, words: np.ndarray) -> None:
        self.words = words

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_ = np.arange(len(self.words))
        weights, biases = _WORD_LOGITS * _contrasts(self.words), np.zeros(len(self.words))
        if len(y):
            weights, biases = _with_labels(weights, np.asarray(X, np.float32), np.asarray(y))
        self.weights_, self.biases_ = _SHARPNESS * weights, _SHARPNESS * biases
        return self

    def predict_log_proba(self, X: np.ndarray) -> np.ndarray:
        return log_softmax(X @ self.weights_ + self.biases_, axis=1)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predict_log_proba(X).argmax(axis=1)


def _contrasts(words: np.ndarray) -> np.ndarray:
    """(width, themes): each theme's words, less some of what they share with the other themes' words."""
    centred = words - words.mean(axis=0, dtype=float)
    return np.linalg.solve(centred @ centred.T + np.eye(len(words)), centred).T


def _with_labels(words: np.ndarray, rows: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Labels say nothing against a theme that has none, so only the labelled themes are corrected."""
    seen, labels = np.unique(y, return_inverse=True)
    shares = balanced_weights(labels)
    centre = np.average(rows, axis=0, weights=shares).astype(np.float32)
    # Some words suit every card of a collection. The centre shows which, as far as it covers the themes.
    biases = -_CENTRING * len(seen) / words.shape[1] * centre @ words
    trust, correction = _correct((rows @ words + biases)[:, seen], rows - centre, labels, shares)
    discriminant, offsets = _discriminant(rows - centre, labels)
    weights, biases = trust * words, trust * biases
    weights[:, seen] += correction + discriminant
    biases[seen] += offsets - centre @ (correction + discriminant)
    return weights, biases


def _correct(
    logits: np.ndarray, rows: np.ndarray, labels: np.ndarray, shares: np.ndarray
) -> tuple[float, np.ndarray]:
    """The likeliest `trust` and `correction` in `trust * logits + rows @ correction`, under normal priors."""
    truth = np.eye(logits.shape[1])[labels]

    def unpack(deviations: np.ndarray) -> tuple[float, np.ndarray]:
        correction = _CORRECTION_DEVIATION * deviations[1:].reshape(rows.shape[1], -1)
        return 1 + _TRUST_DEVIATION * deviations[0], correction.astype(np.float32)

    def loss(deviations: np.ndarray) -> tuple[float, np.ndarray]:
        trust, correction = unpack(deviations)
        chances = log_softmax(trust * logits + rows @ correction, axis=1)
        errors = (shares[:, None] * (np.exp(chances) - truth)).astype(np.float32)
        slope = np.append(
            _TRUST_DEVIATION * np.sum(errors * logits), _CORRECTION_DEVIATION * (rows.T @ errors)
        )
        return deviations @ deviations / 2 - np.sum(shares @ (chances * truth)), deviations + slope

    start = np.zeros(1 + rows.shape[1] * truth.shape[1])
    return unpack(minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-5, options={"maxiter": 80}).x)


def _discriminant(rows: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights and biases of LDA on centred rows, with means shrunk to 0 and covariance to a sphere."""
    counts = np.bincount(labels)[:, None]
    sums = np.eye(len(counts), dtype=np.float32)[labels].T @ rows
    spread = rows - (sums / counts).astype(np.float32)[labels]
    means = sums / (counts + _CARDS_FOR_HALF_A_MEAN)
    scatter = spread.T @ spread + _SCATTER_FLOOR * np.eye(rows.shape[1])
    weights = _DISCRIMINANT_LOGITS * np.linalg.solve(scatter, means.T)
    return weights, -np.sum(weights * means.T, axis=0) / 2
