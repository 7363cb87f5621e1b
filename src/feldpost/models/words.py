"""Themes as vectors in the space of the image embeddings."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from feldpost.pretrained.encoder import Encoder, unit_mean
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


def theme_vectors(encoder: Encoder, themes: Mapping[str, str]) -> np.ndarray:
    """A unit vector from each theme's name and its description, which may be empty."""
    return np.stack(list(map_in_order(partial(_theme_vector, encoder), list(themes.items()))))


def _theme_vector(encoder: Encoder, theme: tuple[str, str]) -> np.ndarray:
    """A description counts for more than a name, which may be as vague as "other"."""
    name, description = (text.strip() for text in theme)
    phrases = [f"{name}, {description}", description] if description else [name]
    return unit_mean([encoder.embed_words(phrase) for phrase in phrases])
