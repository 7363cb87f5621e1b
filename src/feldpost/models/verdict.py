"""What a model says of a card's themes, and what feldpost concludes about a card or a file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Status = Literal["ok", "review", "skipped", "failed"]
COLUMNS = (
    *("file", "card", "status", "theme", "confidence", "turn", "corners", "side", "message"),
    *("other_themes", "source", "page", "duplicate_group", "other_side"),
)
UNSURE_TURN = "not sure which way up it is"


class Prediction(NamedTuple):
    themes: tuple[str, ...]
    """The likeliest, then any others that are likely."""
    doubt: str
    """Why a person should look; empty if nobody need."""
    probabilities: Sequence[float]
    vocabulary: Sequence[str]
    """The theme of each probability."""

    def confidence(self, theme: str) -> float | None:
        known = theme in self.vocabulary
        return round(float(self.probabilities[self.vocabulary.index(theme)]), 4) if known else None


@dataclass(frozen=True)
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

    @property
    def themes(self) -> tuple[str, ...]:
        return (self.theme, *self.other_themes) if self.theme else ()

    @property
    def heading(self) -> str:
        """What the card is shown and filed under."""
        if self.theme or self.side == "back":
            return self.theme or "(address sides)"
        return "(no theme fits)" if self.source else "(undecided)"

    def row(self) -> dict[str, str | int | float | None]:
        row = {name: getattr(self, name) for name in COLUMNS}
        return row | {
            "corners": " ".join(map(str, self.corners)),
            "other_themes": "; ".join(self.other_themes),
        }


def verdict_fields(
    orientation: tuple[int, bool, bool], themes: Sequence[str], doubts: Sequence[str], by: Prediction | None
) -> dict[str, Any]:
    """The fields that follow from how a card lies, its themes and what is in doubt."""
    turn, sure, back = orientation
    message = "; ".join(filter(None, ("" if sure else UNSURE_TURN, *doubts)))
    return {
        "status": "review" if message else "ok",
        "message": message,
        "turn": turn,
        "side": "back" if back else "front",
        "theme": themes[0] if themes else "",
        "other_themes": tuple(themes[1:]),
        "confidence": by.confidence(themes[0]) if by and themes else None,
    }
