"""What each column of an archive's inventory holds."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from feldpost.collection.labels import KEPT, Column
from feldpost.collection.themes import theme_key, tidy
from feldpost.errors import FeldpostError, UsageError
from feldpost.formats.headings import ROLES, heading_key, series_of, usual_role
from feldpost.formats.matching import ScanNames
from feldpost.formats.sheets import HEADER_WITHIN_ROWS, Grid, Row, Table
from feldpost.models.verdict import COLUMNS

Named = Mapping[str, str | Sequence[str]]
"""By role, the headings that the user has named. Only themes can have several."""
CLASHING = " (sheet)"
"""Ends the heading of an archive's column in a workbook of ours that has a column of that name itself."""
WORKBOOK_COLUMNS = (
    *("id", "file", "card", "theme", "source", "confidence", "model", "date", "batch", "turn", "side"),
    *("other side", "turn applied", "page", "unsure themes", "theme uri"),
)
_LABELLING = {"file", "theme", "id", "batch", "turn", "card", "page"}
_YES = {*"x✓✔☑☒\u00d71+yj", "xx", "1.0", "yes", "true", "ja", "wahr", "oui", "vrai", "sì", "si", "sí", "waar"}
_NO = {*"0-☐n", "0.0", "no", "false", "nein", "falsch", "non", "faux", "falso", "nee", "onwaar"}
_ROWS_TRIED = 300


def find_header(grid: Grid, names: ScanNames, named: Named) -> int | None:
    """A row that names the file and the theme, or else the likeliest above the first that names a scan."""
    top = [cells for _, cells in grid[: HEADER_WITHIN_ROWS + 1]]
    wanted = {heading_key(heading) for role in named for heading in _listed(named[role])}

    def known(at: int) -> set[str]:
        headings = (cell for cell in top[at] if cell)
        return {
            usual_role(cell) or heading_key(cell) * (heading_key(cell) in wanted) for cell in headings
        } - {""}

    def fullness(at: int) -> int:
        return sum(map(bool, top[at]))

    rows = range(min(len(top), HEADER_WITHIN_ROWS))
    if not (above := [at for at in rows if {"file", "theme"} <= known(at)]):
        matches = [
            [cell for cell, files in names.find_all(filter(None, cells)).items() if files] for cells in top
        ]
        # A title such as "Box, 3" has a bare number too, and "Place:, Reims" is no header.
        by_name = [at for at in range(1, len(top)) if not all(map(_is_bare_number, matches[at]))]
        by_number = [at for at in range(1, len(top)) if all(matches[at : at + 2])]
        if first := next(iter(by_name or by_number), None):
            above = [
                at for at in range(first) if (known(at) or not matches[at]) and not top[at][0].endswith(":")
            ]
            above = [at for at in above if 2 * fullness(at) > fullness(first)] or above
        else:
            above = [at for at in rows if "file" in known(at)]
    return max(above, key=lambda at: (len(known(at)), fullness(at)), default=None)


