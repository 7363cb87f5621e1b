"""A card with each field resolved, and where each value came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from feldpost.collection.labels import KEPT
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
    fields: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Text by role, such as `title`, and the sheet's own columns."""

    def column(self, heading: str) -> str:
        return self.fields.get(KEPT + heading, "")

    @property
    def picture_name(self) -> str:
        """Equal for the same pixels."""
        return sha256(f"{self.key}{self.corners}{self.turn}".encode()).hexdigest()[:24]
