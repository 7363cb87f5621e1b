"""The tables and pictures that show how a training run did on its test cards."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from feldpost.experiments import charts, evaluation
from feldpost.experiments.evaluation import Outcome
from feldpost.experiments.results import Results
from feldpost.formats.sheets import csv_bytes
from feldpost.pipeline.training import Training
from feldpost.storage.atomic import write_atomically

_MISTAKES_SHOWN = 24
_COMBINATION_COLUMNS = [
    "features",
    "class_average",
    "class_average_std",
    "accuracy",
    "accuracy_std",
    "cost_ms",
]


def theme_rows(training: Training, repeats: Sequence[Outcome]) -> list[dict[str, Any]]:
    counts = evaluation.confusion(repeats, training.targets)
    return [
        {
            "theme": theme,
            "cards": int(training.targets[:, at].sum()),
            "precision": _share(counts[at, at], counts[:, at].sum()),
            "recall": _share(counts[at, at], counts[at].sum()),
        }
        for at, theme in enumerate(training.themes)
    ]


def _share(part: int, whole: int) -> float | None:
    return round(float(part / whole), 4) if whole else None


def write_score_reports(
    training: Training, results: Results, repeats: Sequence[Outcome], folder: Path
) -> None:
    themes = list(training.themes)
    counts = evaluation.confusion(repeats, training.targets)
    rows: list[dict[str, Any]] = [run.parameters | run.metrics for run in results.combinations]
    answers = [[themes[true], themes[given]] for (true, given), n in np.ndenumerate(counts) for _ in range(n)]
    files = {
        "combinations.csv": csv_bytes(
            _COMBINATION_COLUMNS, ([row[name] for name in _COMBINATION_COLUMNS] for row in rows)
        ),
        "themes.csv": csv_bytes(list(results.themes[0]), (list(row.values()) for row in results.themes)),
        "answers.csv": csv_bytes(["label", "given"], answers),
        "combinations.png": charts.combinations_chart(rows, str(results.chosen["features"])),
        "confusion.png": charts.confusion_chart(counts, themes),
        "mistakes.png": _mistakes_sheet(training, repeats),
    }
    for name, content in files.items():
        write_atomically(folder / name, content)


def _mistakes_sheet(training: Training, repeats: Sequence[Outcome]) -> bytes:
    themes, labelled = list(training.themes), training.examples.labelled
    mistakes = evaluation.worst_mistakes(repeats, training.targets, _MISTAKES_SHOWN)
    entries = [labelled[card] for card, _, _ in mistakes]
    shown = [
        (
            card.pixels,
            f"{entry.file[-32:]}\nlabel: {'; '.join(entry.themes)}\ngiven: {themes[given]} ({sure:.0%})",
        )
        for card, entry, (_, given, sure) in zip(training.cards(entries), entries, mistakes, strict=True)
    ]
    title = "The surest mistakes on test cards. Some may be mistakes in the labels."
    return charts.cards_sheet(shown, title if shown else "No test card was wrong.")
