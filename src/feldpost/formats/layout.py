"""What each column of an archive's inventory holds."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from feldpost.collection.labels import KEPT, Column
from feldpost.collection.themes import theme_key, tidy
from feldpost.errors import FeldpostError, UsageError
from feldpost.formats.headings import ROLES, heading_key, unnumbered, usual_role
from feldpost.formats.matching import ScanNames
from feldpost.formats.sheets import HEADER_WITHIN_ROWS, Grid, Row, Table

Named = Mapping[str, str | Sequence[str]]
"""By role, the headings that the user has named. Only themes can have several."""
CLASHING = " (sheet)"
"""Ends the heading of an archive's column in a workbook of ours that has a column of that name itself."""
WORKBOOK_COLUMNS = (
    *("id", "file", "card", "theme", "source", "confidence", "model", "date", "batch", "turn", "side"),
    *("other side", "turn applied", "page", "unsure themes", "theme uri"),
)
_PLACING = ("file", "id", "batch", "turn", "card", "page")
_YES = {*"x✓✔☑☒\u00d71+yj", "xx", "1.0", "yes", "true", "ja", "wahr", "oui", "vrai", "sì", "si", "sí", "waar"}
_NO = {*"0-☐n", "0.0", "no", "false", "nein", "falsch", "non", "faux", "falso", "nee", "onwaar"}
_ROWS_TRIED = 300
_MOSTLY = 0.8


def find_header(grid: Grid, names: ScanNames, named: Named) -> int | None:
    """Of the rows above the first that names a scan, the fullest with the most known headings."""
    top = [cells for _, cells in grid[: HEADER_WITHIN_ROWS + 1]]
    wanted = {heading_key(heading) for role in named for heading in _listed(named[role])}

    def known(cells: list[str]) -> set[str]:
        return {usual_role(cell) or heading_key(cell) * (heading_key(cell) in wanted) for cell in cells} - {
            ""
        }

    rows = range(min(len(top), HEADER_WITHIN_ROWS))
    if not (above := [at for at in rows if {"file", "theme"} <= known(top[at])]):
        first = next((at for at, cells in enumerate(top) if at and _names_a_scan(cells, names)), None)
        above = [at for at in rows if "file" in known(top[at])] if first is None else [*range(first)]
        above = [at for at in above if known(top[at]) or not _names_a_scan(top[at], names)]
    return max(above, key=lambda at: (len(known(top[at])), sum(map(bool, top[at]))), default=None)


