"""What a model says of a card's themes, and what feldpost concludes about a card or a file."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, cast

Status = Literal["ok", "review", "skipped", "failed"]
COLUMNS = (
    *("file", "card", "status", "theme", "confidence", "turn", "corners", "side", "message"),
    *("other_themes", "source", "page", "duplicate_group", "other_side", "themes", "unsure_themes"),
)
UNSURE_TURN = "not sure which way up it is"


class Prediction(NamedTuple):
    themes: tuple[str, ...]
    """Those that are given, the surest first. There is none if no theme fits."""
    likely: tuple[str, ...]
    """Those, and with one theme a card also its near rivals."""
    unsure: tuple[str, ...]
    """Those that a person should check, whether given or not."""
    doubt: str
    """Why a person should look; empty if nobody need."""
    probabilities: Sequence[float]
    vocabulary: Sequence[str]
    """The theme of each probability."""

    @property
    def best(self) -> str:
        ranked = range(len(self.vocabulary))
        return (
            self.themes[0]
            if self.themes
            else self.vocabulary[max(ranked, key=self.probabilities.__getitem__)]
        )

    def without(self, refused: Container[str]) -> "Prediction":
        themes, likely, unsure = (tuple(name for name in each if name not in refused) for each in self[:3])
        return self._replace(themes=themes, likely=likely, unsure=unsure)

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
    themes: tuple[str, ...] = ()
    """All that it is given. `theme` is the first, or where none fits the model's nearest."""
    unsure_themes: tuple[str, ...] = ()

    @property
    def headings(self) -> tuple[str, ...]:
        """What the card is shown and filed under."""
        if self.themes or self.side == "back":
            return self.themes or ("(address sides)",)
        return ("(no theme fits)" if self.source else "(undecided)",)

    def row(self) -> dict[str, str | int | float | None]:
        row = {name: getattr(self, name) for name in COLUMNS}
        lists = {name: "; ".join(row[name]) for name in ("other_themes", "themes", "unsure_themes")}
        return row | lists | {"corners": " ".join(map(str, self.corners))}


def verdict_fields(
    orientation: tuple[int, bool, bool],
    themes: Sequence[str] | None,
    doubts: Sequence[str],
    by: Prediction | None,
) -> dict[str, Any]:
    """The fields that follow from how a card lies, its themes and what is in doubt.

    `themes` are a person's. With None they are those that the model has given, if there is one.
    """
    turn, sure, back = orientation
    given = likely = tuple(themes or ())
    best, unsure = given[0] if given else "", cast(tuple[str, ...], ())
    if by and themes is None:
        given, likely, unsure, best, doubts = by.themes, by.likely, by.unsure, by.best, [*doubts, by.doubt]
    message = "; ".join(filter(None, ("" if sure else UNSURE_TURN, *doubts)))
    return {
        "status": "review" if message else "ok",
        "message": message,
        "turn": turn,
        "side": "back" if back else "front",
        "theme": best,
        "other_themes": likely[1:],
        "themes": given,
        "unsure_themes": unsure,
        "confidence": by.confidence(best) if by and best else None,
    }
