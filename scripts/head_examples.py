"""The pictures that the shipped heads learn from, each passed through the network in all four turns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np

from feldpost.demo.drawn import THEMES, draw_card
from feldpost.pretrained.network import Network
from feldpost.scans.card import TURNS, Pixels, turn_pixels
from feldpost.scans.cut import cut_scan
from feldpost.storage.cache import DiskCache
from feldpost.storage.fingerprints import fingerprint
from feldpost.workers import map_in_order
from scripts import drawn_sides


@dataclass(frozen=True)
class Example:
    collection: str
    kind: str
    """`front` or `drawn back`, both upright; `back`, which may lie any way; `abstract`, with no way up."""
    load: Callable[[], Pixels]


def examples(data: Path) -> list[Example]:
    return [*_real(data), *_drawn(data)]


def looks(network: Network, chosen: list[Example]) -> np.ndarray:
    """(examples, turns, embedding then layout), cached by the pictures' pixels."""
    return np.stack(list(map_in_order(partial(_four_looks, network), chosen)))


def _four_looks(network: Network, example: Example) -> np.ndarray:
    pixels = example.load()

    def compute() -> np.ndarray:
        seen = [network.embed_image(turn_pixels(pixels, turn)) for turn in TURNS]
        return np.array([np.append(look.embedding, look.layout) for look in seen])

    key = fingerprint("four looks", pixels, network)
    return DiskCache().remember(key, compute)


def _real(data: Path) -> Iterator[Example]:
    # The Newberry batch of nine-themes, and its Pomona cards that are also in two-sided, would be repeats.
    nine = data / "nine-themes" / "scans"
    pomona = {path.name: path for path in [*nine.glob("pomona/*"), *data.glob("two-sided/*.jpg")]}
    collections = {
        "newberry": sorted(data.glob("newberry/scans/*")),
        "france": sorted(nine.glob("france/*")),
        "press": sorted(nine.glob("press/*")),
        "pomona": sorted(pomona.values()),
        "corel": sorted(data.glob("corel/scans/*/*"))[::4],
    }
    for collection, paths in collections.items():
        for path in paths:
            kind = "back" if path.match("two-sided/?Pv*") else "front"
            yield Example(collection, kind, partial(_card, path))


def _drawn(data: Path) -> Iterator[Example]:
    photographs = sorted(data.glob("corel/scans/*/*"))[1::10]
    for number, path in enumerate(photographs):
        yield Example("drawn", "front", partial(_written, path, number))
    for theme, seed in product(THEMES, range(1000, 1008)):
        yield Example("drawn", "front", partial(draw_card, theme, seed))
    for draw, kind, count in [
        (drawn_sides.drawn_back, "drawn back", 120),
        (drawn_sides.unused_back, "drawn back", 40),
        (drawn_sides.verse_front, "front", 25),
        (drawn_sides.abstract_front, "abstract", 80),
    ]:
        for number in range(count):
            yield Example("drawn", kind, partial(_seeded, draw, number))


def _card(path: Path) -> Pixels:
    return cut_scan(path)[0].pixels


def _written(path: Path, seed: int) -> Pixels:
    return _seeded(partial(drawn_sides.written_front, _card(path)), seed)


def _seeded(draw: Callable[[np.random.Generator], Pixels], seed: int) -> Pixels:
    return draw(np.random.default_rng(seed))
