"""Tables 1 to 4 of Grzeszick and Fink, "Recognizing Scene Categories of Historical Postcards"."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from feldpost.descriptors.box_scores import score_boxes
from feldpost.descriptors.face_boxes import plain_cascade
from feldpost.experiments.scores import Tally
from feldpost.experiments.splits import Split, paper_splits
from feldpost.experiments.table import MISSING, Table, percent
from feldpost.features.base import Feature
from feldpost.features.faces import Faces
from feldpost.features.gist import Gist
from feldpost.features.sift import Sift
from feldpost.models.forest import Forest
from feldpost.models.member import Member
from feldpost.orientation.svm import tiny_image
from feldpost.scans.card import Card
from feldpost.workers import map_in_order, watched

FEATURES = {"gist": "GIST", "sift": "SIFT words", "lbp": "LBP", "color": "Colour", "faces": "Faces"}
_ENSEMBLES = (("sift",), ("sift", "gist", "faces"), ("sift", "gist", "color"), tuple(FEATURES))


@dataclass(frozen=True)
class Scanned:
    """Cards as they lay on the scanner, and the turn that makes each upright."""

    cards: Sequence[Card]
    turns: np.ndarray

    @classmethod
    def in_landscape(cls, upright: Sequence[Card]) -> "Scanned":
        """As in the paper, where the portrait cards lay on their side."""
        shapes = np.array(list(map_in_order(lambda card: card.pixels.shape, upright)))
        turns = np.where(shapes[:, 0] > shapes[:, 1], 90, 0)
        return cls([card.turned(-int(turn)) for card, turn in zip(upright, turns, strict=True)], turns)

    def turned(self, turns: np.ndarray) -> list[Card]:
        return [card.turned(int(turn)) for card, turn in zip(self.cards, turns, strict=True)]


def theme_tables(
    scanned: Scanned,
    targets: np.ndarray,
    features: Mapping[str, Feature],
    splits: Sequence[Split],
    sample: int,
) -> list[Table]:
    """Tables 1 to 3. `features` are the paper's five, fitted; `sample` cards teach table 1's codebooks."""
    tiny = np.stack(list(map_in_order(lambda card: tiny_image(card.pixels), scanned.cards, "Tiny images")))
    # The paper orients all cards, those that the forests learn from too.
    conditions: dict[str, Sequence[Sequence[Card]]] = {
        "Unoriented": [scanned.cards] * len(splits),
        "Oriented": [scanned.turned(_predict_turns(tiny, scanned.turns, split)) for split in splits],
        "True orientation": [scanned.turned(scanned.turns)] * len(splits),
    }
    scores = {
        (condition, name): _forest_scores(features[name], cards, targets, splits, balanced=False)
        for condition, cards in conditions.items()
        for name in FEATURES
    }
    corrected = {
        name: _forest_scores(features[name], conditions["Oriented"], targets, splits, balanced=True)
        for name in FEATURES
    }

    def figures(members: Sequence[Sequence[np.ndarray]]) -> list[str]:
        tallies = [
            Tally.of(np.sum(each, axis=0).argmax(axis=1), targets[split.test])
            for *each, split in zip(*members, splits, strict=True)
        ]
        return [
            percent([each.accuracy for each in tallies]),
            percent([each.class_average for each in tallies]),
        ]

    alone = [
        [title, *(figures([scores[condition, name]])[0] for condition in conditions)]
        for name, title in FEATURES.items()
    ]
    together = [
        [
            " x ".join(FEATURES[name] for name in names),
            *figures([scores["Oriented", name] for name in names]),
            *figures([corrected[name] for name in names]),
        ]
        for names in _ENSEMBLES
    ]
    columns = ["Features", "Accuracy", "Class average", "Accuracy, prior out", "Class average, prior out"]
    note = "Oriented by the tiny-image SVM. The last two columns take the themes' prior out of each forest."
    return [
        _orientation_table(scanned, tiny, sample),
        Table("table-2", "Table 2: accuracy of one forest on each feature", ["Feature", *conditions], alone),
        Table("table-3", "Table 3: ensembles by the product rule", columns, together, note),
    ]


def _forest_scores(
    feature: Feature,
    cards: Sequence[Sequence[Card]],
    targets: np.ndarray,
    splits: Sequence[Split],
    balanced: bool,
) -> list[np.ndarray]:
    """The test cards' scores in each split, which has its own list of cards."""
    describe = feature.describer()

    def fit(job: tuple[np.ndarray, Split]) -> np.ndarray:
        vectors, split = job
        member = Member(Forest(balanced=balanced)).fit(vectors[split.train], targets[split.train])
        return member.scores(vectors[split.test])

    described = watched(cards, len(cards), f"Forests on {feature.name}")
    vectors = [np.stack(list(map_in_order(describe, each))) for each in described]
    return list(map_in_order(fit, list(zip(vectors, splits, strict=True))))


