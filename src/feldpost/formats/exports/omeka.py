"""A file for Omeka S's CSV Import.

An import cannot be undone and its Update mode overwrites with empty cells, so the file holds only
identifiers and subjects, and no row without a subject.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from feldpost.collection.records import Record
from feldpost.formats.exports.summary import Summary, require_themes
from feldpost.formats.sheets import csv_bytes
from feldpost.storage.outputs import Outputs


def write(records: Sequence[Record], out: Path) -> Summary:
    require_themes(records)
    items: defaultdict[str, list[Record]] = defaultdict(list)
    for record in records:
        if record.themes:
            items[record.identifier].append(record)
    rows = [(identifier, _subjects(scans)) for identifier, scans in items.items()]
    Outputs(out.parent).write(out.name, csv_bytes(["dcterms:identifier", "dcterms:subject"], rows))
    summary = Summary.of(out, records, files=1)
    summary.note_guarded_cells(rows)
    if summary.suggested:
        summary.notes.append(
            "This format cannot mark the model's suggestions, and an import cannot be undone. "
            "Export an XLSX too, as the record of which subjects a person has checked."
        )
    return summary


def _subjects(scans: list[Record]) -> str:
    """Scans of one item share a row, since a second row would overwrite the first."""
    by_a_person = [record for record in scans if record.source != "model"]
    return ";".join(dict.fromkeys(theme for record in by_a_person or scans for theme in record.themes))
