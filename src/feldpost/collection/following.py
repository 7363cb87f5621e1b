"""Which of today's cards a lasting id means. Where that is not certain, the answer is none."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from feldpost.collection.anchors import Anchor, Likeness, Pages
from feldpost.collection.history import History
from feldpost.collection.holdings import Following, Holdings, first_of_each_page
from feldpost.collection.ingest import Ingested
from feldpost.models.reader import Reading

_SAME_PIXELS = 1.0
"""The difference in grey levels below which a page cannot be a mere look-alike."""
_LOOK_ALIKES_OFFERED = 3


def follow(card_id: str, history: History, holdings: Holdings) -> Following:
    anchors = history.anchors.get(card_id, [])
    if (known := holdings.followed.get((card_id, len(anchors)))) is None:
        known = (
            _anchored(anchors, history, holdings)
            if anchors
            else Following(_unanchored(card_id, history, holdings))
        )
        if not known.strays:  # Those depend on the log's names too.
            holdings.followed[card_id, len(anchors)] = known
    return known


def last_names(card_id: str, history: History) -> list[str]:
    """The names of the card's scan when it was last met."""
    anchors, entries = history.anchors.get(card_id), history.entries.get(card_id)
    names = history.files.get(anchors[-1].digest) if anchors else None
    return names or [entry.annotation.file for entry in (entries or [])[-1:] if entry.annotation.file]


def candidates(card_id: str, history: History, holdings: Holdings) -> list[Reading]:
    """The cards that a lost id may mean: of its page if that is still here, else of its name or its looks."""
    anchors, names = history.anchors.get(card_id, []), last_names(card_id, history)
    cards = [card for anchor in anchors for card in holdings.on_page(anchor.digest, anchor.page)]
    if not anchors and (scan := holdings.by_digest.get(card_id.partition(":")[0])):
        cards = list(scan.cards)
    if cards:
        return [copy for card in cards for copy in holdings.copies[card.key]]
    named = [card for name in names for scan in holdings.named_like(name) for card in scan.cards]
    if anchors and holdings.may_have_moved(names):
        pages = holdings.pages.like(anchors[-1])[:_LOOK_ALIKES_OFFERED]
        cards = [card for page in pages for card in holdings.on_page(page.digest, page.page)]
    return [*dict.fromkeys([*named, *(copy for card in cards for copy in holdings.copies[card.key])])]


def _unanchored(card_id: str, history: History, holdings: Holdings) -> dict[str, int]:
    """Format 1 knew a card as `<digest>:<number>`, which holds only while the scan is cut as it was."""
    if card_id in holdings.copies:
        return {card_id: 0}
    if not (card := _numbered(card_id, holdings)):
        return {}
    cropping = holdings.sources.cropping
    dates = [datetime.fromisoformat(entry.annotation.date) for entry in history.entries.get(card_id, ())]
    if not holdings.numbers_differ(card) or _needs_cropping(card, holdings):
        is_certain = True
    elif cropping.since and dates and cropping.since.replace(microsecond=0) <= dates[0]:
        is_certain = holdings.cutting.crop == cropping.is_on
    else:
        # A setting can be changed and changed back with no trace, so the log itself must show cropping.
        others = filter(None, (_numbered(other, holdings) for other in history.entries))
        is_certain = cropping.is_on and any(_needs_cropping(other, holdings) for other in others)
        is_certain = is_certain and not cropping.was_off()
    return {card.key: 0} if is_certain else {}


def _numbered(card_id: str, holdings: Holdings) -> Reading | None:
    digest, _, number = card_id.partition(":")
    cards = scan.cards if (scan := holdings.by_digest.get(digest)) else ()
    return cards[int(number) - 1] if number.isdecimal() and 0 < int(number) <= len(cards) else None


def _needs_cropping(card: Reading, holdings: Holdings) -> bool:
    """Whether its scan has too few pages to give that number otherwise."""
    return card.number > holdings.scans[card.file].cards[-1].place.page


def _anchored(anchors: Sequence[Anchor], history: History, holdings: Holdings) -> Following:
    links: dict[str, int] = {anchor.key: anchor.turned for anchor in anchors if anchor.key in holdings.copies}
    settled, digests = {key.partition(":")[0] for key in links}, {anchor.digest for anchor in anchors}
    for anchor in (anchor for anchor in anchors if anchor.digest not in settled):
        if card := anchor.among(holdings.on_page(anchor.digest, anchor.page)):
            links[card.key] = anchor.turned
    is_alike, is_found = any(anchor.alike for anchor in anchors), bool(links)
    changed = list(_changed_under_its_name(anchors, digests, history, holdings))
    for anchor, scan in changed:
        pages = Pages(first_of_each_page([scan])).like(anchor)
        pages = [page for page in pages if page.page == anchor.page] if pages[1:] else pages
        if pages and (not is_alike or _is_the_likest(pages[0], anchor, digests, is_found, holdings)):
            links = _link(anchor, pages[0], holdings) | links
    if links:
        linked = {key.partition(":")[0] for key in links}
        # A copy of the old bytes does not speak for the file itself, which may have been retouched.
        unlinked = (
            (anchor, card) for anchor, scan in changed if scan.digest not in linked for card in scan.cards
        )
        return Following(links, [*dict.fromkeys(card for anchor, card in unlinked if anchor.resembles(card))])
    names = history.files.get(anchors[-1].digest, [])
    if not is_alike and holdings.may_have_moved(names) and not digests & holdings.by_digest.keys():
        for anchor in reversed(anchors):
            if pages := holdings.pages.like(anchor):
                return Following({} if pages[1:] else _link(anchor, pages[0], holdings))
    return Following({})


def _changed_under_its_name(
    anchors: Sequence[Anchor], known: set[str], history: History, holdings: Holdings
) -> Iterator[tuple[Anchor, Ingested]]:
    for anchor in reversed(anchors):
        for name in history.files.get(anchor.digest, ()):
            yield from ((anchor, scan) for scan in holdings.named_like(name) if scan.digest not in known)


def _is_the_likest(
    page: Likeness, anchor: Anchor, known: set[str], is_found: bool, holdings: Holdings
) -> bool:
    """If the old bytes are still there, the name may just have passed to a look-alike."""
    rivals = (each.difference for each in holdings.pages.like(anchor) if each.digest not in known)
    return page.difference <= (_SAME_PIXELS if is_found else max(_SAME_PIXELS, min(rivals, default=0)))


def _link(anchor: Anchor, page: Likeness, holdings: Holdings) -> dict[str, int]:
    card = anchor.among(holdings.on_page(page.digest, page.page), page.turn)
    return {card.key: (anchor.turned + page.turn) % 360} if card and anchor.fits(card, page.turn) else {}
