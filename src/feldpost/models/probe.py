"""One classifier from the themes' words and whatever labels there are.

Its logits are the sum of four parts, of which the last three vanish without labels:
- the card's likeness to each theme's words;
- a logistic regression that learns only what the words got wrong, and how far to believe them;
- a shrinkage discriminant, which also learns from the cards that the words got right, and discounts
  the directions in which cards of one theme differ, such as tone and scanner;
- a bonus for closely resembling one labelled card, as the cards of a series do.

Self-training: while labels are few, a second such classifier also learns from the first one's surest guesses
among the unlabelled cards that some theme fits, and the two are mixed. The second alone would be too sure.
"""

from collections.abc import Mapping
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from feldpost.models.relevance import FEWEST_UNLABELLED, FITS, Relevance, directions
from feldpost.models.ridge import balanced_weights

_TRUST_DEVIATION = 0.2
_LABELS_THAT_FREE_THE_FIT = 40
_CENTRING = 0.5
_CARDS_FOR_HALF_A_MEAN = 10
_MOST_EXAMPLES = 1000
_COMPARED_AT_ONCE = 2048
_INVERSE_TEMPERATURE = 1.2
"""The parts are fitted a little flatter than is calibrated, so that nearly right cards still teach."""
_FEW_LABELS = 400
_MOST_GUESSES = 400
_GUESSES_PER_THEME = 20
_SURE = 0.6
_FOR_GUESSES = {"correction_deviation": 5.5}
"""Guesses agree with the words, so they teach something only if the correction is given room."""


