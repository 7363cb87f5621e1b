"""Which of today's cards a lasting id means. Where that is not certain, the answer is none."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from feldpost.collection.anchors import Anchor, Likeness, Pages
from feldpost.collection.history import History
from feldpost.collection.holdings import Holdings, first_of_each_page
from feldpost.models.reader import Reading

Link = tuple[str, int]
"""A card's key, and how far its page is turned from the one that the log's turns speak of."""


def follow(card_id: str, history: History, holdings: Holdings) -> list[Link]:
    anchors = history.anchors.get(card_id, [])
    if (known := holdings.links.get((card_id, len(anchors)))) is None:
        found = _anchored(anchors, history, holdings) if anchors else _unanchored(card_id, history, holdings)
        known = holdings.links[card_id, len(anchors)] = list(found.items())
    return known


def last_names(card_id: str, history: History) -> list[str]:
    """The names of the card's scan when it was last met."""
    anchors, entries = history.anchors.get(card_id), history.entries.get(card_id)
    names = history.files.get(anchors[-1].digest) if anchors else None
    return names or [entry.annotation.file for entry in (entries or [])[-1:] if entry.annotation.file]


def candidates(card_id: str, history: History, holdings: Holdings) -> list[Reading]:
    """The cards that a lost id may mean: those of its page if that is still here, else those of its name."""
    anchors = history.anchors.get(card_id, [])
    for anchor in reversed(anchors):
        if cards := holdings.on_page(anchor.digest, anchor.page):
            return [copy for card in cards for copy in holdings.copies[card.key]]
    if not anchors and (scan := holdings.by_digest.get(card_id.partition(":")[0])):
        return [copy for card in scan.cards for copy in holdings.copies[card.key]]
    return [
        card
        for name in last_names(card_id, history)
        for scan in holdings.named_like(name)
        for card in scan.cards
    ]


def _unanchored(card_id: str, history: History, holdings: Holdings) -> dict[str, int]:
    """Format 1 knew a card as `<digest>:<number>`, which holds only while the scan is cut as it was."""
    digest, _, number = card_id.partition(":")
    if card_id in holdings.copies:
        return {card_id: 0}
    scan = holdings.by_digest.get(digest)
    if not (scan and number.isdecimal() and 0 < int(number) <= len(scan.cards)):
        return {}
    card, since = scan.cards[int(number) - 1], holdings.sources.cut_since
    dates = [datetime.fromisoformat(entry.annotation.date) for entry in history.entries.get(card_id, ())]
    is_unchanged = since and dates and since.replace(microsecond=0) <= dates[0]
    is_cut_as_then = is_unchanged and holdings.cutting.crop == holdings.sources.crop
    return {card.key: 0} if is_cut_as_then or not holdings.is_renumbered(card) else {}


def _anchored(anchors: Sequence[Anchor], history: History, holdings: Holdings) -> dict[str, int]:
    found = {anchor.key: anchor.turned for anchor in anchors if anchor.key in holdings.copies}
    settled = {key.partition(":")[0] for key in found}
    for anchor in anchors:
        if anchor.digest not in settled and (
            card := anchor.among(holdings.on_page(anchor.digest, anchor.page))
        ):
            found[card.key] = anchor.turned
    is_alike = any(anchor.alike for anchor in anchors)
    if found and is_alike:
        return dict(found)
    links: dict[str, int] = dict(found)
    digests = {anchor.digest for anchor in anchors}
    for anchor in reversed(anchors):
        for page in _under_its_name(anchor, is_alike, digests, history, holdings):
            links = _link(anchor, page, holdings) | links
    if links or is_alike or not holdings.is_complete or digests & holdings.by_digest.keys():
        return links
    for anchor in reversed(anchors):
        if pages := holdings.pages.like(anchor):
            return {} if pages[1:] else _link(anchor, pages[0], holdings)
    return {}


def _under_its_name(
    anchor: Anchor, is_alike: bool, known: set[str], history: History, holdings: Holdings
) -> Iterator[Likeness]:
    """The anchor's page in each file that has its name and other bytes."""
    for name in history.files.get(anchor.digest, ()):
        for scan in (scan for scan in holdings.named_like(name) if scan.digest not in known):
            pages = Pages(first_of_each_page([scan])).like(anchor)
            pages = [page for page in pages if page.page == anchor.page] if pages[1:] else pages
            if pages and (not is_alike or pages[0].difference <= holdings.pages.like(anchor)[0].difference):
                yield pages[0]


def _link(anchor: Anchor, page: Likeness, holdings: Holdings) -> dict[str, int]:
    card = anchor.among(holdings.on_page(page.digest, page.page), page.turn)
    return {card.key: (anchor.turned + page.turn) % 360} if card else {}
