"""A static site for the public: `index.html`, the pictures and, given its address, IIIF manifests."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from feldpost.collection.records import Record
from feldpost.errors import FeldpostError, UnreadableScanError, UsageError
from feldpost.formats.exports import iiif
from feldpost.formats.exports.edition import Edition
from feldpost.formats.exports.pictures import Item, items_of, size_of, write_copies
from feldpost.formats.exports.summary import NO_THEMES, Summary
from feldpost.formats.headings import heading_key
from feldpost.formats.site.page import PAGE, PUBLIC_FIELDS, site_page
from feldpost.scans.find import OUTPUT_MARKER
from feldpost.storage.outputs import Outputs, keep_out_of
from feldpost.workers import map_in_order

_SIDES = {"large": 1600, "small": 400}


def write(records: Sequence[Record], out: Path, edition: Edition) -> Summary:
    """An address side may hold a private message, so it is published only if that is asked for."""
    fronts = [each for each in records if each.side == "front" and (each.themes or each.fields.get("title"))]
    if not (fronts := [each for each in fronts if not each.is_held]):
        raise FeldpostError(NO_THEMES)
    keep_out_of((record.path.parent for record in records), out, or_below=True)
    public, outputs = _public_columns(edition), Outputs(out)
    outputs.check(PAGE)
    outputs.write(OUTPUT_MARKER, "")
    items = items_of(fronts, records, [*map(_public_identifier, fronts)])
    items = items if edition.backs else [item._replace(back=None) for item in items]

    def draw(item: Item) -> str:
        sides = ((side, _pictures(item, side)) for side in filter(None, item[1:]))
        return next(filter(None, (write_copies(outputs, side, names, 85) for side, names in sides)), "")

    causes = list(map_in_order(draw, items, "Writing pictures"))
    if not (done := [item for item, cause in zip(items, causes, strict=True) if not cause]):
        raise UnreadableScanError(f"No scan could be read. Check that their drive is connected. {causes[0]}")
    cards = [_card(item, public) for item in done]
    uris = {theme: edition.uri_of(theme) for card in cards for theme in card["themes"]}
    if edition.base_url:
        sizes = [[size_of(side, _SIDES["large"]) for side in filter(None, item[1:])] for item in done]
        iiif.write(outputs, cards, sizes, uris, edition)
    about = {
        "title": edition.title,
        "language": edition.language,
        "uris": uris,
        "iiif": bool(edition.base_url),
    }
    outputs.write(PAGE, site_page(cards, about | {"small": "small/", "large": "large/"}))
    # Unlike a catalogue's, these go even if a card is only missing today: it may have been withdrawn.
    for folder in (*_SIDES, "iiif"):
        outputs.remove_stale(folder)
    summary = Summary.of(out, [item.front for item in done], 1 + len(done) * len(_SIDES))
    summary.without_theme = Summary.of(out, records, 0).without_theme
    summary.problems += filter(None, causes)
    if shown := [
        each.heading for each in edition.columns if each.role in PUBLIC_FIELDS or each.heading in public
    ]:
        summary.notes.append(f"Published beside the identifiers and themes: {', '.join(shown)}.")
    if private := [each.heading for each in edition.columns if not each.role and each.heading not in public]:
        summary.notes.append(
            f"Not published: {', '.join(private)}. `export.public` in params.yaml adds columns."
        )
    return summary


def _public_columns(edition: Edition) -> list[str]:
    headings = {heading_key(column.heading): column.heading for column in edition.columns}
    if unknown := [heading for heading in edition.public if heading_key(heading) not in headings]:
        raise UsageError(f"params.yaml: export.public: the label sheet has no column {unknown[0]!r}.")
    return [headings[heading_key(heading)] for heading in edition.public]


def _public_identifier(record: Record) -> str:
    """Where it comes from the scan's path, the folders are left out: they may name a donor."""
    folder = record.file.rpartition("/")[0]
    return record.identifier.removeprefix(f"{folder}/") if folder else record.identifier


def _picture_name(item: Item, side: Record) -> str:
    return f"{item.slug}__{side.picture_name[:8]}.jpg"


def _pictures(item: Item, side: Record) -> dict[str, int]:
    return {f"{size}/{_picture_name(item, side)}": long_side for size, long_side in _SIDES.items()}


def _card(item: Item, public: Sequence[str]) -> dict[str, Any]:
    front = item.front
    return {
        "id": item.slug,
        "picture": _picture_name(item, front),
        "back": item.back and _picture_name(item, item.back),
        "identifier": _public_identifier(front),
        "themes": front.themes,
        "suggested": front.source == "model" and bool(front.themes),
        **{role: front.fields.get(role) for role in PUBLIC_FIELDS},
        "more": [[heading, text] for heading in public if (text := front.column(heading))],
    }
