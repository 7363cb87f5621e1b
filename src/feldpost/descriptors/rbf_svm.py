"""A two-class SVM with a Gaussian kernel, kept as plain arrays so that it can be saved without pickle."""

from typing import TypedDict

import numpy as np

from feldpost.descriptors.distances import squared_distances


class RbfSvm(TypedDict):
    support: np.ndarray
    weights: np.ndarray
    intercept: float
    gamma: float


def fit_svm(rows: np.ndarray, positive: np.ndarray, penalty: float) -> RbfSvm:
    """Both classes count alike, and the kernel is as wide as the rows are spread."""
    from sklearn.svm import SVC

    gamma = 1 / max(float(rows.var(axis=0).sum()), 1e-9)
    svm = SVC(C=penalty, gamma=gamma, class_weight="balanced").fit(rows, positive)
    return RbfSvm(
        support=svm.support_vectors_,
        weights=svm.dual_coef_[0],
        intercept=float(svm.intercept_[0]),
        gamma=gamma,
    )


def svm_scores(svm: RbfSvm, rows: np.ndarray) -> np.ndarray:
    """The decision function of (..., length) rows: above 0 for the positive class, 1 at its margin."""
    distances = squared_distances(rows.astype(float), svm["support"])
    return np.exp(-svm["gamma"] * distances) @ svm["weights"] + svm["intercept"]
