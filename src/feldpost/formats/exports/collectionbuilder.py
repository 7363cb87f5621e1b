"""Metadata and pictures in the layout of a CollectionBuilder-CSV site."""

import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import partial
from pathlib import Path

from PIL import Image

from feldpost.collection.records import Record
from feldpost.errors import UnreadableScanError
from feldpost.formats.exports.edition import Edition
from feldpost.formats.exports.keywords import Packet
from feldpost.formats.exports.pictures import UNREADABLE, Item, items_of, jpeg_of, slug_of, upright
from feldpost.formats.exports.summary import Summary, require_themes
from feldpost.formats.sheets import csv_bytes
from feldpost.scans.find import OUTPUT_MARKER
from feldpost.storage.outputs import Outputs, keep_out_of
from feldpost.workers import map_in_order

METADATA = "_data/feldpost.csv"
_UNLIMITED = 65_500
# Largest first, in the places and sizes that CollectionBuilder's own `generate_derivatives` uses.
_PICTURES = {
    "object_location": ("objects/{}.jpg", (_UNLIMITED, _UNLIMITED)),
    "image_small": ("objects/small/{}_sm.jpg", (800, 800)),
    "image_thumb": ("objects/thumbs/{}_th.jpg", (450, _UNLIMITED)),
}
_ENDING = re.compile(r"(__front|__back)?(_sm|_th)?\.jpg$")
_HEADER = [
    *("objectid", "parentid", "title", "identifier", "subject", "type", "format", "display_template"),
    *_PICTURES,
    *("subject_source", "subject_confidence", "subject_model", "subject_date"),
]
_FIELDS = {
    "location": "place",
    **{role: role for role in ("latitude", "longitude", "date", "publisher", "description", "rights")},
}


def write(records: Sequence[Record], out: Path, edition: Edition) -> Summary:
    require_themes(records)
    keep_out_of((record.path.parent for record in records), out, or_below=True)
    fronts, outputs = [record for record in records if record.themes], Outputs(out)
    items = items_of(fronts, records, [front.identifier for front in fronts])
    pictures = [
        place.format(name) for item in items for name in _sides(item) for place, _ in _PICTURES.values()
    ]
    for name in (METADATA, *pictures):
        outputs.check(name)
    if not (out / OUTPUT_MARKER).exists():
        outputs.write(OUTPUT_MARKER, "")
    causes = list(map_in_order(partial(_write_pictures, outputs), items, "Writing pictures"))
    done = [item for item, cause in zip(items, causes, strict=True) if not cause]
    failed = [item.front.file for item, cause in zip(items, causes, strict=True) if cause]
    others = _headers_for([column.heading for column in edition.columns if not column.role])
    header = [*_HEADER, *_FIELDS, "subject_uri", *others.values()]
    described = (row for item in done for row in _rows(item, edition, others))
    rows = [[row.get(column, "") for column in header] for row in described]
    if not done:
        raise UnreadableScanError(f"No scan could be read. Check that their drive is connected. {causes[0]}")
    outputs.write(METADATA, csv_bytes(header, rows))
    if not failed:  # a scan that is out of reach today keeps its earlier pictures
        outputs.remove_stale("objects", _spared(records, edition.is_whole))
    summary = Summary.of(out, records, 1 + len(_PICTURES) * sum(len(_sides(item)) for item in done), failed)
    summary.problems += filter(None, causes)
    summary.note_guarded_cells(rows)
    return summary


def _spared(records: Sequence[Record], is_whole: bool) -> Callable[[str], bool]:
    """Whether a picture may be that of a card which is only missing today."""
    present = {slug_of(record.identifier) for record in records if not record.is_held}
    return lambda name: not is_whole and _ENDING.sub("", name.rpartition("/")[2]) not in present


def _sides(item: Item) -> dict[str, Record]:
    """By the name of their pictures."""
    if item.back is None:
        return {item.slug: item.front}
    return {f"{item.slug}__front": item.front, f"{item.slug}__back": item.back}


def _headers_for(headings: Sequence[str]) -> dict[str, str]:
    """In lower case with no spaces, and never one that CollectionBuilder gives a meaning."""
    headers: dict[str, str] = {}
    for number, heading in enumerate(headings, 1):
        name = slug_of(heading).replace("-", "_") or "column"
        is_taken = name in (*_HEADER, *_FIELDS, "subject_uri", *headers.values())
        headers[heading] = f"{name}_{number}" if is_taken else name
    return headers


def _write_pictures(outputs: Outputs, item: Item) -> str:
    """Returns the cause if a scan cannot be read."""
    packet = Packet()
    packet.describe([item.front])
    for name, record in _sides(item).items():
        try:
            picture = upright(record)
        except UNREADABLE as error:
            return f"{record.file}: {error}"
        for place, size in _PICTURES.values():
            picture.thumbnail(size, Image.Resampling.LANCZOS)
            outputs.write(place.format(name), jpeg_of(picture, xmp=packet.to_bytes()))
    return ""


def _rows(item: Item, edition: Edition, others: dict[str, str]) -> Iterator[dict[str, str]]:
    front = item.front
    about = {
        "objectid": item.slug,
        "title": front.fields.get("title", front.identifier),
        "identifier": front.identifier,
        "subject": ";".join(front.themes),
        "subject_source": front.source,
        "subject_confidence": "" if front.model_confidence is None else f"{front.model_confidence:.3f}",
        "subject_model": front.model,
        "subject_date": front.date,
        "subject_uri": ";".join(filter(None, map(edition.uri_of, front.themes))),
        **{column: front.fields.get(role, "") for column, role in _FIELDS.items()},
        **{column: front.column(heading) for heading, column in others.items()},
    }
    for degrees in filter(about.get, ("latitude", "longitude")):
        about[degrees] = Decimal(about[degrees])  # type: ignore[assignment]  # As text, a minus would be guarded.
    images = [_image(name) for name in _sides(item)]
    if item.back is None:
        yield images[0] | about
        return
    yield images[0] | about | {"display_template": "multiple"}
    for image, side in zip(images, ("front", "back"), strict=True):
        yield image | {"parentid": item.slug, "title": f"{about['title']} ({side})"}


def _image(name: str) -> dict[str, str]:
    places = {column: "/" + place.format(name) for column, (place, _) in _PICTURES.items()}
    kind = {"type": "Image;StillImage", "format": "image/jpeg", "display_template": "image"}
    return {"objectid": name, **kind, **places}
