"""The page that goes with each registered model."""

from collections.abc import Mapping
from typing import Any

from feldpost import __version__
from feldpost.experiments.results import Results
from feldpost.experiments.table import MISSING, Table

_LIMITS = """\
### Limits

- The scores come from test cards that took no part in fitting or choosing, in fits on part of the labels.
  This model was then fitted on all of them.
- They hold for cards like the labelled ones. Expect less on another scanner or archive; where the labels name
  batches, the scores for a batch left out show how much less.
- It can only give the themes above. A card of another theme may get the nearest, not always marked `review`.
- A theme with few cards has an uncertain score, and one with fewer than two has none.
"""


_ONE = {"accuracy": "Accuracy", "class_average": "Class average"}
_SEVERAL = {"micro_f1": "Micro F1", "macro_f1": "Macro F1", "accuracy": "Wholly right"}


def score_line(metrics: Mapping[str, Any], name: str) -> str:
    if metrics[name] is None:
        return "not scored"
    bounds = metrics[f"{name}_interval"]
    return f"{metrics[name]:.1%} ({bounds['low']:.1%} to {bounds['high']:.1%})"


def score_table(results: Results) -> tuple[list[str], list[list[str]]]:
    """The headings, and a row for the test cards, a batch left out and the baseline."""
    metrics, names = results.metrics, _SEVERAL if results.several else _ONE
    headings = ["With 95% intervals", *names.values()]
    if metrics["accuracy"] is None:
        return headings, []
    rows = [["Test cards", *(score_line(metrics, name) for name in names)]]
    if batch := metrics.get("left_out_batch"):
        rows.append(["A batch left out", *(score_line(batch, name) for name in names)])
    baseline = [
        "Always the commonest theme",
        *(_percent(metrics["majority_baseline"][name]) for name in names),
    ]
    return headings, [*rows, baseline]


def trust_line(results: Results) -> str:
    metrics, themes = results.metrics, ""
    if metrics["accuracy"] is None:
        return "No theme has two labelled cards, so nothing could be scored."
    if results.several and metrics["sure_theme_precision"] is not None:
        share, precision = metrics["sure_theme_share"], metrics["sure_theme_precision"]
        themes = f"{share:.0%} of the themes given were sure, and {precision:.1%} of those were right. "
    if metrics["ok_precision"] is None:
        return f"{themes}No test card was sure enough to be `ok`; all would be marked `review`."
    share, precision, right = (
        metrics["ok_share"],
        metrics["ok_precision"],
        "wholly " * results.several + "right",
    )
    return f"{themes}{share:.0%} of the test cards were `ok`, and {precision:.1%} of those were {right}."


def model_card(results: Results, commit: str) -> str:
    origin = [
        *([name.replace("_", " ").capitalize(), str(value)] for name, value in results.chosen.items()),
        ["Labelled cards", str(results.metrics["cards_labelled"])],
        ["Data hash", results.data_hash],
        ["Git commit", commit],
        ["feldpost", __version__],
    ]
    themes = [
        [
            row["theme"],
            str(row["cards"]),
            *(_with_interval(row, name) for name in ("precision", "recall", "f1")),
        ]
        for row in results.themes
    ]
    scores, trust = score_table(results), trust_line(results).replace("`", '"')
    tables = [
        Table("origin", "What it is made of", ["", ""], origin),
        Table("scores", "Scores", *scores, trust),
        Table("themes", "Themes as exported", ["Theme", "Cards", "Precision", "Recall", "F1"], themes),
    ]
    intro = "# A feldpost model\n\nIt cuts postcards from scans, turns them upright and sorts them.\n"
    return "\n".join([intro, *(table.markdown() for table in tables), _LIMITS])


def _with_interval(row: Mapping[str, Any], name: str) -> str:
    if row[name] is None:
        return MISSING
    return f"{row[name]:.0%} ({row[f'{name}_low']:.0%} to {row[f'{name}_high']:.0%})"


def _percent(share: float | None) -> str:
    return MISSING if share is None else f"{share:.1%}"