@dataclass
class Layout:
    """Columns go by their place in the table."""

    table: Table
    ours: set[int]
    """The columns of a `cards.csv` or an exported workbook that are not the archive's."""
    roles: dict[str, int] = field(default_factory=dict)
    themes: list[int] = field(default_factory=list)
    ticks: list[int] = field(default_factory=list)
    """Each is headed by a theme, and ticked for the cards that have it."""
    kept: dict[int, Column] = field(default_factory=dict)

    @classmethod
    def of(cls, path: Path, table: Table, names: ScanNames, named: Named, known: Iterable[str]) -> "Layout":
        keys = [heading_key(heading) for heading in table.headings]
        layout, superseded = cls(table, _our_columns(keys)), {}
        free = [at for at, key in enumerate(keys) if key and (at not in layout.ours or key in _LABELLING)]
        if "turnapplied" in keys:  # Ours speak for the archive's columns of these roles, which are passed on.
            superseded = layout._superseded(named)
            free = [at for at in free if at not in superseded]
        if layout.ours:
            named = {role: named[role] for role in named.keys() - _LABELLING if len(layout.ours) < len(keys)}
        layout._take_named(path, named, free)
        layout._take_usual(path, free, named.keys())
        if not named.get("file") and heading_key(layout._heading(layout.roles.get("file"))) not in (
            "file",
            "filename",
        ):
            layout._find_file(path, names)
        if not (layout.themes or layout.ticks or "theme" in named):
            layout._find_ticks(free, {theme_key(theme) for theme in known})
        layout._refuse_two_header_rows(path)
        layout._keep(superseded)
        return layout

    def rows(self, problems: list[str]) -> list[Row]:
        """With the cells under their roles, and all the themes in one."""
        left_out = [
            column.heading for at, column in self.kept.items() if not column.role and self._is_ticked(at, 0.5)
        ]
        if left_out[1:] or (left_out and not self.themes):
            problems.append(
                f"These columns look ticked, but are not read as themes: {', '.join(left_out)}. For any "
                "that is one, list it in the theme sheet, or name them all with --column theme=HEADING."
            )
        own = {heading_key(self.table.headings[at]): at for at in self.ours}
        rows = []
        for row in self.table.rows:
            marks = {self._heading(at): row.values[at].casefold() for at in self.ticks if row.values[at]}
            for theme in (theme for theme, mark in marks.items() if mark not in _YES | _NO):
                problems.append(
                    f"{row.place}: {marks[theme]!r} under {theme!r} is no tick, and is not read as one."
                )
            themes = [row.values[at] for at in self.themes] + [name for name in marks if marks[name] in _YES]
            cells = {"source": row["source"]} | {name: row.values[at] for name, at in own.items()}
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
        return len(self.themes) == 1 and not self.ours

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
        return "" if at is None else tidy(self.table.headings[at]).removesuffix(CLASHING * bool(self.ours))

    def _superseded(self, named: Named) -> dict[int, str]:
        roles = {heading_key(heading): role for role in named for heading in _listed(named[role])}
        headings = {at: self._heading(at) for at in range(len(self.table.headings)) if at not in self.ours}
        found = {at: roles.get(heading_key(each)) or usual_role(each) for at, each in headings.items()}
        given = {theme_key(theme) for row in self.table.rows for theme in row["theme"].split(";")}
        found |= {
            at: "theme" for at, each in headings.items() if theme_key(each) in given and self._is_ticked(at)
        }
        return {at: role for at, role in found.items() if role in _LABELLING}

    def _take_named(self, path: Path, named: Named, free: list[int]) -> None:
        """An empty heading says that no column has the role."""
        for role, heading in (
            (each, heading) for each in named for heading in _listed(named[each]) if heading
        ):
            if not (found := [at for at in free if heading_key(self._heading(at)) == heading_key(heading)]):
                headings = ", ".join(repr(self._heading(at)) for at in free)
                raise UsageError(f"{path} has no column {heading!r} for {role}. Its columns are: {headings}.")
            if role != "theme":
                self.roles[role] = found[0]
            elif self._is_ticked(found[0]) or self._is_unticked(found[0]):
                self.ticks += found
            else:
                self.themes += (at for at in self._continuing(found[0], free) if at not in self.themes)

    def _take_usual(self, path: Path, free: list[int], named: Container[str]) -> None:
        taken = {*self.roles.values(), *self.themes, *self.ticks}
        usual = {at: usual_role(self._heading(at)) for at in free if at not in taken}
        keys = {at: heading_key(self._heading(at)) for at in usual}
        for role in (role for role in ROLES if role not in named and role != "theme"):
            found = [
                at for at in usual if usual[at] == role and (role in _LABELLING or not self._is_ticked(at))
            ]
            if len(exact := [at for at in found if keys[at] == role]) > 1 and role in _LABELLING:
                raise FeldpostError(f"{path} has several columns headed {role!r}. Keep one of them.")
            if role == "id":  # One that many rows share names a box, and would make them one item.
                found = [at for at in found if 2 * len({*self._cells(at)}) > len(self._cells(at))]
            if found := exact or found:
                self.roles[role] = found[0]
        if (found := [at for at in usual if usual[at] == "theme"]) and "theme" not in named:
            # `Category` beside `Keywords` is another vocabulary, while `theme 2` continues `theme`.
            first = min(found, key=lambda at: series_of(self._heading(at)) != series_of("theme"))
            self.themes = self._continuing(first, found)

    def _continuing(self, first: int, places: list[int]) -> list[int]:
        return [at for at in places if series_of(self._heading(at)) == series_of(self._heading(first))]

    def _find_file(self, path: Path, names: ScanNames) -> None:
        """By its cells. Bare numbers count least, since a running number matches numbered scans too."""
        rows = self.table.rows[:: len(self.table.rows) // _ROWS_TRIED + 1]
        scores, scans = {}, {}
        for at in range(len(self.table.headings)):
            found = names.find_all({row.values[at] for row in rows if row.values[at]})
            scans[at] = [found.get(row.values[at]) for row in rows]
            matching = {cell for cell, files in found.items() if len(files) == 1}
            is_usual, are_names = at == self.roles.get("file"), not all(map(_is_bare_number, matching))
            is_counting = self._cells(at)[:50] == [*map(str, range(1, 51))][: len(self._cells(at))]
            if matching or is_usual:
                is_most = 2 * len(matching) >= len(found) > 0
                scores[at] = (is_most and are_names, is_usual, not is_counting, is_most, len(matching))
        best = [at for at in scores if scores[at] == max(scores.values())]
        if rival := next((at for at in best if scans[at] != scans[best[0]]), None):
            raise UsageError(
                f"In {path}, {self._heading(best[0])!r} and {self._heading(rival)!r} both name scans. Say "
                "which the rows are about, with --column file=HEADING or `data.columns` in params.yaml."
            )
        self.roles["file"] = best[0] if best else self.roles.get("id", 0)

    def _find_ticks(self, free: list[int], known: set[str]) -> None:
        """Those that are listed themes, or else the longest run: a lone `Posted` or `Scanned` is no theme."""
        free = [at for at in free if at not in self.roles.values()]
        ticked = [at for at in free if self._is_ticked(at, 0.5)]
        if listed := [at for at in ticked if theme_key(self._heading(at)) in known]:
            self.ticks = listed
            return
        tickable = {*ticked, *filter(self._is_unticked, free)}
        runs = groupby(range(len(self.table.headings)), tickable.__contains__)
        longest = max(([at for at in run if at in ticked] for _, run in runs), key=len)
        while longest and all(row.values[longest[-1]].casefold() in _YES for row in self.table.rows):
            longest.pop()
        self.ticks = longest if longest[1:] else []

    def _refuse_two_header_rows(self, path: Path) -> None:
        for at in (at for at in self.themes if self.table.headings[at + 1 : at + 2] == [""]):
            if self._is_ticked(at, 0.5) and self._is_ticked(at + 1, 0.5):
                raise FeldpostError(
                    f"{path} has ticks under {self._heading(at)!r}, and their themes in a second header row. "
                    "Put each theme into the first."
                )

    def _cells(self, at: int) -> list[str]:
        return [row.values[at] for row in self.table.rows if row.values[at]]

    def _is_ticked(self, at: int, share: float = 0.8) -> bool:
        marks = Counter(map(str.casefold, self._cells(at)))
        yes, no = (sum(marks[mark] for mark in kind) for kind in (_YES, _NO))
        return yes > 0 and yes + no >= share * marks.total() and not marks.keys() >= {"1", "2"}

    def _is_unticked(self, at: int) -> bool:
        return all(cell.casefold() in _NO for cell in self._cells(at))

    def _keep(self, superseded: dict[int, str]) -> None:
        """All but those that an export has under the same heading anyway."""
        role_at = {at: role for role, at in reversed(self.roles.items())}
        role_at |= dict.fromkeys((*self.themes, *self.ticks), "theme")
        seen: Counter[str] = Counter()
        for at in (at for at in range(len(self.table.headings)) if at not in self.ours):
            heading, role = (
                self._heading(at) or f"column {at + 1}" * bool(self._cells(at)),
                role_at.get(at, ""),
            )
            if heading and not (role == heading_key(heading) and role in _LABELLING):
                seen[heading] += 1
                name = heading + f" ({seen[heading]})" * (seen[heading] > 1)
                self.kept[at] = Column(name, superseded.get(at, role))


def _our_columns(keys: list[str]) -> set[int]:
    if "turnapplied" in keys:
        return {at for at, key in enumerate(keys) if key in map(heading_key, WORKBOOK_COLUMNS)}
    is_cards_csv = {"file", "card", "turn", "corners"} <= set(keys)
    return {at for at, key in enumerate(keys) if key in map(heading_key, COLUMNS) and is_cards_csv}


def _is_bare_number(cell: str) -> bool:
    return cell.isdecimal() and not cell.startswith("0")


def _listed(headings: str | Sequence[str]) -> Sequence[str]:
    return [headings] if isinstance(headings, str) else headings
