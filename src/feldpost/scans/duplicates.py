"""Group the copies of one card: shortlist by layout, align ever more finely, then compare part by part."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np

from feldpost.scans.alignment import BATCH_PIXELS, aligned, blurred, detail, evened, laid_over
from feldpost.scans.card import Card
from feldpost.scans.lookalikes import LAYOUT_SIDE, lookalikes
from feldpost.scans.signature import SIDE, signature, squareness_of, thumbnails_of

_SIGNATURE_STEP = "signature 1"
# Each round of alignment: the side in pixels, its steps, the least correlation, the pairs kept per card.
_ROUNDS = ((LAYOUT_SIDE, 4, 0.7, 2), (32, 2, 0.75, 1), (SIDE, 2, 0.85, 1))
_MOST_MISMATCH = 0.4
_LEAST_COVERAGE = 0.18
"""Below this share of print, one card cannot be told from the next with the same printed form."""
_SPARSE_COVERAGE = 0.3
_MOST_SPARSE_MISMATCH = 0.15


@dataclass(frozen=True)
class _Pairs:
    cards: np.ndarray
    turns: np.ndarray
    earlier: np.ndarray
    warps: np.ndarray

    def __getitem__(self, which: np.ndarray | slice) -> "_Pairs":
        return _Pairs(self.cards[which], self.turns[which], self.earlier[which], self.warps[which])

    def pictures(self, of_cards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's two pictures, the first turned like the second."""
        first = of_cards[self.cards]
        for turn in (1, 2, 3):
            first[self.turns == turn] = np.rot90(first[self.turns == turn], turn, axes=(1, 2))
        return first, of_cards[self.earlier]


def duplicate_signature(card: Card) -> np.ndarray:
    return card.remember(_SIGNATURE_STEP, lambda: signature(card.pixels))


def group_duplicates(signatures: np.ndarray) -> np.ndarray:
    """One number per card, from 0 in order of first appearance, and equal for the copies of one card."""
    if len(signatures) < 2:
        return np.arange(len(signatures))
    firsts: dict[bytes, int] = {}
    digests = (hashlib.sha256(row.tobytes()).digest() for row in signatures)
    parents = np.array([firsts.setdefault(digest, card) for card, digest in enumerate(digests)])
    rescans, originals = _rescans(signatures, np.fromiter(firsts.values(), int))
    parents[rescans] = originals
    # Every card points to itself or to one earlier card, so each chain ends at its group's first.
    while (parents != parents[parents]).any():
        parents = parents[parents]
    return np.unique(parents, return_inverse=True)[1]


def _rescans(signatures: np.ndarray, distinct: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The cards that repeat an earlier one, and for each that earlier card."""
    thumbnails = thumbnails_of(signatures)
    coverage = np.zeros(len(signatures))
    layouts = np.zeros((len(signatures), LAYOUT_SIDE, LAYOUT_SIDE), np.float32)
    for part in _batches(len(distinct), SIDE):
        cards = distinct[part]
        coverage[cards] = _coverage(thumbnails[cards])
        layouts[cards] = evened(detail(thumbnails[cards], LAYOUT_SIDE))
    printed = np.flatnonzero(coverage >= _LEAST_COVERAGE)
    if len(printed) < 2:
        return printed[:0], printed[:0]
    cards, turns, earlier = lookalikes(layouts[printed], squareness_of(signatures)[printed])
    unmoved = np.tile(np.eye(3, dtype=np.float32), (len(cards), 1, 1))
    pairs = _Pairs(printed[cards], turns, printed[earlier], unmoved)
    for side, steps, least_correlation, kept in _ROUNDS:
        pairs, correlations = _align(pairs, layouts if side == LAYOUT_SIDE else thumbnails, side, steps)
        pairs = pairs[(correlations >= least_correlation) & (_ranks(pairs.cards, correlations) < kept)]
    is_sparse = np.maximum(coverage[pairs.cards], coverage[pairs.earlier]) < _SPARSE_COVERAGE
    same = _mismatches(pairs, thumbnails) <= np.where(is_sparse, _MOST_SPARSE_MISMATCH, _MOST_MISMATCH)
    return pairs.cards[same], pairs.earlier[same]


def _batches(count: int, side: int) -> list[slice]:
    size = BATCH_PIXELS // side**2
    return [slice(start, start + size) for start in range(0, count, size)]


def _coverage(thumbnails: np.ndarray) -> np.ndarray:
    """The share of a card, within its edges, whose detail is at least a fifth of its strongest."""
    strength = np.abs(detail(thumbnails, SIDE)[:, 5:-5, 5:-5]).reshape(len(thumbnails), -1)
    place = strength.shape[1] * 99 // 100
    strongest = np.partition(strength, place, axis=1)[:, place, None]
    return np.count_nonzero(strength > np.maximum(strongest / 5, 0.5), axis=1) / strength.shape[1]


def _align(pairs: _Pairs, pictures: np.ndarray, side: int, steps: int) -> tuple[_Pairs, np.ndarray]:
    warps, correlations = np.empty_like(pairs.warps), np.empty(len(pairs.cards))
    for part in _batches(len(pairs.cards), side):
        first, second = pairs[part].pictures(pictures)
        if side != LAYOUT_SIDE:
            first, second = evened(detail(first, side)), evened(detail(second, side))
        warps[part], correlations[part] = aligned(first, second, pairs.warps[part], steps)
    return replace(pairs, warps=warps), correlations


def _ranks(cards: np.ndarray, correlations: np.ndarray) -> np.ndarray:
    """Each pair's place among its card's pairs, 0 for the best. `cards` is sorted."""
    ranks = np.empty(len(cards), int)
    ranks[np.lexsort((-correlations, cards))] = np.arange(len(cards)) - np.searchsorted(cards, cards)
    return ranks


def _mismatches(pairs: _Pairs, thumbnails: np.ndarray) -> np.ndarray:
    mismatches = np.empty(len(pairs.cards))
    for part in _batches(len(pairs.cards), SIDE):
        first, second = pairs[part].pictures(thumbnails)
        seen, shared = laid_over(detail(second, SIDE), pairs.warps[part])
        mismatches[part] = _worst_part(detail(first, SIDE) * shared, seen)
    return mismatches


def _worst_part(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """How far the least alike part of two aligned pictures differs: 0 not at all, about 1 wholly.

    Cards of one series agree nearly everywhere, so an average would miss the other greeting or figure.
    """
    own, other, common = (blurred(both, 0.6, 16) for both in (first**2, second**2, first * second))
    mean = own.mean(axis=(1, 2), keepdims=True)
    gain = np.sqrt((mean + 1e-3) / (other.mean(axis=(1, 2), keepdims=True) + 1e-3))
    other, common = other * gain**2, common * gain
    # A tone curve changes contrast from part to part, but only so far.
    local_gain = np.sqrt((own + 1e-6) / (other + 1e-6)).clip(0.6, 1 / 0.6)
    energy = own / local_gain + other * local_gain
    return ((energy - 2 * common) / (energy + 0.25 * mean + 1)).max(axis=(1, 2))
