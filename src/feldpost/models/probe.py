"""One linear classifier from the themes' words and whatever labels there are."""

from typing import Self

import numpy as np
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin


class WordProbe(ClassifierMixin, BaseEstimator):
    """`words` is (themes, width), from `theme_vectors`; labels are indices into it."""

    def __init__(self, words: np.ndarray) -> None:
        self.words = words

    def fit(self, X: np.ndarray, y: np.ndarray, unlabelled: np.ndarray | None = None) -> Self:
        self.classes_ = np.arange(len(self.words))
        self.weights_ = 100 * self.words.T
        if len(y):
            residual = np.eye(len(self.words))[y] - np.exp(self.predict_log_proba(X))
            ridge = np.linalg.solve(X.T @ X + 0.1 * np.eye(X.shape[1]), X.T @ residual)
            self.weights_ = (self.weights_ + 8 * ridge).astype(np.float32)
        return self

    def predict_log_proba(self, X: np.ndarray) -> np.ndarray:
        return log_softmax(X @ self.weights_, axis=1)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predict_log_proba(X).argmax(axis=1)
