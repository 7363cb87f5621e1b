"""Pair each address side with its front."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise

from feldpost.models.reader import Reading

Pattern = tuple[str, str]
"""A front's and a back's path without its ending. `*` and `?` stand for text that both share."""

USUAL_PATTERNS: tuple[Pattern, ...] = (
    ("*front*", "*back*"),
    ("*recto*", "*verso*"),
    ("*r*", "*v*"),
    ("*a", "*b"),
    ("*f", "*b"),
    ("*_1", "*_2"),
    ("*", "*_back"),
    ("*", "*_verso"),
    ("*", "*_v"),
)
_WILDCARD = re.compile(r"[*?]")


def shares_wildcards(pattern: Pattern) -> bool:
    return _WILDCARD.findall(pattern[0]) == _WILDCARD.findall(pattern[1]) != []


def pair_sides(
    cards: Sequence[Reading], patterns: Sequence[Pattern] = USUAL_PATTERNS
) -> dict[Reading, Reading]:
    """Each paired card's other side. The picture tells which side a card is; its place finds the other."""
    others: dict[Reading, Reading] = {}
    if not any(card.shown.back for card in cards):
        return others

    def pair(first: Sequence[Reading], second: Sequence[Reading]) -> None:
        for one in (card for card in first if card not in others):
            free = (card for card in second if card not in others and card.shown.back != one.shown.back)
            if other := next(free, None):
                others[one], others[other] = other, one

    fronts: defaultdict[str, list[Reading]] = defaultdict(list)
    for file, on_scan in groupby(cards, lambda card: card.file):
        pages = [list(on_page) for _, on_page in groupby(on_scan, lambda card: card.place.page)]
        for first, second in (*pairwise(pages), *zip(pages, pages, strict=True)):
            # A page that shows both sides of one card has no need of its neighbours.
            if first is second or not (_has_both_sides(first) or _has_both_sides(second)):
                pair(first, second)
        fronts[stem_of(file)] += [card for page in pages for card in page if not card.shown.back]
    for back in (card for card in cards if card.shown.back and card not in others):
        ending = back.file.rpartition(".")[2]
        named = [
            front for name in _front_names(stem_of(back.file), patterns) for front in fronts.get(name, ())
        ]
        pair([back], sorted(named, key=lambda front: not front.file.endswith(ending)))
    return others


def stem_of(file: str) -> str:
    return file.rpartition(".")[0].casefold() or file.casefold()


def _has_both_sides(page: Sequence[Reading]) -> bool:
    return len(page) == 2 and page[0].shown.back != page[1].shown.back


def _front_names(back: str, patterns: Sequence[Pattern]) -> Iterator[str]:
    for pattern in patterns:
        fixed, expressions = _compiled(*pattern)
        for match in filter(None, (expression.fullmatch(back) for expression in expressions)):
            yield "".join(text + shared for text, shared in zip(fixed, [*match.groups(), ""], strict=True))


@cache
def _compiled(front: str, back: str) -> tuple[list[str], list[re.Pattern[str]]]:
    escaped = re.escape(back.casefold()).replace(r"\?", "(.)")
    return _WILDCARD.split(front.casefold()), [
        re.compile(escaped.replace(r"\*", star)) for star in ("(.*)", "(.*?)")
    ]
