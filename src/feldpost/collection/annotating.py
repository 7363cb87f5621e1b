"""From words about today's cards to actions about lasting ids."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any

from feldpost.collection.anchors import Anchor
from feldpost.collection.annotations import Annotation
from feldpost.collection.catalogue import Catalogue, Waiting
from feldpost.collection.holdings import Holdings, first_of_each_page
from feldpost.collection.pairs import stem_of
from feldpost.models.reader import Reading


def lasting_id(catalogue: Catalogue, key: str) -> tuple[str, int]:
    """The card's id and its page's turn. A card that nobody has spoken of yet gets its key for good."""
    if ids := catalogue.ids.get(key):
        return min(ids.items())
    return key, 0


def changes(catalogue: Catalogue, annotations: Sequence[tuple[Reading, Annotation]]) -> dict[str, Any]:
    """The fields of a `cards` action."""
    logged = []
    for card, said in annotations:
        card_id, turned = lasting_id(catalogue, card.key)
        turn: Any = None if said.turn is None else (said.turn + turned) % 360
        seen = tuple(dict.fromkeys(entry.action for entry in catalogue.entries(card)))
        logged.append(replace(said, card=card_id, file=card.file, turn=turn, seen=seen, discarded=False))
    return {"changes": logged} | whereabouts_of(catalogue, [card.key for card, _ in annotations])


def settlement(catalogue: Catalogue, choices: Sequence[tuple[Waiting, Reading | None]]) -> dict[str, Any]:
    """The `cards` action that gives each waiting decision to that card, or with None gives it up."""
    given = [(card, replace(each.annotation, author="", date="")) for each, card in choices if card]
    fields = changes(catalogue, given)
    for each, _ in choices:
        if each.applies_to_a_copy:  # It stands there, and no longer speaks of these files.
            for digest in (anchor.digest for anchor in catalogue.history.anchors[each.id]):
                names = fields["files"].get(digest, catalogue.history.files.get(digest, []))
                fields["files"][digest] = [
                    name for name in names if stem_of(name) not in map(stem_of, each.files)
                ]
            continue
        seen = tuple(entry.action for entry in catalogue.history.entries[each.id])
        fields["changes"].append(Annotation(each.id, each.annotation.file, seen=seen, discarded=True))
    return fields


def whereabouts_of(catalogue: Catalogue, keys: Iterable[str]) -> dict[str, Any]:
    return whereabouts(catalogue, {key: dict([lasting_id(catalogue, key)]) for key in keys})


def whereabouts(
    catalogue: Catalogue, ids: Mapping[str, Mapping[str, int]], new: Set[str] = frozenset()
) -> dict[str, Any]:
    """The `anchors` and `files` that the log lacks for these cards. `new` scans may be their doubles."""
    holdings, history = catalogue.holdings, catalogue.history
    is_all = holdings.is_complete and holdings.sources.folder
    anchors, files = [], {}
    in_doubt = {stem_of(name) for each in catalogue.waiting if each.applies_to_a_copy for name in each.files}
    doubled = _like_any(new, holdings) if len(new) < len(ids) else holdings.by_digest.keys()
    for key, turns in ids.items():
        card = holdings.copies[key][0]
        names = [name for copy in holdings.copies[key] if (name := holdings.name_of(copy.file))]
        if not names:
            continue
        known_names = history.files.get(card.digest, [])
        kept = [name for name in known_names if not is_all or stem_of(name) in in_doubt]
        if (names := sorted({*kept, *names})) != sorted(known_names):
            files[card.digest] = names
        for card_id, turned in turns.items():
            known = [anchor for anchor in history.anchors.get(card_id, ()) if anchor.key == key]
            is_settled = known and (known[-1].alike or card.digest not in doubled)
            if is_settled or (history.anchors.get(card_id) and holdings.sources.names is not None):
                continue
            alone = len(holdings.on_page(card.digest, card.place.page)) == 1
            anchor = Anchor.of(card_id, card, alone=alone, turned=turned)
            if (alike := holdings.pages.has_double(anchor)) or not known:
                anchors.append(replace(anchor, alike=alike))
    return {"anchors": anchors, "files": files}


def _like_any(digests: Set[str], holdings: Holdings) -> Set[str]:
    pages = first_of_each_page([holdings.by_digest[digest] for digest in digests & holdings.by_digest.keys()])
    return {like.digest for page in pages for like in holdings.pages.like(Anchor.of("", page))}
