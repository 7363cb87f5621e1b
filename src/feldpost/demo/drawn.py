"""A seeded collection of drawn postcards, so that the demo and the tests need no download."""

import csv
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from feldpost.demo import subjects
from feldpost.demo.backdrop import lay_on_backdrop
from feldpost.demo.pen import Pen
from feldpost.demo.printing import print_card
from feldpost.scans.card import TURNS, Pixels, turn_pixels
from feldpost.workers import map_in_order


class _Subject(NamedTuple):
    draw: Callable[[Pen], None]
    share: float
    tall_chance: float
    description: str


_SUBJECTS = {
    "landscape": _Subject(
        subjects.landscape, 0.25, 0.2, "a landscape with mountains, hills, trees or a lake"
    ),
    "townscape": _Subject(subjects.townscape, 0.2, 0.3, "a street of houses in a town, with a church tower"),
    "portrait": _Subject(subjects.portrait, 0.17, 0.7, "a portrait of a woman, a soldier or a couple"),
    "ships": _Subject(subjects.ships, 0.13, 0.2, "a steamer or a sailing ship at sea"),
    "flowers": _Subject(subjects.flowers, 0.11, 0.6, "a bouquet of roses or daisies"),
    "greeting": _Subject(subjects.greeting, 0.08, 0.4, "good wishes in large lettering inside a frame"),
    "flags": _Subject(subjects.flags, 0.06, 0.4, "waving flags on poles, often with a laurel wreath"),
}
THEMES = {theme: subject.description for theme, subject in _SUBJECTS.items()}

_BATCH_BACKDROPS = {"album": ["red"], "shoebox": ["black"], "bequest": ["white", "grey"]}
_FEWEST_OF_A_THEME = 2


@dataclass(frozen=True)
class _Plan:
    folder: str
    file: str
    theme: str
    batch: str
    turn: int
    seed: int


def draw_card(theme: str, seed: int) -> Pixels:
    """An upright card with no backdrop, 840 pixels long."""
    rng = np.random.default_rng([seed, list(THEMES).index(theme)])
    subject, short_side = _SUBJECTS[theme], int(rng.integers(525, 560))
    size = (840, short_side) if rng.random() < subject.tall_chance else (short_side, 840)
    return print_card(subject.draw, size, rng)


def write_collection(folder: Path, *, cards: int = 240, unseen: int = 24, seed: int = 0) -> None:
    """Write `scans/` with `labels.csv` and `themes.csv`, `unseen/`, and `truth.csv` for both folders.

    `labels.csv` names files from `scans/` and `truth.csv` from `folder`. A turn is the degrees clockwise
    that make the card upright; corners are x, y clockwise from the top left of the card as it lies.
    """
    rng = np.random.default_rng(seed)
    labelled = _plan("scans", "card", cards, rng)
    plans = labelled + _plan("unseen", "new", unseen, rng)
    for name in ("scans", "unseen"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    corners = map_in_order(lambda plan: _write_scan(folder, plan), plans, "Drawing postcards")
    truth = [
        (f"{plan.folder}/{plan.file}", plan.theme, plan.turn, found)
        for plan, found in zip(plans, corners, strict=True)
    ]
    labels = [(plan.file, plan.theme, plan.batch, plan.turn) for plan in labelled]
    _write_table(folder / "truth.csv", ("file", "theme", "turn", "corners"), truth)
    _write_table(folder / "themes.csv", ("theme", "description"), THEMES.items())
    _write_table(folder / "labels.csv", ("file", "theme", "batch", "turn"), labels)


def _plan(folder: str, stem: str, count: int, rng: np.random.Generator) -> list[_Plan]:
    themes = (list(THEMES) * _FEWEST_OF_A_THEME)[:count]
    while len(themes) < count:
        themes.append(min(THEMES, key=lambda theme: themes.count(theme) / _SUBJECTS[theme].share))
    # Dealing the batches out theme by theme keeps the backdrop from giving the theme away.
    themes.sort()
    batches = list(_BATCH_BACKDROPS)
    return [
        _Plan(
            folder,
            f"{stem}_{number:04}.jpg",
            themes[index],
            batches[index % len(batches)],
            turn=int(rng.choice(TURNS, p=(0.55, 0.18, 0.09, 0.18))),
            seed=int(rng.integers(2**62)),
        )
        for number, index in enumerate(rng.permutation(count), 1)
    ]


def _write_scan(folder: Path, plan: _Plan) -> str:
    """Returns the card's corners."""
    card = turn_pixels(draw_card(plan.theme, plan.seed), -plan.turn)
    backdrops = _BATCH_BACKDROPS[plan.batch]
    backdrop = backdrops[plan.seed % len(backdrops)]
    scan, (outline,) = lay_on_backdrop([card], backdrop, plan.seed, skew=5, rounding=0.008 * (plan.seed % 3))
    Image.fromarray(scan).save(folder / plan.folder / plan.file, quality=88)
    return " ".join(str(round(number)) for number in outline.flat)


def _write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])
