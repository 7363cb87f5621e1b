"""Shortlist, for each card, the earlier cards whose coarse layout is most like its own."""

import numpy as np

LAYOUT_SIDE = 16
SHORTLIST = 6
_LEAST_LIKENESS = 0.6
_NEARLY_SQUARE = 0.8
_FREQUENCIES = 8
_ROWS = 128
_BUCKETS = 512


def lookalikes(layouts: np.ndarray, squareness: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs worth a closer look: a card, its quarter turns (as `np.rot90` counts), and an earlier card.

    Looking only backwards halves the work, and still links each of any number of rescans to the first.
    """
    count = len(layouts)
    # Thumbnails lie on their long side, but another crop can change which side of a square card that is.
    cards, turns = np.nonzero(np.array([1, 0, 1, 0], bool) | (squareness > _NEARLY_SQUARE)[:, None])
    spectra = np.stack([_spectra(np.rot90(layouts, turn, axes=(1, 2))) for turn in range(4)], axis=1)
    buckets = min(_BUCKETS, count)
    known = np.pad(spectra[:, 0], ((0, -count % buckets), (0, 0)))
    likeness: np.ndarray = np.zeros((count, 4, min(SHORTLIST, buckets)), np.float32)
    earlier: np.ndarray = np.zeros(likeness.shape, np.int32)
    for start in range(0, len(cards), _ROWS):
        block = cards[start : start + _ROWS], turns[start : start + _ROWS]
        likeness[block], earlier[block] = _most_alike(spectra[block], block[0], known, buckets)
    listed = likeness.shape[2]
    likeness, earlier = likeness.reshape(count, -1), earlier.reshape(count, -1)
    best = np.argsort(-likeness, axis=1, kind="stable")[:, :SHORTLIST]
    card, rank = np.nonzero(np.take_along_axis(likeness, best, axis=1) >= _LEAST_LIKENESS)
    return card, best[card, rank] // listed, earlier[card, best[card, rank]]


def _spectra(layouts: np.ndarray) -> np.ndarray:
    """Unit vectors of the lowest cosine frequencies, under a window that fades the card's edges."""
    place = (np.arange(LAYOUT_SIDE) + 0.5) / LAYOUT_SIDE
    waves = np.cos(np.pi * np.arange(_FREQUENCIES)[:, None] * place) * np.sqrt(np.sin(np.pi * place))
    waves = waves.astype(np.float32)
    spectra = (waves @ np.ascontiguousarray(layouts) @ waves.T).reshape(len(layouts), -1)
    return spectra / (np.linalg.norm(spectra, axis=1, keepdims=True) + 1e-6)


def _most_alike(
    spectra: np.ndarray, cards: np.ndarray, known: np.ndarray, buckets: int
) -> tuple[np.ndarray, np.ndarray]:
    """The best of each of the best buckets: one pass over the scores, where sorting them would take many."""
    first, end = cards[0], (cards[-1] // buckets + 1) * buckets
    scores = spectra @ known[:end].T
    scores[:, first:][np.arange(first, end) >= cards[:, None]] = 0
    scores = scores.reshape(len(cards), -1, buckets)
    listed = min(SHORTLIST, buckets)
    best_buckets = np.argpartition(scores.max(axis=1), -listed, axis=1)[:, -listed:]
    inside = scores[np.arange(len(cards))[:, None], :, best_buckets]
    return inside.max(axis=2), inside.argmax(axis=2) * buckets + best_buckets
