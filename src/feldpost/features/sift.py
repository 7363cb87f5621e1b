"""Dense SIFT, counted as spatial visual words (Grzeszick, Rothacker and Fink, 2013).

A spatial word is a descriptor with its quarter of the card appended. The quarter weighs more than any
difference in looks, so each word belongs to one quarter and only that quarter's words are searched.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Annotated, Any, Self

import cv2
import numpy as np
from annotated_types import Ge, Le, MinLen

from feldpost.descriptors.codebook import count_words, learn_words
from feldpost.descriptors.dense_sift import BINS, LENGTH, descriptors_at, grid_starts, pool_gradients
from feldpost.errors import UsageError
from feldpost.features.base import Feature
from feldpost.scans.card import Card, Pixels
from feldpost.storage.fingerprints import fingerprint
from feldpost.workers import map_in_order

QUARTERS = 4
_BLOCK = 1024  # descriptors held at once


class Sift(Feature):
    """The square root of each word's frequency. `words_` holds an equal share of words for each quarter."""

    cost = 45.0
    version = 1

    def __init__(
        self,
        codebook_size: Annotated[int, Ge(4)] = 1000,
        step: Annotated[int, Ge(1), Le(100)] = 5,
        bin_sizes: Annotated[tuple[Annotated[int, Ge(1), Le(50)], ...], MinLen(1)] = (4, 6, 8, 10),
        samples_per_card: Annotated[int, Ge(1), Le(20_000)] = 1000,
    ) -> None:
        self.codebook_size = codebook_size
        self.step = step
        self.bin_sizes = bin_sizes
        self.samples_per_card = samples_per_card

    def fit(self, cards: Sequence[Card], y: Any = None) -> Self:
        sampled = len(cards) * self.samples_per_card
        if self.codebook_size > sampled:
            raise UsageError(
                f"sift: codebook_size {self.codebook_size} is more than the {sampled} descriptors sampled "
                f"from {len(cards)} card(s). Lower codebook_size, raise samples_per_card or add cards."
            )
        key = fingerprint([(card.key, card.turn) for card in cards], self.get_params(), self.version)
        self.words_ = cards[0].cache.remember(f"words/{key}", lambda: self._learn_words(cards))
        return self

    def describe(self, card: Card) -> np.ndarray:
        words = np.array_split(self.words_, QUARTERS)
        counts = [np.zeros(len(share)) for share in words]
        for pooled, bin_size, quarter, tops, lefts in self._grids(card.pixels):
            for start in range(0, len(tops), _BLOCK):
                descriptors, flat = descriptors_at(
                    pooled, bin_size, tops[start:][:_BLOCK], lefts[start:][:_BLOCK]
                )
                counts[quarter] += count_words(descriptors, flat.sum(), words[quarter])
        histogram = np.concatenate(counts)
        return np.sqrt(histogram / histogram.sum())

    def _learn_words(self, cards: Sequence[Card]) -> np.ndarray:
        step = fingerprint("sample", self.step, self.bin_sizes, self.samples_per_card, self.version)
        samples = list(
            map_in_order(
                lambda card: card.remember(step, lambda: self._sample(card)),
                cards,
                "Sampling SIFT descriptors",
            )
        )
        shares = np.array_split(np.arange(self.codebook_size), QUARTERS)

        def learn(quarter: int) -> np.ndarray:
            descriptors = np.concatenate([sample[quarter] for sample in samples]) / np.float32(255)
            return learn_words(descriptors, len(shares[quarter]), seed=quarter)

        return np.concatenate(list(map_in_order(learn, range(QUARTERS), "Learning visual words")))

    def _sample(self, card: Card) -> np.ndarray:
        """Descriptors drawn evenly from quarters and bin sizes, a byte a number: (4, n, 128)."""
        pixels = card.pixels
        random = np.random.default_rng(int(pixels.sum()))
        each = -(-self.samples_per_card // (QUARTERS * len(self.bin_sizes)))
        drawn: list[list[np.ndarray]] = [[] for _ in range(QUARTERS)]
        for pooled, bin_size, quarter, tops, lefts in self._grids(pixels):
            chosen = random.choice(len(tops), each, replace=each > len(tops))
            descriptors, flat = descriptors_at(pooled, bin_size, tops[chosen], lefts[chosen])
            drawn[quarter].append(np.pad(descriptors, ((0, flat.sum()), (0, 0))))
        return np.rint(255 * np.reshape(drawn, (QUARTERS, -1, LENGTH))).astype(np.uint8)

    def _grids(self, pixels: Pixels) -> Iterator[tuple[np.ndarray, int, int, np.ndarray, np.ndarray]]:
        """For each bin size and quarter: pooled gradients, both of those, and the descriptors' places."""
        largest = max(self.bin_sizes)
        grey = _grey_at_least(pixels, (BINS - 1) * largest + 2 * self.step + 4)
        for bin_size in self.bin_sizes:
            rows, columns = (self._halves(length, bin_size) for length in grey.shape)
            pooled = pool_gradients(grey, bin_size, np.concatenate(rows))
            for quarter, (tops, lefts) in enumerate(product(rows, columns)):
                yield pooled, bin_size, quarter, np.repeat(tops, len(lefts)), np.tile(lefts, len(tops))

    def _halves(self, length: int, bin_size: int) -> tuple[np.ndarray, np.ndarray]:
        starts = grid_starts(length, self.step, bin_size, max(self.bin_sizes))
        early = 2 * starts + (BINS - 1) * bin_size < length
        return starts[early], starts[~early]


def _grey_at_least(pixels: Pixels, side: int) -> np.ndarray:
    """Grey in 0..1. A sliver of a card is widened, so that each quarter holds a descriptor."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    below, right = (max(side - length, 0) for length in grey.shape)
    return cv2.copyMakeBorder(grey, 0, below, 0, right, cv2.BORDER_REPLICATE) / np.float32(255)
