"""The tables and pictures that show how a training run did on its test cards."""

from pathlib import Path
from typing import Any

import numpy as np

from feldpost.experiments import charts, evaluation
from feldpost.experiments.evaluation import Tested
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
    *("micro_f1", "micro_f1_std", "macro_f1", "macro_f1_std"),
]


def theme_rows(training: Training, tested: Tested) -> list[dict[str, Any]]:
    cards = [sum(theme in each.themes for each in training.examples.labelled) for theme in training.themes]
    rows = zip(training.themes, cards, evaluation.theme_scores(tested), strict=True)
    return [{"theme": theme, "cards": count, **scores} for theme, count, scores in rows]


def write_score_reports(training: Training, results: Results, tested: Tested, folder: Path) -> None:
    themes, counts = [*training.themes, "(none)"], evaluation.confusion(tested)
    if not (counts[-1].any() or counts[:, -1].any()):
        themes, counts = themes[:-1], counts[:-1, :-1]
    rows: list[dict[str, Any]] = [run.parameters | run.metrics for run in results.combinations]
    answers = [[themes[true], themes[given]] for (true, given), n in np.ndenumerate(counts) for _ in range(n)]
    files = {
        "combinations.csv": csv_bytes(
            _COMBINATION_COLUMNS, ([row[name] for name in _COMBINATION_COLUMNS] for row in rows)
        ),
        "themes.csv": csv_bytes(list(results.themes[0]), (list(row.values()) for row in results.themes)),
        "answers.csv": csv_bytes(["label", "given"], answers),
        "combinations.png": charts.combinations_chart(rows, str(results.chosen["features"]), results.measure),
        "themes.png": charts.themes_chart(results.themes),
        "confusion.png": charts.confusion_chart(counts, themes),
        "mistakes.png": _mistakes_sheet(training, tested),
    }
    for name, content in files.items():
        write_atomically(folder / name, content)


def _mistakes_sheet(training: Training, tested: Tested) -> bytes:
    themes, labelled = list(training.themes), training.examples.labelled
    mistakes = evaluation.worst_mistakes(tested, _MISTAKES_SHOWN)
    entries = [labelled[card] for card, _, _ in mistakes]
    shown = []
    for card, entry, (_, columns, sure) in zip(training.cards(entries), entries, mistakes, strict=True):
        label, given = entry.themes, tuple(themes[at] for at in columns)
        lines = {"label": label, f"given ({sure:.0%})": given}
        if training.several:
            wrong = tuple(theme for theme in given if theme not in (*label, *(entry.unasked or ())))
            lines = {"missed": tuple(theme for theme in label if theme not in given), "wrongly": wrong}
        caption = (f"{name}: {'; '.join(some) or 'none'}" for name, some in lines.items())
        shown.append((card.pixels, "\n".join([entry.file[-32:], *caption])))
    title = "The surest mistakes on test cards. Some may be mistakes in the labels."
    return charts.cards_sheet(shown, title if shown else "No test card was wrong.")
