"""Themes as vectors in the space of the image embeddings."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from feldpost.models.relevance import directions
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


_VIEWS = """a building, a church, a street, a town, a house, a bridge, a castle, a landscape, mountains,
the sea, trees, a garden"""
_PEOPLE = "people, a man, a woman, children, a baby, a couple, a crowd, soldiers"
_OTHERS = """flowers, fruit, food, a drink, birds, animals, a horse, a dog, a cat, a room, snow, a ship,
a train, a car, a flag, a greeting, a holiday, a joke, a poem, love, religion, sport, music, work, war,
politics, advertising, a statue, a map, an ornament, christmas, easter, a birthday, the new year, a wedding,
a national holiday, a costume party, a harvest, winter, summer, a school, a bathing beach, a bicycle,
an aeroplane, a factory, ruins, a painting, books"""
_SYNONYM, _COVERS_A_FAMILY = 0.6, 0.33
_FEWEST_RIVALS = 8


def rival_vectors(encoder: Encoder, words: np.ndarray) -> np.ndarray:
    """What postcards commonly show, without what the themes of these `words` say too."""
    views, people, others = (
        theme_vectors(encoder, dict.fromkeys(names.split(","), "")) for names in (_VIEWS, _PEOPLE, _OTHERS)
    )
    centre = np.vstack([views, people, others]).mean(axis=0)

    def closeness(vectors: np.ndarray) -> np.ndarray:
        return (directions(vectors, centre) @ directions(words, centre).T).max(axis=1)

    # A theme such as "views" or "portraits" would lose to each kind of itself.
    families = [each for each in (views, people) if closeness(each.mean(axis=0)[None]) < _COVERS_A_FAMILY]
    rivals = np.vstack([*families, others])
    return rivals[closeness(rivals) <= max(_SYNONYM, np.sort(closeness(rivals))[_FEWEST_RIVALS])]


def theme_vectors(encoder: Encoder, themes: Mapping[str, str]) -> np.ndarray:
    """A unit vector from each theme's name and its description, which may be empty."""
    return np.stack(list(map_in_order(partial(_theme_vector, encoder), list(themes.items()))))


def _theme_vector(encoder: Encoder, theme: tuple[str, str]) -> np.ndarray:
    """A description counts for more than a name, which may be as vague as "other"."""
    name, description = (text.strip() for text in theme)
    phrases = [f"{name}, {description}", description] if description else [name]
    return unit_mean([encoder.embed_words(phrase) for phrase in phrases])
