"""A card with each field resolved, and where each value came from."""

from dataclasses import dataclass
from pathlib import Path

from feldpost.models.verdict import Verdict


@dataclass(frozen=True)
class Record(Verdict):
    path: Path = Path()
    """The scan."""
    key: str = ""
    """Equal for the same card in files with the same bytes."""
    identifier: str = ""
    """The label sheet's `id`, which scans of one item may share, or else a unique one from the file name."""
    batch: str = ""
    stated_turn: int | None = None
    """The turn, if a person gave it."""
    model: str = ""
    """The model that suggested the theme, whether or not a person then accepted it."""
    model_confidence: float | None = None
    """That model's, on that day."""
    date: str = ""
    """The day of the decision in review, or else today."""
    other_card: int | None = None
    """The other side's number in its file."""
    is_held: bool = False
    """A decision that waits for a person may mean this card, so nobody's theme for it is handed over."""
