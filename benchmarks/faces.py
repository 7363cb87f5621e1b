"""The adapted face detector against the plain cascade on the CMU+MIT pictures.

The detector never sees the boxes. Its settings were chosen on every second picture, starting with the first,
so the other half is reported too.
"""

import cv2
import numpy as np
import pandas as pd

from benchmarks.measuring import DATA, report
from feldpost.descriptors.box_scores import score_boxes
from feldpost.descriptors.face_boxes import plain_cascade
from feldpost.features.faces import Faces
from feldpost.scans.card import Card

PARTS = {"all": slice(None), "held-out half": slice(1, None, 2)}


def pictures_and_boxes(long_side: int | None) -> tuple[list[Card], list[np.ndarray]]:
    table = pd.read_csv(DATA / "faces" / "boxes.csv")
    cards, boxes = [], []
    for path in sorted((DATA / "faces" / "scans").iterdir()):
        pixels = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
        scale = long_side / max(pixels.shape) if long_side else 1
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        cards.append(Card.of(cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=method)))
        boxes.append(scale * table.loc[table["file"] == path.name, ["x1", "y1", "x2", "y2"]].to_numpy())
    return cards, boxes


def compare(size: str, cards: list[Card], true: list[np.ndarray]) -> None:
    plain = [plain_cascade(cv2.cvtColor(card.pixels, cv2.COLOR_RGB2GRAY)) for card in cards]
    detectors = {
        "adapted": Faces(),
        "verifier alone": Faces(agreement_weight=0),
        "threshold alone": Faces(strongest=len(cards) * 1000),
    }
    found = {name: list(map(faces.fit(cards).detect, cards)) for name, faces in detectors.items()}
    for part, chosen in PARTS.items():
        scores = {
            name: score_boxes(boxes[chosen], true[chosen])
            for name, boxes in {"plain": plain, **found}.items()
        }
        for name, (precision, recall, f1) in scores.items():
            report(
                f"{size}, {part}: F1, {name}",
                100 * f1,
                note=f"precision {precision:.1%}, recall {recall:.1%}",
            )
        gain = 100 * (scores["adapted"].f1 - scores["plain"].f1)
        report(f"{size}, {part}: points of F1 over the plain cascade", gain, at_least=8)
        report(f"{size}, {part}: precision", 100 * scores["adapted"].precision, at_least=94)


def main() -> None:
    compare("as published", *pictures_and_boxes(None))
    compare("long side 800", *pictures_and_boxes(800))


if __name__ == "__main__":
    main()
