"""The review page: what its ordering saves in labels, and how quickly it answers with 50,000 cards.

Run with `labels` or `speed` for one of the two.
"""

import csv
import sys
from functools import cache

import numpy as np

from benchmarks.measuring import DATA, report
from feldpost.catalogue.themes import read_themes
from feldpost.experiments.scores import Tally
from feldpost.experiments.splits import paper_splits
from feldpost.features.siglip import Siglip, embedding_of
from feldpost.models.ensemble import target_matrix
from feldpost.models.probe import WordProbe
from feldpost.models.words import theme_vectors
from feldpost.pretrained.network import Network
from feldpost.review.ordering import most_useful
from feldpost.review.suggestions import learn
from feldpost.scans.scan import Scan

PAGE, ORDERED, RANDOM = 15, 120, 200
_RANDOM_DRAWS = 10


@cache
def labelled_cards(name: str) -> tuple[np.ndarray, np.ndarray, dict[str, str]]:
    """A collection's vectors, its (cards, themes) of booleans, and its themes."""
    themes = read_themes(DATA / name / "themes.csv")
    rows = list(csv.DictReader((DATA / name / "labels.csv").read_text(encoding="utf-8").splitlines()))
    cards = [Scan(DATA / name / "scans" / row["file"]).card(1) for row in rows]
    targets = target_matrix([[row["theme"]] for row in rows], list(themes))
    return embedding_of(Siglip().transform(cards)), targets, themes


def replayed(words: np.ndarray, vectors: np.ndarray, targets: np.ndarray) -> list[int]:
    """The cards in the order that the page asks for them, when each page is answered from `targets`."""
    asked: list[int] = []
    while len(asked) < ORDERED:
        judged = np.isin(np.arange(len(vectors)), asked)
        given = targets & judged[:, None]
        asked += most_useful(learn(words, vectors, given)[0], vectors, given, judged)[:PAGE].tolist()
    return asked


def labels_saved(name: str) -> None:
    """Half of each theme's cards may be asked for, and the other half is scored, for five seeds."""
    vectors, targets, themes = labelled_cards(name)
    words, labels = theme_vectors(Network(), themes), targets.argmax(axis=1)

    def class_average(rows: np.ndarray, test: np.ndarray) -> float:
        probe = WordProbe(words).fit(vectors[rows], labels[rows])
        return 100 * Tally.of(probe.predict(vectors[test]), targets[test]).class_average

    generator = np.random.default_rng(0)
    counts = range(0, ORDERED + 1, PAGE)
    ordered, random = [], []
    for split in paper_splits(labels, most=None):
        pool = generator.permutation(split.train)
        asked = pool[replayed(words, vectors[pool], targets[pool])]
        ordered.append([class_average(asked[:count], split.test) for count in counts])
        draws = [generator.permutation(pool) for _ in range(_RANDOM_DRAWS)]
        scores = [[class_average(draw[:count], split.test) for count in (ORDERED, RANDOM)] for draw in draws]
        random.append(np.mean(scores, axis=0))
    curve, (few, many) = np.mean(ordered, axis=0), np.mean(random, axis=0)
    error = np.std(np.array(ordered)[:, -1] - np.array(random)[:, -1], ddof=1) / np.sqrt(len(ordered))
    report(f"{name}: class average with {ORDERED} random labels, %", few)
    report(f"{name}: with {RANDOM} random labels", many)
    note = f"standard error of the difference {error:.2f}"
    report(f"{name}: with {ORDERED} in the page's order", curve[-1], at_least=round(many, 2), note=note)
    print("  page by page:", ", ".join(f"{n}: {score:.1f}" for n, score in zip(counts, curve, strict=True)))


if __name__ == "__main__":
    parts = sys.argv[1:] or ["labels", "speed"]
    if "labels" in parts:
        labels_saved("newberry")
    if "speed" in parts:
        from benchmarks.review_speed import main

        vectors, targets, themes = labelled_cards("newberry")
        main(vectors, targets.argmax(axis=1), themes)
