"""The review page: what its ordering saves in labels, and how quickly it answers with 50,000 cards.

Run with `labels` or `speed` for one of the two.
"""

import csv
import sys
from functools import cache

import numpy as np

from benchmarks.measuring import DATA, report
from feldpost.experiments.scores import Tally
from feldpost.experiments.splits import paper_splits
from feldpost.features.siglip import Siglip
from feldpost.formats.themes import read_themes
from feldpost.labelling.ordering import most_useful
from feldpost.labelling.suggestions import learn
from feldpost.models.reader import Reader
from feldpost.models.targets import target_matrix
from feldpost.orientation.base import Orienter
from feldpost.scans.scan import Cutting, Scan

PAGE, ORDERED, RANDOM = 15, 120, 200
_RANDOM_DRAWS = 5
_FIGURES = (
    "no labels",
    f"{ORDERED // 2} labels in the page's order",
    f"{ORDERED} random labels",
    f"{RANDOM} random labels",
    f"{ORDERED} labels in the page's order",
)


@cache
def labelled_cards(name: str) -> tuple[np.ndarray, np.ndarray, dict[str, str]]:
    """A collection's vectors, its (cards, themes) of booleans, and its themes."""
    themes = read_themes(DATA / name / "themes.csv")
    rows = list(csv.DictReader((DATA / name / "labels.csv").read_text(encoding="utf-8").splitlines()))
    cards = [Scan(DATA / name / "scans" / row["file"]).card(1) for row in rows]
    targets = target_matrix([[row["theme"]] for row in rows], list(themes))
    return Siglip().transform(cards), targets, themes


def replay(
    themes: dict[str, str], vectors: np.ndarray, targets: np.ndarray, test: np.ndarray, seed: int
) -> np.ndarray:
    """Class averages on `test`, with the page's model and with the trained one, for each row of `_FIGURES`.

    The test cards count as judged, so they are never asked for and never guessed at.
    """
    reader, order = Reader(Cutting(), Orienter(), [Siglip()]), np.argsort(list(themes))

    def answered(asked: list[int]) -> tuple[list[float], np.ndarray]:
        is_asked = np.isin(np.arange(len(vectors)), asked)
        given, judged = targets & is_asked[:, None], is_asked | np.isin(np.arange(len(vectors)), test)
        _, scores, probabilities, _ = learn(reader, themes, vectors, given[:, order], vectors[~judged])
        scores, probabilities = scores[:, np.argsort(order)], probabilities[:, np.argsort(order)]
        tallies = [Tally.of(each[test].argmax(axis=1), targets[test]) for each in (probabilities, scores)]
        following = pool[most_useful(scores[pool], vectors[pool], given[pool], judged[pool])]
        return [100 * tally.class_average for tally in tallies], following

    generator = np.random.default_rng(seed)
    pool = generator.permutation(np.setdiff1d(np.arange(len(vectors)), test))
    asked: list[int] = []
    pages = []
    while len(asked) <= ORDERED:
        figures, following = answered(asked)
        pages.append(figures)
        asked += following[:PAGE].tolist()
    draws = [generator.permutation(pool).tolist() for _ in range(_RANDOM_DRAWS)]
    few, many = (np.mean([answered(draw[:n])[0] for draw in draws], axis=0) for n in (ORDERED, RANDOM))
    return np.array([pages[0], pages[len(pages) // 2], few, many, pages[-1]])


def labels_saved(name: str) -> None:
    """Half of each theme's cards may be asked for, and the other half is scored, for five seeds."""
    vectors, targets, themes = labelled_cards(name)
    splits = paper_splits(targets.argmax(axis=1), most=None)
    seeds = np.array([replay(themes, vectors, targets, split.test, at) for at, split in enumerate(splits)])
    for model, figures in zip(
        ("the page's model", "words and labels alone"), seeds.transpose(2, 1, 0), strict=True
    ):
        print(f"{name}, class average in %, {model}:")
        for figure, values in zip(_FIGURES[:-1], figures, strict=False):
            report(f"  {figure}", values.mean())
        error = np.std(figures[-1] - figures[-2], ddof=1) / np.sqrt(len(splits))
        note = f"standard error of the difference {error:.2f}"
        report(f"  {_FIGURES[-1]}", figures[-1].mean(), at_least=round(figures[-2].mean(), 2), note=note)


if __name__ == "__main__":
    parts = sys.argv[1:] or ["labels", "speed"]
    if "labels" in parts:
        labels_saved("newberry")
    if "speed" in parts:
        from benchmarks.review_speed import main

        vectors, targets, themes = labelled_cards("newberry")
        main(vectors, targets.argmax(axis=1), themes)
