"""Metadata and pictures in the layout of a CollectionBuilder-CSV site."""

import io
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from feldpost.collection.records import Record
from feldpost.errors import NotAPictureError, UnreadableScanError
from feldpost.formats.exports.keywords import Packet
from feldpost.formats.exports.summary import Summary, require_themes
from feldpost.formats.sheets import csv_bytes
from feldpost.scans.card import turn_pixels
from feldpost.scans.cut import cut_full_size
from feldpost.scans.find import OUTPUT_MARKER
from feldpost.storage.fingerprints import fingerprint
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


class _Item(NamedTuple):
    objectid: str
    front: Record
    back: Record | None

    @property
    def sides(self) -> dict[str, Record]:
        """By the name of their pictures. An object's own id never holds `__`."""
        if self.back is None:
            return {self.objectid: self.front}
        return {f"{self.objectid}__front": self.front, f"{self.objectid}__back": self.back}


def write(records: Sequence[Record], out: Path, *, is_whole: bool) -> Summary:
    require_themes(records)
    keep_out_of((record.path.parent for record in records), out, or_below=True)
    items, outputs = _items(records), Outputs(out)
    pictures = [
        place.format(name) for item in items for name in item.sides for place, _ in _PICTURES.values()
    ]
    for name in (METADATA, *pictures):
        outputs.check(name)
    if not (out / OUTPUT_MARKER).exists():
        outputs.write(OUTPUT_MARKER, "")
    causes = list(map_in_order(partial(_write_pictures, outputs), items, "Writing pictures"))
    done = [item for item, cause in zip(items, causes, strict=True) if not cause]
    failed = [item.front.file for item, cause in zip(items, causes, strict=True) if cause]
    rows = [[row.get(column, "") for column in _HEADER] for item in done for row in _rows(item)]
    if not done:
        raise UnreadableScanError(f"No scan could be read. Check that their drive is connected. {causes[0]}")
    outputs.write(METADATA, csv_bytes(_HEADER, rows))
    if not failed:  # a scan that is out of reach today keeps its earlier pictures
        outputs.remove_stale("objects", _spared(records, is_whole))
    summary = Summary.of(out, records, 1 + len(_PICTURES) * sum(len(item.sides) for item in done), failed)
    summary.problems += filter(None, causes)
    summary.note_guarded_cells(rows)
    return summary


def _spared(records: Sequence[Record], is_whole: bool) -> Callable[[str], bool]:
    """Whether a picture may be that of a card which is only missing today."""
    present = {_slug(record.identifier) for record in records if not record.is_held}
    return lambda name: not is_whole and _ENDING.sub("", name.rpartition("/")[2]) not in present


def _items(records: Sequence[Record]) -> list[_Item]:
    by_file: defaultdict[str, list[Record]] = defaultdict(list)
    for record in records:
        by_file[record.file].append(record)
    fronts = [record for record in records if record.themes]
    slugs = [_slug(record.identifier) for record in fronts]
    taken = Counter(slugs)
    return [
        _Item(
            slug
            if slug and taken[slug] == 1
            else f"{slug or 'card'}-{fingerprint(front.file, front.card)[:8]}",
            front,
            _back(front, by_file),
        )
        for front, slug in zip(fronts, slugs, strict=True)
    ]


def _slug(identifier: str) -> str:
    letters = unicodedata.normalize("NFKD", identifier.casefold()).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9-]+", "_", letters)[-100:].strip("_-")


def _back(front: Record, by_file: dict[str, list[Record]]) -> Record | None:
    """Only a sure pair counts: of several cards on two scans, nothing says which belong together."""
    back = next((card for card in by_file.get(front.other_side, ()) if card.card == front.other_card), None)
    if not back or back.side != "back" or back.themes:
        return None
    on_pages = [card for side in (front, back) for card in by_file[side.file] if card.page == side.page]
    return back if len(on_pages) == 2 else None


def _write_pictures(outputs: Outputs, item: _Item) -> str:
    """Returns the cause if a scan cannot be read."""
    for name, record in item.sides.items():
        try:
            pixels = cut_full_size(record.path, record.page or 1, record.corners)
        except (UnreadableScanError, NotAPictureError) as error:
            return f"{record.file}: {error}"
        packet = Packet()
        packet.set_themes([item.front])
        picture, keywords = Image.fromarray(turn_pixels(pixels, record.turn or 0)), packet.to_bytes()
        for place, size in _PICTURES.values():
            picture.thumbnail(size, Image.Resampling.LANCZOS)
            content = io.BytesIO()
            picture.save(content, "JPEG", quality=90, xmp=keywords)
            outputs.write(place.format(name), content.getvalue())
    return ""


def _rows(item: _Item) -> Iterator[dict[str, str]]:
    front = item.front
    about = {
        "objectid": item.objectid,
        "title": front.identifier,
        "identifier": front.identifier,
        "subject": ";".join(front.themes),
        "subject_source": front.source,
        "subject_confidence": "" if front.model_confidence is None else f"{front.model_confidence:.3f}",
        "subject_model": front.model,
        "subject_date": front.date,
    }
    images = [_image(name) for name in item.sides]
    if item.back is None:
        yield images[0] | about
        return
    yield images[0] | about | {"display_template": "multiple"}
    for image, side in zip(images, ("front", "back"), strict=True):
        yield image | {"parentid": item.objectid, "title": f"{front.identifier} ({side})"}


def _image(name: str) -> dict[str, str]:
    places = {column: "/" + place.format(name) for column, (place, _) in _PICTURES.items()}
    kind = {"type": "Image;StillImage", "format": "image/jpeg", "display_template": "image"}
    return {"objectid": name, **kind, **places}
