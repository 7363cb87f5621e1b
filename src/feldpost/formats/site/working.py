"""The site as `sort` writes it: every file, with what the model is unsure of."""

from collections.abc import Sequence
from typing import Any

from feldpost.collection.records import Record
from feldpost.formats.site.page import PUBLIC_FIELDS, site_page

PICTURES = "thumbnails"


def picture_of(record: Record) -> str:
    """Named by its pixels, so a new run never changes one that the last page shows."""
    return f"{record.picture_name}.jpg"


def working_page(records: Sequence[Record]) -> bytes:
    cards = [record for record in records if record.card and record.status != "failed"]
    others = [record for record in records if not record.card or record.status == "failed"]
    files = [[each.status, each.file, each.message] for each in sorted(others, key=lambda each: each.status)]
    about = {"title": "Sorted cards", "language": "en", "small": f"{PICTURES}/", "large": f"{PICTURES}/"}
    return site_page([*map(_card, cards)], about | {"working": True, "files": files, "uris": {}})


def _card(record: Record) -> dict[str, Any]:
    return {
        "picture": picture_of(record),
        "file": record.file,
        "number": record.card,
        "themes": record.headings,
        "unsure": record.unsure_themes,
        "suggested": record.source == "model",
        "confidence": record.confidence and round(100 * record.confidence),
        "message": record.message,
        "turn": record.turn,
        "isBack": record.side == "back",
        "other": record.other_side and f"{record.other_side}#{record.other_card}",
        "group": record.duplicate_group,
        **{role: record.fields.get(role) for role in PUBLIC_FIELDS},
    }