@dataclass
class Layout:
    """Columns go by their place in the table."""

    table: Table
    roles: dict[str, int] = field(default_factory=dict)
    themes: list[int] = field(default_factory=list)
    ticks: list[int] = field(default_factory=list)
    """Each is headed by a theme, and ticked for the cards that have it."""
    kept: dict[int, Column] = field(default_factory=dict)
    is_ours: bool = False
    """A `cards.csv` or an exported workbook, whose own columns are not the archive's."""

    @classmethod
    def of(cls, path: Path, table: Table, names: ScanNames, named: Named, known: Iterable[str]) -> "Layout":
        keys = [heading_key(heading) for heading in table.headings]
        is_workbook, is_table = "turnapplied" in keys, {"corners", "card"} <= set(keys)
        own = (
            {heading_key(name) for name in WORKBOOK_COLUMNS} if is_workbook else set(keys) if is_table else ()
        )
        layout = cls(table, is_ours=is_workbook or is_table)
        if layout.is_ours:
            named = {role: named[role] for role in named.keys() - {"theme", *_PLACING} if is_workbook}
        free = [at for at, key in enumerate(keys) if key and (key not in own or key in ("theme", *_PLACING))]
        layout._take_named(path, named, free)
        layout._take_usual(path, free)
        if "file" not in named and heading_key(layout._heading(layout.roles.get("file"))) not in (
            "file",
            "filename",
        ):
            layout._find_file(path, names)
        if not layout.themes and not layout.ticks:
            layout._find_ticks(free, {theme_key(theme) for theme in known})
        layout._keep([at for at, key in enumerate(keys) if key not in own])
        return layout

    def rows(self, problems: list[str]) -> list[Row]:
        """With the cells also under their roles, and all the themes in one."""
        rows = []
        for row in self.table.rows:
            marks = {self._heading(at): row.values[at].casefold() for at in self.ticks if row.values[at]}
            for theme in (theme for theme, mark in marks.items() if mark not in _YES | _NO):
                problems.append(
                    f"{row.place}: {marks[theme]!r} under {theme!r} is no tick, and is not read as one."
                )
            themes = [row.values[at] for at in self.themes] + [name for name in marks if marks[name] in _YES]
            cells = {name: text for name, text in row.cells.items() if self.is_ours or name == "source"}
            cells |= dict.fromkeys(ROLES, "") | {role: row.values[at] for role, at in self.roles.items()}
            cells |= {role: tidy(cells[role]) for role in ("id", "place")}  # Cards are grouped by these.
            cells["theme"] = ";".join(filter(None, themes))
            kept = {
                KEPT + column.heading: row.values[at] for at, column in self.kept.items() if row.values[at]
            }
            rows.append(replace(row, cells=cells | kept))
        return rows

    @property
    def may_have_commas(self) -> bool:
        """Between themes, as only a lone column of the archive's own can."""
        return len(self.themes) == 1 and not self.is_ours

    def in_words(self) -> dict[str, str]:
        """By heading, what each column was taken for."""
        taken = dict.fromkeys(self.kept, "kept for the exports") | dict.fromkeys(self.themes, "themes")
        taken |= dict.fromkeys(self.ticks, "a theme, ticked")
        for role, at in self.roles.items():
            taken[at] = f"{taken[at]} and {role}" if taken.get(at) in ROLES else role
        return {
            self.kept[at].heading if at in self.kept else self._heading(at): taken[at] for at in sorted(taken)
        }

    def _heading(self, at: int | None) -> str:
        return "" if at is None else tidy(self.table.headings[at]).removesuffix(CLASHING * self.is_ours)

    def _take_named(self, path: Path, named: Named, free: list[int]) -> None:
        for role, heading in ((each, heading) for each in named for heading in _listed(named[each])):
            if not (found := [at for at in free if heading_key(self._heading(at)) == heading_key(heading)]):
                headings = ", ".join(repr(self._heading(at)) for at in free)
                raise UsageError(f"{path} has no column {heading!r} for {role}. Its columns are: {headings}.")
            if role == "theme":
                (self.ticks if self._is_ticked(found[0]) else self.themes).extend(found)
            else:
                self.roles[role] = found[0]

    def _take_usual(self, path: Path, free: list[int]) -> None:
        taken = {*self.roles.values(), *self.themes, *self.ticks}
        usual = {at: usual_role(self._heading(at)) for at in free if at not in taken}
        keys = {at: heading_key(self._heading(at)) for at in usual}
        for role in (role for role in ROLES if role not in self.roles and role != "theme"):
            found = [
                at for at in usual if usual[at] == role and (role in _PLACING or not self._is_ticked(at))
            ]
            if len(exact := [at for at in found if keys[at] == role]) > 1 and role in _PLACING:
                raise FeldpostError(f"{path} has several columns headed {role!r}. Keep one of them.")
            self.roles |= dict.fromkeys([role] * bool(found), [*exact, *found, 0][0])
        found = [at for at in usual if usual[at] == "theme"]
        if found and not (self.themes or self.ticks):
            # `Category` beside `Keywords` is another vocabulary, while `theme 2` continues `theme`.
            first = min(found, key=lambda at: unnumbered(keys[at]) not in ("theme", "themes"))
            alike = [
                at
                for at in found
                if unnumbered(keys[at]).rstrip("sen") == unnumbered(keys[first]).rstrip("sen")
            ]
            self.themes = [first] if self.is_ours else alike

    def _find_file(self, path: Path, names: ScanNames) -> None:
        """By its cells. A name beats a bare number, which a running number would match just as well."""
        rows = self.table.rows[:: len(self.table.rows) // _ROWS_TRIED + 1]
        scores, scans = {}, {}
        for at in range(len(self.table.headings)):
            found = names.find_all({row.values[at] for row in rows if row.values[at]})
            scans[at] = [found.get(row.values[at]) for row in rows]
            if matching := {cell for cell, files in found.items() if len(files) == 1}:
                is_usual, are_names = at == self.roles.get("file"), not all(map(str.isdecimal, matching))
                scores[at] = (len(matching) >= len(found) / 2, are_names or is_usual, is_usual, len(matching))
        best = [at for at in scores if scores[at] == max(scores.values())]
        if rival := next((at for at in best if scans[at] != scans[best[0]]), None):
            raise UsageError(
                f"In {path}, {self._heading(best[0])!r} and {self._heading(rival)!r} both name scans. Say "
                "which the rows are about, with --column file=HEADING or `data.columns` in params.yaml."
            )
        if best or "file" not in self.roles:
            self.roles["file"] = best[0] if best else self.roles.get("id", 0)

    def _find_ticks(self, free: list[int], known: set[str]) -> None:
        """Those that are listed themes, or else the longest run: a lone `Posted` or `Scanned` is no theme."""
        free = [at for at in free if at not in self.roles.values()]
        ticked = [at for at in free if self._is_ticked(at)]
        if any(theme_key(self._heading(at)) in known for at in ticked):
            self.ticks = [at for at in ticked if theme_key(self._heading(at)) in known]
            return
        rows = self.table.rows
        telling = {at for at in ticked if not all(row.values[at].casefold() in _YES for row in rows)}
        unused = {at for at in free if all(row.values[at].casefold() in {"", *_NO} for row in rows)}
        runs = groupby(range(len(self.table.headings)), (telling | unused).__contains__)
        longest = max(([at for at in run if at in telling] for _, run in runs), key=len)
        self.ticks = longest if longest[1:] else []

    def _is_ticked(self, at: int) -> bool:
        marks = Counter(row.values[at].casefold() for row in self.table.rows if row.values[at])
        yes, no = (sum(marks[mark] for mark in kind) for kind in (_YES, _NO))
        return yes > 0 and yes + no >= _MOSTLY * marks.total() and not marks.keys() >= {"1", "2"}

    def _keep(self, places: list[int]) -> None:
        """All but those that an export has under the same heading anyway."""
        role_at, seen = {at: role for role, at in reversed(self.roles.items())}, Counter[str]()
        for at in places:
            heading, role = (
                self._heading(at),
                "theme" if at in (*self.themes, *self.ticks) else role_at.get(at, ""),
            )
            if not heading and any(row.values[at] for row in self.table.rows):
                heading = f"column {at + 1}"
            if heading and not (role == heading_key(heading) and role in ("theme", *_PLACING)):
                seen[heading] += 1
                self.kept[at] = Column(heading + f" ({seen[heading]})" * (seen[heading] > 1), role)


def _names_a_scan(cells: Sequence[str], names: ScanNames) -> bool:
    return any(names.find_all(filter(None, cells)).values())


def _listed(headings: str | Sequence[str]) -> Sequence[str]:
    return [headings] if isinstance(headings, str) else headings
