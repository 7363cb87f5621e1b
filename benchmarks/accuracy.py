"""Accuracy on real cards, from `feldpost init`, `train` and `sort` beside those of `themes`."""

import csv
import json
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measuring import DATA, report
from benchmarks.processes import new_project, run_parts, timed
from feldpost.formats.sheets import csv_bytes

FIVE = "sift,lbp,gist,color,faces"


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as sheet:
        return list(csv.DictReader(sheet))


def trained(name: str, project: Path, **target: float) -> dict[str, Any]:
    timed(project, "feldpost", "train")
    metrics = json.loads((project / "metrics.json").read_text(encoding="utf-8"))
    chosen = json.loads((project / "work" / "results.json").read_text(encoding="utf-8"))["chosen"]
    low, high = metrics["class_average_interval"].values()
    note = f"{low:.1%} to {high:.1%}; accuracy {metrics['accuracy']:.1%}; {_trust(metrics)}; {chosen}"
    report(f"{name}: class average", 100 * metrics["class_average"], **target, note=note)
    return metrics


def _trust(metrics: dict[str, Any]) -> str:
    return f"{metrics['ok_share']:.1%} ok, {metrics['ok_precision'] or 0:.1%} of those right"


def few_labels(folder: Path) -> None:
    few = new_project(folder / "few", "newberry", "--features", "siglip", settings={"evaluation.most": 5})
    trained("newberry, 5 labels a theme", few, at_least=83)


def other_pictures(folder: Path) -> None:
    project = new_project(folder / "p", "nine-themes", "--features", "siglip")
    timed(project, "feldpost", "train")
    timed(project, "feldpost", "sort", DATA / "corel" / "scans", "--out", folder / "corel")
    doubted = [row["status"] == "review" for row in rows_of(folder / "corel" / "cards.csv")]
    report("corel's photographs under a nine-themes model: share to review", 100 * float(np.mean(doubted)))


def five_features(folder: Path) -> None:
    forests = new_project(folder / "forests", "nine-themes", "--features", FIVE, settings={"tune.trials": 0})
    trained("nine-themes, five features, forests", forests, at_least=55)
    trained(
        "nine-themes, five features, searched",
        new_project(folder / "p", "nine-themes", "--features", FIVE),
        at_least=55,
    )


def corel(folder: Path) -> None:
    half = {"evaluation.most": None}
    options = ["--labels-from-folders", "--features"]
    committee = new_project(
        folder / "gabor", "corel", *options, "gabor", settings=half | {"tune.classifiers": []}
    )
    trained("corel, Gabor and the RBF committee", committee, at_least=67)
    six = new_project(folder / "six", "corel", *options, f"{FIVE},gabor", settings=half)
    trained("corel, search over six features", six, at_least=90)


def shuffled(folder: Path) -> None:
    rows = rows_of(DATA / "nine-themes" / "labels.csv")
    themes = np.random.default_rng(0).permutation([row["theme"] for row in rows]).tolist()
    sheet = [[row["file"], theme] for row, theme in zip(rows, themes, strict=True)]
    (folder / "shuffled.csv").write_bytes(csv_bytes(["file", "theme"], sheet))
    labels = ["--labels", folder / "shuffled.csv"]
    project = new_project(folder / "p", "nine-themes", *labels, settings={"tune.trials": 100})
    trained("nine-themes, shuffled labels, 100 trials (chance is 11.1)", project, at_most=15)


if __name__ == "__main__":
    run_parts([few_labels, other_pictures, five_features, corel, shuffled])
