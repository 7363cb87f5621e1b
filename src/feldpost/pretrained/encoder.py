"""What feldpost needs of a pretrained network. Nothing outside this package knows which one it is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from feldpost.storage.cache import DiskCache
from feldpost.storage.fingerprints import fingerprint


class Encoding(NamedTuple):
    """What one pass over a picture gives."""

    embedding: np.ndarray
    """Of length 1, in the space that texts are put into too."""
    layout: np.ndarray
    """How the tokens of the middle layers vary down and across the picture."""


class Encoder(ABC, BaseEstimator):
    """Image and text towers, with the heads and the constants that fit their weights."""

    @property
    @abstractmethod
    def name(self) -> str:
        """As `network.model` takes it."""

    @property
    @abstractmethod
    def prompts(self) -> tuple[str, ...]:
        """Sentences with `{}` for a theme's words."""

    @property
    @abstractmethod
    def query_prompts(self) -> tuple[str, ...]:
        """The same for a search."""

    @property
    @abstractmethod
    def probe_constants(self) -> Mapping[str, float]:
        """For `WordProbe`."""

    @abstractmethod
    def portable_params(self) -> dict[str, Any]:
        """The settings that name these same weights on any machine and in any release."""

    @abstractmethod
    def for_turning(self) -> "Encoder":
        """This one if it has orientation heads, or else one that has."""

    @abstractmethod
    def for_doubts(self) -> "Encoder":
        """A larger one, which is worth its time only for doubtful cards."""

    @abstractmethod
    def __fingerprint__(self) -> str:
        """Equal for encoders that give the same numbers."""

    @abstractmethod
    def embed_image(self, pixels: np.ndarray) -> Encoding:
        """One (height, width, 3) sRGB picture."""

    @abstractmethod
    def embed_text(self, text: str) -> np.ndarray:
        """A unit vector."""

    @abstractmethod
    def orientation_heads(self) -> np.ndarray:
        """A row for each number of an `Encoding` and one for the bias, with the columns of `Votes`."""

    @abstractmethod
    def prepare(self) -> None:
        """Be ready for pictures, so that any download comes before the first card."""

    @abstractmethod
    def export(self, folder: Path) -> None:
        """Put into `folder` all that is needed to run pictures offline."""

    @abstractmethod
    def use_export(self, folder: Path) -> None:
        """Run pictures through what `export` put there, whichever release that was."""

    @abstractmethod
    def text_cache(self) -> DiskCache:
        """Where the vectors of words are kept."""

    def embed_words(self, words: str) -> np.ndarray:
        """The unit vector of a theme's words."""
        return self._mean_over(self.prompts, words)

    def embed_query(self, words: str) -> np.ndarray:
        return self._mean_over(self.query_prompts, words)

    def _mean_over(self, templates: tuple[str, ...], words: str) -> np.ndarray:
        prompts = [template.format(words) for template in templates]
        key = fingerprint("words", prompts, self)
        return self.text_cache().remember(key, lambda: unit_mean(list(map(self.embed_text, prompts))))


def default_encoder(folder: str | None = None, precision: str = "int8", model: str | None = None) -> Encoder:
    from feldpost.pretrained.network import Network

    return Network(folder, precision, model)


def unit_mean(vectors: list[np.ndarray]) -> np.ndarray:
    total = np.sum(vectors, axis=0)
    return total / np.linalg.norm(total)
