"""Find the scan that a sheet's `file` cell means."""

import re
import unicodedata
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from functools import cached_property

from feldpost.collection.themes import tidy

_NEIGHBOURS = 4
_ABSOLUTE = re.compile(r"[/\\~]|[a-zA-Z]:[/\\]|file:")


class ScanNames:
    """The scans' names, relative to their folder with `/`, indexed in the ways that people write them."""

    def __init__(self, files: Sequence[str]) -> None:
        self._files = set(files)
        self._by_path: defaultdict[str, list[str]] = defaultdict(list)
        self._by_ending: defaultdict[str, list[str]] = defaultdict(list)
        self._by_stem: defaultdict[str, list[str]] = defaultdict(list)
        self._by_number: defaultdict[str, list[str]] = defaultdict(list)
        for file in sorted(self._files):
            path = _folded(file)
            self._by_path[path].append(file)
            for ending in _endings(path):
                self._by_ending[ending].append(file)
                self._by_stem[_stem(ending)].append(file)
            if (stem := _bare_stem(path)).isdecimal():
                self._by_number[stem.lstrip("0")].append(file)

    def find(self, written: str) -> list[str]:
        """The scans that fit best: the path, else its ending, else without extension, else as a number."""
        if written in self._files:
            return [written]
        path = _folded(written)
        if found := self._by_path.get(path) or self._by_ending.get(path) or self._by_stem.get(path):
            same_case = [file for file in found if _tidied(file) == _tidied(written)]
            return same_case or found
        # Excel turns the stem 0012 into the number 12, and pandas turns that into 12.0.
        number = re.fullmatch(r"(\d+)(\.0)?", path)
        return self._by_number.get(number[1].lstrip("0"), []) if number else []

    def find_all(self, names: Iterable[str]) -> dict[str, list[str]]:
        """`find` for a whole sheet, whose paths may start above the scans folder.

        Only one such start is believed: `box1/1.jpg` and `box2/1.jpg` cannot both be `1.jpg`.
        """
        found = {name: self.find(name) for name in names}
        by_start: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
        for name in [name for name, files in found.items() if not files]:
            path = _folded(name)
            if ending := next(filter(self._by_path.__contains__, _endings(path)), None):
                by_start[path.removesuffix(ending)][name] = self._by_path[ending]
        if len(by_start) == 1:
            (longer,) = by_start.values()
            if not any(found.values()) or all(map(_ABSOLUTE.match, longer)):
                found |= longer
        return found

    def near(self, written: str) -> list[str]:
        """Up to three scans with a similar name. A slip leaves the start or the end of a name intact."""
        path = _folded(written)
        stem = _bare_stem(path)
        for same in (path.rpartition("/")[2], stem):
            if found := self._by_ending.get(same) or self._by_stem.get(same):
                return found[:3]
        forwards, backwards = self._sorted_stems
        candidates = {*_around(forwards, stem), *(other[::-1] for other in _around(backwards, stem[::-1]))}
        return [self._by_stem[other][0] for other in get_close_matches(stem, candidates, n=3, cutoff=0.7)]

    @cached_property
    def _sorted_stems(self) -> tuple[list[str], list[str]]:
        stems = {_bare_stem(path) for path in self._by_path}
        return sorted(stems), sorted(stem[::-1] for stem in stems)


def _tidied(name: str) -> str:
    parts = tidy(name).strip('"').replace("\\", "/").split("/")
    return "/".join(part.strip() for part in parts if part not in ("", "."))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", _tidied(name).casefold())


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _stem(path: str) -> str:
    return re.sub(r"(?<=[^/])\.[^./]+$", "", path)


def _bare_stem(path: str) -> str:
    return _stem(path.rpartition("/")[2])


def _around(ordered: list[str], name: str) -> list[str]:
    at = bisect(ordered, name)
    return ordered[max(0, at - _NEIGHBOURS) : at + _NEIGHBOURS]
