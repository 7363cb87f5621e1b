"""What feldpost concludes about one card, or about a file that gave no card."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "review", "skipped", "failed"]
COLUMNS = (
    *("file", "card", "status", "theme", "confidence", "turn", "corners", "side", "message"),
    *("other_themes", "source", "page", "duplicate_group", "other_side"),
)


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
    source: Literal["model", "sheet", "review", ""] = ""
    """Who gave the theme."""
    identity: str = ""
    """`<digest of the file's bytes>:<card>`: it outlasts renaming, and decisions are kept by it."""

    @property
    def heading(self) -> str:
        """What the card is shown and filed under."""
        return self.theme or ("(address sides)" if self.side == "back" else "(no theme fits)")

    def row(self) -> dict[str, str | int | float | None]:
        row = {name: getattr(self, name) for name in COLUMNS}
        return row | {
            "corners": " ".join(map(str, self.corners)),
            "other_themes": "; ".join(self.other_themes),
        }


@dataclass(frozen=True)
class Ruling:
    """What a person has said of a card. None means that they left it to the model."""

    themes: tuple[str, ...] | None = None
    turn: int | None = None
    side: Literal["front", "back"] | None = None
    crop_rejected: bool = False
    source: Literal["sheet", "review"] = "sheet"
