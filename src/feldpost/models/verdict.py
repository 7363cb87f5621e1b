"""What feldpost concludes about one card, or about a file that gave no card."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "review", "skipped", "failed"]


@dataclass
class Verdict:
    """One row of `cards.csv`."""

    file: str
    status: Status
    card: int | None = None
    theme: str = ""
    confidence: float | None = None
    turn: int | None = None
    corners: tuple[int, ...] = ()
    """x1 y1 ... x4 y4, clockwise from the top left as scanned, in the file's pixels."""
    side: Literal["front", "back", ""] = ""
    message: str = ""
    other_themes: tuple[str, ...] = ()
    page: int | None = None
    duplicate_group: int | None = None
    other_side: str = ""
    """The file that shows the other side of this card."""
    identity: str = ""
    """`<digest of the file's bytes>:<card>`: it outlasts renaming, and decisions are kept by it."""
