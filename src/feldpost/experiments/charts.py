"""The pictures of a training run, as PNG."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

from feldpost.experiments.scores import NAMES

_INK, _ACCENT, _PALE = "#35506b", "#b5482a", "#b9c6d3"
_COMBINATIONS_SHOWN, _THEMES_SHOWN = 25, 60
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # Themes are users' text.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "font.size": 9,
}


@contextmanager
def drawing(width: float, height: float, png: io.BytesIO) -> Iterator[Figure]:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((width, height), dpi=110, layout="constrained")
        yield figure
        figure.savefig(png, format="png", metadata={"Software": None})


def _short(text: str, width: int = 28) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


def confusion_chart(counts: np.ndarray, themes: Sequence[str]) -> bytes:
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    side, names = min(24, 3.5 + 0.34 * len(themes)), [_short(theme) for theme in themes]
    with drawing(side, side, png := io.BytesIO()) as figure:
        axes = figure.subplots()
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        for row, column in np.argwhere(shares >= 0.005):
            colour = "white" if shares[row, column] > 0.55 else "black"
            axes.text(column, row, f"{100 * shares[row, column]:.0f}", ha="center", va="center", color=colour)
        axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(names)), names)
        axes.set(xlabel="given by the model", ylabel="label", title="Test cards of each theme, in percent")
    return png.getvalue()


def combinations_chart(rows: Sequence[Mapping[str, Any]], chosen: str, measure: str) -> bytes:
    """The best combinations, and always the chosen one and the single features."""
    ranked = sorted(rows, key=lambda row: -row[measure])
    shown = [
        row
        for rank, row in enumerate(ranked)
        if rank < _COMBINATIONS_SHOWN or row["features"] == chosen or "+" not in row["features"]
    ][::-1]
    with drawing(8, 1.3 + 0.24 * len(shown), png := io.BytesIO()) as figure:
        axes = figure.subplots()
        means, spreads = ([100 * row[key] for row in shown] for key in (measure, f"{measure}_std"))
        colours = [_ACCENT if row["features"] == chosen else _PALE for row in shown]
        bars = axes.barh([row["features"] for row in shown], means, xerr=spreads, color=colours, ecolor=_INK)
        axes.bar_label(bars, fmt="%.1f", padding=3)
        axes.margins(y=0.01)
        axes.set(xlim=(0, 108), xlabel=f"{NAMES[measure]} on test cards (%), with its deviation over repeats")
        axes.set_title(f"{len(shown)} of {len(rows)} combinations; the chosen one in red")
    return png.getvalue()


def themes_chart(rows: Sequence[Mapping[str, Any]]) -> bytes:
    """The commonest themes' precision and recall."""
    shown = sorted(rows, key=lambda row: -row["cards"])[:_THEMES_SHOWN][::-1]
    with drawing(7, 1.4 + 0.3 * len(shown), png := io.BytesIO()) as figure:
        axes = figure.subplots()
        for name, colour, shift in (("precision", _INK, 0.15), ("recall", _ACCENT, -0.15)):
            value, low, high = (
                100 * np.array([row[name + part] for row in shown], float) for part in ("", "_low", "_high")
            )
            bars = np.abs([value - low, high - value])
            axes.errorbar(
                value, np.arange(len(shown)) + shift, xerr=bars, fmt="o", color=colour, ms=4, label=name
            )
        axes.set_yticks(range(len(shown)), [f"{_short(row['theme'])} ({row['cards']})" for row in shown])
        axes.set(
            xlim=(-2, 102), xlabel="percent on test cards, with 95% intervals", title="The themes as exported"
        )
        figure.legend(frameon=False, loc="outside upper right", ncols=2)
    return png.getvalue()


def cards_sheet(cards: Sequence[tuple[np.ndarray, str]], title: str, columns: int = 6) -> bytes:
    """Pictures with captions."""
    rows = max(1, -(-len(cards) // columns))
    with drawing(2.1 * columns, 0.4 + 2.2 * rows, png := io.BytesIO()) as figure:
        figure.suptitle(title, x=0.005, ha="left")
        for at, (pixels, caption) in enumerate(cards):
            axes = figure.add_subplot(rows, columns, at + 1, anchor="S")
            axes.imshow(pixels)
            axes.set(xticks=[], yticks=[], frame_on=False)
            axes.set_xlabel("\n".join(_short(line, 32) for line in caption.splitlines()), fontsize=8)
    return png.getvalue()


def history_chart(shares: Sequence[float], measure: str) -> bytes:
    scores, numbers = 100 * np.array(shares), np.arange(1, len(shares) + 1)
    with drawing(7, 3.6, png := io.BytesIO()) as figure:
        axes = figure.subplots()
        axes.scatter(numbers, scores, color=_INK, s=14, label="trial")
        axes.step(numbers, np.maximum.accumulate(scores), where="post", color=_ACCENT, label="best so far")
        axes.locator_params(axis="x", integer=True)
        axes.set(
            xlabel="trial", ylabel=f"{NAMES[measure]} (%)", title="The search, on the cards that it chose by"
        )
        axes.legend(frameon=False)
    return png.getvalue()


def importance_chart(importances: Mapping[str, float]) -> bytes:
    with drawing(7, 1.3 + 0.26 * len(importances), png := io.BytesIO()) as figure:
        axes = figure.subplots()
        axes.barh(list(importances)[::-1], list(importances.values())[::-1], color=_INK)
        title = "Which settings matter" if importances else "Too few differing trials to rank the settings"
        axes.set(xlabel="share of importance (PED-ANOVA)", title=title)
    return png.getvalue()
