"""Visual words: k-means over descriptors, and the search for each descriptor's nearest word."""

import numpy as np
from numba import njit

_ROUNDS = 20
_BLOCK = 512  # descriptors whose scores fit in the processor's cache


def nearest_words(descriptors: np.ndarray, words: np.ndarray) -> np.ndarray:
    """For each of (n, length) descriptors, the index of the nearest of (k, length) words."""
    half_norms = 0.5 * np.einsum("ij,ij->i", words, words)
    nearest = np.empty(len(descriptors), np.int32)
    for start in range(0, len(descriptors), _BLOCK):
        block = slice(start, start + _BLOCK)
        _best_rows(words @ descriptors[block].T, half_norms, nearest[block])
    return nearest


def count_words(descriptors: np.ndarray, zeros: int, words: np.ndarray) -> np.ndarray:
    """How often each word is the nearest, among the descriptors and `zeros` more that are all zero."""
    counts = np.bincount(nearest_words(descriptors, words), minlength=len(words))
    counts[np.einsum("ij,ij->i", words, words).argmin()] += zeros
    return counts


def learn_words(descriptors: np.ndarray, count: int, seed: int) -> np.ndarray:
    """`count` words by Lloyd's algorithm, started from distinct descriptors as far as there are any."""
    _, distinct = np.unique(descriptors.view(f"V{descriptors[0].nbytes}"), return_index=True)
    words = descriptors[np.resize(np.random.default_rng(seed).permutation(distinct), count)]
    for _ in range(_ROUNDS):
        nearest = nearest_words(descriptors, words)
        sizes = np.bincount(nearest, minlength=count)[:, None]
        np.divide(_sums_by_word(descriptors, nearest, count), sizes, out=words, where=sizes > 0)
    return words


@njit(nogil=True, cache=True)
def _best_rows(products: np.ndarray, half_norms: np.ndarray, nearest: np.ndarray) -> None:
    """The least |d - w|^2 is the greatest d.w - |w|^2 / 2."""
    best = np.full(len(nearest), -np.inf, np.float32)
    for word in range(len(products)):
        row, half_norm = products[word], half_norms[word]
        for i in range(len(nearest)):
            score = row[i] - half_norm
            nearest[i] = word if score > best[i] else nearest[i]
            best[i] = max(score, best[i])


@njit(nogil=True, cache=True)
def _sums_by_word(descriptors: np.ndarray, nearest: np.ndarray, count: int) -> np.ndarray:
    sums = np.zeros((count, descriptors.shape[1]))
    for n in range(len(descriptors)):
        for i in range(descriptors.shape[1]):
            sums[nearest[n], i] += descriptors[n, i]
    return sums
