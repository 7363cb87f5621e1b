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
- It can only give the themes above. A card of any other theme gets the nearest, not always marked `review`.
- A theme with few cards has an uncertain score, and one with fewer than two has none.
"""


def score_line(metrics: Mapping[str, Any], name: str) -> str:
    if metrics[name] is None:
        return "not scored"
    bounds = metrics[f"{name}_interval"]
    return f"{metrics[name]:.1%} ({bounds['low']:.1%} to {bounds['high']:.1%})"


def score_rows(metrics: Mapping[str, Any]) -> list[list[str]]:
    """Name, accuracy and class average."""
    if metrics["accuracy"] is None:
        return []
    names = ("accuracy", "class_average")
    rows = [["Test cards", *(score_line(metrics, name) for name in names)]]
    if batch := metrics.get("left_out_batch"):
        rows.append(["A batch left out", *(score_line(batch, name) for name in names)])
    return [
        *rows,
        ["Always the commonest theme", *(_percent(metrics["majority_baseline"][n]) for n in names)],
    ]


def trust_line(metrics: Mapping[str, Any]) -> str:
    if metrics["accuracy"] is None:
        return "No theme has two labelled cards, so nothing could be scored."
    if metrics["ok_precision"] is None:
        return "No test card was sure enough to be `ok`; all would be marked `review`."
    share, precision = metrics["ok_share"], metrics["ok_precision"]
    return f"{share:.0%} of the test cards were `ok`, and {precision:.1%} of those were right."


def model_card(results: Results, commit: str) -> str:
    origin = [
        *([name.replace("_", " ").capitalize(), str(value)] for name, value in results.chosen.items()),
        ["Labelled cards", str(results.metrics["cards_labelled"])],
        ["Data hash", results.data_hash],
        ["Git commit", commit],
        ["feldpost", __version__],
    ]
    themes = [
        [row["theme"], str(row["cards"]), _percent(row["precision"]), _percent(row["recall"])]
        for row in results.themes
    ]
    scores, trust = score_rows(results.metrics), trust_line(results.metrics).replace("`", '"')
    tables = [
        Table("origin", "What it is made of", ["", ""], origin),
        Table("scores", "Scores, with 95% intervals", ["", "Accuracy", "Class average"], scores, trust),
        Table("themes", "Themes", ["Theme", "Cards", "Precision", "Recall"], themes),
    ]
    intro = "# A feldpost model\n\nIt cuts postcards from scans, turns them upright and sorts them.\n"
    return "\n".join([intro, *(table.markdown() for table in tables), _LIMITS])


def _percent(share: float | None) -> str:
    return MISSING if share is None else f"{share:.1%}"
