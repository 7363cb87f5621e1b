"""Squared distances by one matrix product. scikit-learn's checks take longer than the product."""

import numpy as np


def squared_distances(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """(..., n) from (..., length) rows and (n, length) others: |a|² - 2 a·b + |b|²."""
    distances = -2 * (rows @ others.T)
    distances += np.einsum("...j,...j->...", rows, rows)[..., None]
    distances += np.einsum("ij,ij->i", others, others)
    return np.maximum(distances, 0, out=distances)
