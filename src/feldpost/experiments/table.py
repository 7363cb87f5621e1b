"""One table of a paper's experiments, ready to print or to log."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

MISSING = "n/a"

# Cells hold users' theme names, which must neither end a cell nor become markup.
_ESCAPES = str.maketrans({sign: f"\\{sign}" for sign in "\\|`*_[]<&~"} | {"\n": " ", "\r": " "})


@dataclass(frozen=True)
class Table:
    """Every string is plain text."""

    name: str
    """A slug for file names, such as `table-1`."""
    title: str
    columns: list[str]
    rows: list[list[str]]
    note: str = ""
    figure: bytes | None = None
    """A chart of the same numbers, as PNG."""

    def markdown(self) -> str:
        grid = [_line(self.columns), _line(["---"] * len(self.columns)), *map(_line, self.rows)]
        parts = [f"### {self.title.translate(_ESCAPES)}", "\n".join(grid), self.note.translate(_ESCAPES)]
        return "\n\n".join(filter(None, parts)) + "\n"


def _line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.translate(_ESCAPES) for cell in cells) + " |"


def percent(values: ArrayLike) -> str:
    """Mean and sample deviation of shares in 0..1, as `83.5 ± 1.0%`. NaN marks a repeat without a score."""
    shares = 100 * np.asarray(values, float).ravel()
    shares = shares[~np.isnan(shares)]
    if len(shares) < 2:
        return f"{shares[0]:.1f}%" if len(shares) else MISSING
    return f"{shares.mean():.1f} ± {shares.std(ddof=1):.1f}%"
