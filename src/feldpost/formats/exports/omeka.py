"""A file for Omeka S's CSV Import, and the cards' pictures in a folder beside it."""

from collections import defaultdict
from collections.abc import Container, Sequence
from pathlib import Path

from feldpost.collection.records import Record
from feldpost.formats.exports.edition import Edition
from feldpost.formats.exports.pictures import slug_of, write_copies
from feldpost.formats.exports.summary import Summary, require_themes
from feldpost.formats.layout import CLASHING
from feldpost.formats.sheets import csv_bytes
from feldpost.scans.find import OUTPUT_MARKER
from feldpost.storage.outputs import Outputs, keep_out_of
from feldpost.workers import map_in_order

PICTURES = "omeka-pictures"
_LONG_SIDE = 2400
_TERMS = {
    **{role: f"dcterms:{role}" for role in ("title", "publisher", "date", "description", "rights")},
    "place": "dcterms:spatial",
}
_SAFE_SETTINGS = (
    "In CSV Import, tick Multivalue for dcterms:subject, subject uri and media, with the separator `;`.",
    "For new items keep the action Create, the only one that can be undone, and map media as a media source.",
    "For items that exist choose Append, by dcterms:identifier, and leave media unmapped. Never choose "
    "Update or Revise: they replace all of an item's subjects and identifiers.",
)


def write(records: Sequence[Record], out: Path, edition: Edition) -> Summary:
    require_themes(records)
    keep_out_of((record.path.parent for record in records), out.with_name(PICTURES), or_below=True)
    outputs, pictures = Outputs(out.parent), Outputs(out.with_name(PICTURES))
    outputs.check(out.name)
    pictures.write(OUTPUT_MARKER, "")
    shown = [record for record in records if record.themes]
    causes = map_in_order(
        lambda record: write_copies(pictures, record, {_picture(record): _LONG_SIDE}, 90),
        shown,
        "Writing pictures",
    )
    failed = {record.file: cause for record, cause in zip(shown, causes, strict=True) if cause}
    items: defaultdict[str, list[Record]] = defaultdict(list)
    for record in shown:
        items[record.identifier].append(record)
    rows = [_row(scans, edition, failed.keys()) for scans in items.values()]
    header = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    table = [[row[heading] for heading in header] for row in rows]
    outputs.write(out.name, csv_bytes(header, table))
    summary = Summary.of(out, records, files=1 + len(shown) - len(failed))
    summary.problems += failed.values()
    summary.failed_files = set(failed)
    summary.note_guarded_cells(table)
    where = (
        f"serve it at {edition.base_url}" if edition.base_url else "copy its files to File Sideload's folder"
    )
    summary.notes += [*_SAFE_SETTINGS, f"The pictures are in {pictures.folder}; {where}."]
    return summary


def _picture(record: Record) -> str:
    return f"{slug_of(record.identifier) or 'card'}-{record.picture_name[:8]}.jpg"


def _row(scans: list[Record], edition: Edition, unreadable: Container[str]) -> dict[str, str]:
    """Scans of one item share a row, since a second row would make a second item."""
    telling = [record for record in scans if record.source != "model"] or scans
    themes = list(dict.fromkeys(theme for record in telling for theme in record.themes))
    first, names = telling[0], (_picture(record) for record in scans if record.file not in unreadable)
    row = {"dcterms:identifier": first.identifier, "dcterms:subject": ";".join(themes)}
    for role, term in _TERMS.items():
        row[term] = next(filter(None, (record.fields.get(role) for record in scans)), "")
    if first.source == "model":
        model = f" ({first.model})" if first.model else ""
        row["dcterms:provenance"] = f"Subjects suggested by feldpost{model}, not checked by a person"
    row.setdefault("dcterms:provenance", "")
    uris = ((edition.uri_of(theme).replace(";", "%3B"), theme) for theme in themes)
    row["subject uri"] = ";".join(f"{uri} {theme}" for uri, theme in uris if uri)
    row["media"] = ";".join(edition.base_url + name for name in names)
    return row | {
        heading + CLASHING * (heading in row): text for heading, text in edition.other_columns(first).items()
    }
