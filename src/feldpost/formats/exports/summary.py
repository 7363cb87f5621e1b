"""What an export did."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from feldpost.collection.records import Record
from feldpost.errors import FeldpostError
from feldpost.formats.sheets import looks_like_formula

NO_THEMES = (
    "No card has a theme that a person gave or accepted. Label some with `feldpost review`, or add "
    "--include-suggested or --cards sure for the model's themes."
)


@dataclass
class Summary:
    place: Path
    cards: int
    """Handed over with a theme."""
    suggested: int
    """Of those, the ones whose theme is only the model's suggestion."""
    without_theme: int
    files: int
    """Written; a sidecar that was up to date is not."""
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Files that could not be exported, each with its cause."""
    failed_files: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, place: Path, records: Sequence[Record], files: int, failed: Iterable[str] = ()) -> "Summary":
        left_out = set(failed)
        themed = [record for record in records if record.themes and record.file not in left_out]
        suggested = sum(record.source == "model" for record in themed)
        without_theme = sum(not record.themes and record.side != "back" for record in records)
        notes = [] if any(record.themes for record in records) else [NO_THEMES]
        return cls(place, len(themed), suggested, without_theme, files, notes, failed_files=left_out)

    def note_guarded_cells(self, rows: Iterable[Iterable[object]]) -> None:
        cells = [cell for row in rows for cell in row if isinstance(cell, str) and looks_like_formula(cell)]
        if cells:
            self.notes.append(
                f"{len(cells)} cells, such as {cells[0]!r}, would run as formulas in a spreadsheet and got "
                "an apostrophe, which the catalogue will import too. Change them to avoid that."
            )

    def __str__(self) -> str:
        suggested = f" ({self.suggested} only suggested by the model)" if self.suggested else ""
        waiting = f" {self.without_theme} cards have no theme yet." if self.without_theme else ""
        return f"Exported {self.cards} cards with a theme{suggested} to {self.place}.{waiting}"


def require_themes(records: Sequence[Record]) -> None:
    if not any(record.themes for record in records):
        raise FeldpostError(NO_THEMES)
