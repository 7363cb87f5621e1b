"""Themes and queries as vectors in the space of the image embeddings."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from feldpost.pretrained.network import Network, graph_cache
from feldpost.storage.cache import DiskCache
from feldpost.storage.fingerprints import code_version, fingerprint
from feldpost.workers import map_in_order

PAPER_THEMES = {
    "cartoon": "a comic drawing or caricature",
    "destruction": "ruins of houses and churches wrecked by shelling",
    "frontline": "soldiers at the front, in a trench or on a battlefield",
    "landscape": "a view of a town, a village, a street or the countryside",
    "love & poem": "a loving couple, hearts or a romantic verse",
    "patriotism": "national flags, emblems and patriotic slogans",
    "portrait": "one person or a group posing for the camera",
    "weapons": "artillery, tanks, warships or warplanes",
    "other": "an object, a memorial, a sculpture or the inside of a building",
}
_TEMPLATES = (
    "an old postcard of {}",
    "a vintage postcard about {}",
    "a vintage illustration of {}",
    "an old photograph of {}",
)


def theme_vectors(network: Network, themes: Mapping[str, str]) -> np.ndarray:
    """(themes, 768) unit vectors from each theme's name and its description, which may be empty."""
    return np.stack(list(map_in_order(partial(_theme_vector, network), list(themes.items()))))


def query_vector(network: Network, text: str) -> np.ndarray:
    """The (768,) unit vector to search for `text` with."""
    key = fingerprint("words", text, network, code_version(__name__))
    prompts = [template.format(text) for template in _TEMPLATES]
    return DiskCache(graph_cache()).remember(
        key, lambda: _unit_mean([network.read(prompt) for prompt in prompts])
    )


def _theme_vector(network: Network, theme: tuple[str, str]) -> np.ndarray:
    """A description counts for more than a name, which may be as vague as "other"."""
    name, description = (text.strip() for text in theme)
    phrases = [f"{name}, {description}", description] if description else [name]
    return _unit_mean([query_vector(network, phrase) for phrase in phrases])


def _unit_mean(vectors: list[np.ndarray]) -> np.ndarray:
    total = np.sum(vectors, axis=0)
    return total / np.linalg.norm(total)
