"""Hand cards over to a spreadsheet, Omeka S, CollectionBuilder, a photo manager or the public."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from feldpost.collection.records import Record
from feldpost.errors import UsageError
from feldpost.formats.exports.edition import Edition
from feldpost.formats.exports.summary import Summary
from feldpost.storage.outputs import keep_out_of

__all__ = ["FORMATS", "Edition", "Summary", "export"]

FORMATS = {
    "xlsx": "cards.xlsx",
    "omeka": "omeka.csv",
    "collectionbuilder": "collectionbuilder",
    "xmp": "xmp",
    "site": "site",
}
"""Each format, with a usual name for the file or folder that it writes."""


def export(format: str, records: Sequence[Record], out: Path, edition: Edition | None = None) -> Summary:
    """Write the cards to `out`. A format that is one file goes into `out` if that is a folder."""
    if format not in FORMATS:
        raise UsageError(f"{format!r} is no export format. Choose one of {', '.join(FORMATS)}.")
    if Path(FORMATS[format]).suffix:
        out = out / FORMATS[format] if out.is_dir() else out
        keep_out_of((record.path.parent for record in records), out.parent)
    return import_module(f"feldpost.formats.exports.{format}").write(records, out, edition or Edition())
