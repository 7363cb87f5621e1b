"""Pair each address side with its front."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from feldpost.models.verdict import Verdict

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


def pair_sides(verdicts: Sequence[Verdict], patterns: Sequence[Pattern] = USUAL_PATTERNS) -> None:
    """Fill in `other_side`. The picture tells which side a card is; its name only finds the other one."""
    fronts = defaultdict(list)
    for verdict in verdicts:
        if verdict.side == "front":
            fronts[_stem(verdict.file)].append(verdict)
    for back in (verdict for verdict in verdicts if verdict.side == "back"):
        stem = _stem(back.file)
        named = (front for name in _front_names(stem, patterns) for front in fronts.get(name, ()))
        same_file = [front for front in fronts.get(stem, ()) if front.file == back.file]
        free = [front for front in (same_file or named) if not front.other_side]
        if free:
            front = min(
                free, key=lambda front: PurePosixPath(front.file).suffix != PurePosixPath(back.file).suffix
            )
            front.other_side, back.other_side = back.file, front.file


def _stem(file: str) -> str:
    return file.rpartition(".")[0].casefold() or file.casefold()


def _front_names(back: str, patterns: Sequence[Pattern]) -> Iterator[str]:
    for front_pattern, back_pattern in patterns:
        for star in ("(.*)", "(.*?)"):
            expression = re.escape(back_pattern.casefold()).replace(r"\*", star).replace(r"\?", "(.)")
            if match := re.fullmatch(expression, back):
                fixed = _WILDCARD.split(front_pattern.casefold())
                yield "".join(
                    text + shared for text, shared in zip(fixed, [*match.groups(), ""], strict=True)
                )