def _predict_turns(vectors: np.ndarray, turns: np.ndarray, split: Split) -> np.ndarray:
    if len(set(turns[split.train])) < 2:
        return np.full(len(turns), turns[split.train][0])
    svm = make_pipeline(StandardScaler(), SVC(class_weight="balanced"))
    return svm.fit(vectors[split.train], turns[split.train]).predict(vectors)


def _orientation_table(scanned: Scanned, tiny: np.ndarray, sample: int) -> Table:
    kinds, classes = np.unique(scanned.turns, return_inverse=True)
    splits = paper_splits(classes)
    teachers = sorted(scanned.cards, key=lambda card: card.key)[:sample]
    described = [
        ("Tiny image", tiny),
        ("GIST", Gist(orientations=(8, 8, 4)).transform(scanned.cards)),
        *(("SIFT words", Sift(size).fit(teachers).transform(scanned.cards)) for size in (100, 1000)),
    ]

    def row(name: str, length: str, answers: Sequence[np.ndarray]) -> list[str]:
        tallies = [
            Tally(
                (answer == scanned.turns)[split.test].astype(float),
                np.eye(len(kinds), dtype=bool)[classes[split.test]],
            )
            for answer, split in zip(answers, splits, strict=True)
        ]
        by_kind = (
            [each.right[each.themes[:, kind]].mean() for each in tallies if each.themes[:, kind].any()]
            for kind in range(len(kinds))
        )
        shares = [each.accuracy for each in tallies], *by_kind, [each.class_average for each in tallies]
        return [name, length, *map(percent, shares)]

    rows = [row("Nothing", MISSING, [np.zeros(len(tiny))] * len(splits))]
    for name, vectors in described:
        rows.append(
            row(name, str(vectors.shape[1]), [_predict_turns(vectors, scanned.turns, s) for s in splits])
        )
    columns = ["Feature", "Length", "Right", *(f"Turn {kind}" for kind in kinds), "Class average"]
    note = "An SVM tells which turn a card needs. Where portrait cards were laid on their side, they need 90."
    return Table("table-1", "Table 1: orientation by feature", columns, rows, note)


def faces_table(cards: Sequence[Card], true_boxes: Sequence[np.ndarray], faces: Faces) -> Table:
    """Table 4. The detector adapts to these cards without their boxes."""

    def plain(card: Card) -> np.ndarray:
        return plain_cascade(cv2.cvtColor(card.pixels, cv2.COLOR_RGB2GRAY))

    rows = []
    for name, detect in (("Cascade", plain), ("Cascade and adaptation", faces.fit(cards).detect)):
        found = list(map_in_order(detect, cards, name))
        rows.append([name, *map(percent, score_boxes(found, true_boxes))])
    note = (
        f"{sum(map(len, true_boxes))} faces on {len(cards)} pictures at working size; a hit overlaps by 0.3."
    )
    return Table("table-4", "Table 4: face detection", ["Method", "Precision", "Recall", "F1"], rows, note)