class WordProbe(ClassifierMixin, BaseEstimator):
    """`words` is (themes, width), from `theme_vectors`. Labels index it; any theme may have no example.

    `constants` are the encoder's: they suit its embeddings, in every collection. `unlabelled` holds the
    vectors of other cards of the same collection. With `rivals` it also tells where no theme fits.
    """

    def __init__(
        self,
        words: np.ndarray,
        constants: Mapping[str, float],
        unlabelled: np.ndarray | None = None,
        rivals: np.ndarray | None = None,
    ) -> None:
        self.words = words
        self.constants = constants
        self.unlabelled = unlabelled
        self.rivals = rivals

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_ = np.arange(len(self.words))
        weights, biases = self.constants["word_logits"] * _contrasts(self.words), np.zeros(len(self.words))
        rows, labels = np.asarray(X, np.float32).reshape(-1, len(weights)), np.asarray(y, int)
        self.centre_ = np.zeros(len(weights), np.float32)
        self.examples_, self.example_themes_ = np.zeros((0, len(weights)), np.float32), labels
        if len(labels):
            self.centre_ = np.average(rows, axis=0, weights=balanced_weights(labels)).astype(np.float32)
            weights, biases = _with_labels(weights, rows, labels, self.centre_, self.constants)
            kept = _some_of_each_theme(labels)
            self.examples_, self.example_themes_ = directions(rows[kept], self.centre_), labels[kept]
        self.weights_, self.biases_ = _INVERSE_TEMPERATURE * weights, _INVERSE_TEMPERATURE * biases
        self.self_trained_: WordProbe | None = None
        self.relevance_, pool = self.relevance(rows, labels), self.unlabelled
        if pool is not None and len(pool) >= FEWEST_UNLABELLED and len(labels) < _FEW_LABELS:
            own = self.own_scores(pool)
            fits = self.relevance_.probabilities(pool) >= FITS if self.relevance_ else True
            for _ in range(int(self.constants["self_training_rounds"])):
                probabilities = np.exp(self.with_self_training(own, pool))
                cards, guesses = _surest_guesses(probabilities * fits)
                self.self_trained_ = WordProbe(self.words, {**self.constants, **_FOR_GUESSES}).fit(
                    np.concatenate([rows, pool[cards]]), np.concatenate([labels, guesses])
                )
        return self

    def word_skill(self) -> float:
        """The share of its labelled examples that the words alone get right, as if two more were right."""
        rows = self.centre_ + np.sqrt(np.clip(1 - self.centre_ @ self.centre_, 0, 1)) * self.examples_
        return float(
            np.mean([*((rows @ _contrasts(self.words)).argmax(axis=1) == self.example_themes_), 1, 1])
        )

    def relevance(self, X: np.ndarray, y: np.ndarray) -> Relevance | None:
        if self.rivals is None:
            return None
        return Relevance(self.words, self.rivals).fit(X.reshape(-1, self.words.shape[1]), y, self.unlabelled)

    def predict_log_proba(self, X: np.ndarray) -> np.ndarray:
        return self.with_self_training(self.own_scores(X), X)

    def own_scores(self, X: np.ndarray) -> np.ndarray:
        """Log-probabilities from the words and the labels alone."""
        parts = np.array_split(X, len(X) // _COMPARED_AT_ONCE + 1)
        return log_softmax(np.concatenate([self._logits(part) for part in parts]), axis=1)

    def with_self_training(self, own: np.ndarray, X: np.ndarray) -> np.ndarray:
        if self.self_trained_ is None:
            return own
        share = self.constants["self_training_share"]
        return np.logaddexp(own + np.log(1 - share), self.self_trained_.predict_log_proba(X) + np.log(share))

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predict_log_proba(X).argmax(axis=1)

    def _logits(self, rows: np.ndarray) -> np.ndarray:
        logits = rows @ self.weights_ + self.biases_
        if len(self.examples_):
            themes, starts = np.unique(self.example_themes_, return_index=True)
            # The rows are scaled to length 1 only after the maximum, where there are far fewer numbers.
            centred = rows - self.centre_
            nearest = np.maximum.reduceat(centred @ self.examples_.T, starts, axis=1)
            nearest /= np.sqrt(np.einsum("ij,ij->i", centred, centred))[:, None] + 1e-3
            logits[:, themes] += self.constants["twin_logits"] * nearest.clip(min=0) ** 4
        return logits


def _surest_guesses(probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cards and their themes. They show what a theme looks like in this collection, as its words cannot."""
    confidences, best = probabilities.max(axis=1), probabilities.argmax(axis=1)
    ranked = np.argsort(-confidences, kind="stable")[: np.count_nonzero(confidences > _SURE)]
    most = min(_GUESSES_PER_THEME, max(1, _MOST_GUESSES // probabilities.shape[1]))
    cards = np.concatenate([ranked[best[ranked] == theme][:most] for theme in range(probabilities.shape[1])])
    return cards, best[cards]


def _some_of_each_theme(labels: np.ndarray) -> np.ndarray:
    """A bounded number of rows, in the order of their themes."""
    themes = np.unique(labels)
    most = max(1, _MOST_EXAMPLES // len(themes))
    return np.concatenate([np.flatnonzero(labels == theme)[-most:] for theme in themes])


def _contrasts(words: np.ndarray) -> np.ndarray:
    """(width, themes): each theme's words, less some of what they share with the other themes' words."""
    centred = words - words.mean(axis=0, dtype=float)
    return np.linalg.solve(centred @ centred.T + np.eye(len(words)), centred).T


def _with_labels(
    words: np.ndarray, rows: np.ndarray, y: np.ndarray, centre: np.ndarray, constants: Mapping[str, float]
) -> tuple[np.ndarray, np.ndarray]:
    """Labels say nothing against a theme that has none, so only the labelled themes are corrected."""
    seen, labels = np.unique(y, return_inverse=True)
    # Some words suit every card of a collection. The centre shows which, as far as it covers the themes.
    biases = -_CENTRING * len(seen) / words.shape[1] * centre @ words
    # The more labels each theme has, the less the words need to hold the fit back.
    freedom = max(1.0, float(np.median(np.bincount(labels))) / _LABELS_THAT_FREE_THE_FIT)
    trust, correction = _correct(
        (rows @ words + biases)[:, seen], rows - centre, labels, constants["correction_deviation"], freedom
    )
    discriminant, offsets = _discriminant(rows - centre, labels, constants)
    weights, biases = trust * words, trust * biases
    weights[:, seen] += correction + discriminant
    biases[seen] += offsets - centre @ (correction + discriminant)
    return weights, biases


def _correct(
    logits: np.ndarray, rows: np.ndarray, labels: np.ndarray, deviation: float, freedom: float
) -> tuple[float, np.ndarray]:
    """The likeliest `trust` and `correction` in `trust * logits + rows @ correction`, under normal priors."""
    deviation, usual = deviation * freedom, 1 / freedom
    truth, shares = np.eye(logits.shape[1])[labels], balanced_weights(labels)

    def unpack(deviations: np.ndarray) -> tuple[float, np.ndarray]:
        correction = deviation * deviations[1:].reshape(rows.shape[1], -1)
        return usual + _TRUST_DEVIATION * deviations[0], correction.astype(np.float32)

    def loss(deviations: np.ndarray) -> tuple[float, np.ndarray]:
        trust, correction = unpack(deviations)
        probabilities = log_softmax(trust * logits + rows @ correction, axis=1)
        errors = (shares[:, None] * (np.exp(probabilities) - truth)).astype(np.float32)
        slope = np.append(_TRUST_DEVIATION * np.sum(errors * logits), deviation * (rows.T @ errors))
        return deviations @ deviations / 2 - np.sum(shares @ (probabilities * truth)), deviations + slope

    start = np.zeros(1 + rows.shape[1] * truth.shape[1])
    return unpack(minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-5, options={"maxiter": 80}).x)


def _discriminant(
    rows: np.ndarray, labels: np.ndarray, constants: Mapping[str, float]
) -> tuple[np.ndarray, np.ndarray]:
    """Weights and biases of LDA on centred rows, with means shrunk to 0 and covariance to a sphere."""
    counts = np.bincount(labels)[:, None]
    sums = np.eye(len(counts), dtype=np.float32)[labels].T @ rows
    spread = rows - (sums / counts).astype(np.float32)[labels]
    means = sums / (counts + _CARDS_FOR_HALF_A_MEAN)
    scatter = spread.T @ spread + constants["scatter_floor"] * np.eye(rows.shape[1])
    weights = constants["discriminant_logits"] * np.linalg.solve(scatter, means.T)
    return weights, -np.sum(weights * means.T, axis=0) / 2
