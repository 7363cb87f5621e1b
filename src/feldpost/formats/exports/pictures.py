"""Cropped, upright copies of the cards, under names that fit an address."""

import io
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from PIL import Image

from feldpost.collection.records import Record
from feldpost.errors import NotAPictureError, UnreadableScanError
from feldpost.scans.card import turn_pixels
from feldpost.scans.cut import cut_full_size
from feldpost.storage.fingerprints import fingerprint
from feldpost.storage.outputs import Outputs

UNREADABLE = (UnreadableScanError, NotAPictureError)


class Item(NamedTuple):
    slug: str
    """Unique, and never holds `__`."""
    front: Record
    back: Record | None


def items_of(fronts: Sequence[Record], records: Sequence[Record], names: Sequence[str]) -> list[Item]:
    """Each front under its name, with its back from among `records`."""
    by_file: defaultdict[str, list[Record]] = defaultdict(list)
    for record in records:
        by_file[record.file].append(record)
    slugs = list(map(slug_of, names))
    taken = Counter(slugs)
    return [
        Item(
            slug
            if slug and taken[slug] == 1
            else f"{slug or 'card'}-{fingerprint(front.file, front.card)[:8]}",
            front,
            _back(front, by_file) if front.other_side else None,
        )
        for front, slug in zip(fronts, slugs, strict=True)
    ]


def slug_of(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.casefold()).encode("ascii", "ignore").decode()
    return re.sub(r"[^a-z0-9-]+", "_", letters)[-100:].strip("_-")


def _back(front: Record, by_file: Mapping[str, list[Record]]) -> Record | None:
    """Only a sure pair counts: of several cards on two scans, nothing says which belong together."""
    back = next((card for card in by_file.get(front.other_side, ()) if card.card == front.other_card), None)
    if not back or back.side != "back" or back.themes:
        return None
    on_pages = [card for side in (front, back) for card in by_file[side.file] if card.page == side.page]
    return back if len(on_pages) == 2 else None


def upright(record: Record) -> Image.Image:
    """At the scan's own resolution."""
    return Image.fromarray(
        turn_pixels(cut_full_size(record.path, record.page or 1, record.corners), record.turn or 0)
    )


def jpeg_of(picture: Image.Image, quality: int = 90, xmp: bytes = b"") -> bytes:
    content = io.BytesIO()
    picture.save(content, "JPEG", quality=quality, xmp=xmp)
    return content.getvalue()


def size_of(record: Record, long_side: int) -> tuple[int, int]:
    """The width and height of its copy, known without reading the scan."""
    x, y = record.corners[0::2], record.corners[1::2]
    top, right, bottom, left = (abs(complex(x[at] - x[at - 1], y[at] - y[at - 1])) for at in (1, 2, 3, 0))
    width, height = (top + bottom) / 2, (left + right) / 2
    scale = min(1.0, long_side / max(width, height, 1))
    size = max(1, round(width * scale)), max(1, round(height * scale))
    return (size[1], size[0]) if (record.turn or 0) % 180 else size


def write_copies(outputs: Outputs, record: Record, long_sides: Mapping[str, int], quality: int) -> str:
    """Write those that are missing, the largest first. Returns the cause if the scan cannot be read."""
    if missing := {name: side for name, side in long_sides.items() if not outputs.keeps(name)}:
        try:
            picture = upright(record)
        except UNREADABLE as error:
            return f"{record.file}: {error}"
        for name, side in missing.items():
            picture = picture.resize(size_of(record, side), Image.Resampling.LANCZOS, reducing_gap=2)
            outputs.write(name, jpeg_of(picture, quality), durable=False)
    return ""
