"""Hand cards over to a spreadsheet, Omeka S, CollectionBuilder or a photo manager."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from feldpost.catalogue.exports.summary import Summary
from feldpost.catalogue.records import Record
from feldpost.errors import UsageError

__all__ = ["FORMATS", "Summary", "export"]

FORMATS = {"xlsx": "cards.xlsx", "omeka": "omeka.csv", "collectionbuilder": "collectionbuilder", "xmp": "xmp"}
"""Each format, with a usual name for the file or folder that it writes."""


def export(format: str, records: Sequence[Record], out: Path) -> Summary:
    """Write `records` to `out`. A format that is one file goes into `out` if that is a folder."""
    if format not in FORMATS:
        raise UsageError(f"{format!r} is no export format. Choose one of {', '.join(FORMATS)}.")
    if Path(FORMATS[format]).suffix and out.is_dir():
        out /= FORMATS[format]
    return import_module(f"feldpost.catalogue.exports.{format}").write(records, out)
