"""Read CSV and XLSX sheets as Excel and people write them, and write CSV that is safe to open."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from operator import eq
from pathlib import Path

from feldpost.errors import FeldpostError, UsageError
from feldpost.formats.decoding import decode
from feldpost.formats.headings import heading_key, usual_role

MAX_BYTES = 100_000_000
HEADER_WITHIN_ROWS = 50
Grid = list[tuple[int, list[str]]]
"""The rows that hold anything, each with its number."""

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(\r\n|\r|\n)', re.IGNORECASE)
# An Excel set to semicolons or tabs starts a new cell after each, whatever the quotes say.
_CELL_START = r"(?:^|(?<=[;\t\r\n]))"
_FORMULA = r"(?='*[ \"]*[=+\-@\uff1d\uff0b\uff0d\uff20])"
_TO_GUARD = re.compile(_CELL_START + _FORMULA)
_GUARD = re.compile(_CELL_START + "'" + _FORMULA)


@dataclass(frozen=True)
class Row:
    number: int
    """As a spreadsheet shows it."""
    cells: dict[str, str]
    """By the heading's key; the text has no space around it."""
    values: Sequence[str] = ()
    """By place, one for each column."""
    worksheet: str = ""
    """Named only when the rows come from several."""
    unheaded: tuple[str, ...] = ()
    """Text in columns that have no heading."""

    def __getitem__(self, heading: str) -> str:
        return self.cells.get(heading) or self.cells.get(heading_key(heading), "")

    @property
    def place(self) -> str:
        return f"row {self.number}" + (f" of worksheet {self.worksheet!r}" if self.worksheet else "")


@dataclass(frozen=True)
class Table:
    headings: list[str]
    """As written, one for each column."""
    rows: list[Row]


HeaderFinder = Callable[[Grid], int | None]


def read_tables(path: Path, find_header: HeaderFinder, needed: str) -> list[Table]:
    """One for every worksheet that has a header. `needed` says what that is, for the message if none has."""
    content = _read_bytes(path)
    if content.startswith(b"PK\x03\x04"):
        from feldpost.formats.workbooks import read_workbook

        grids = read_workbook(path, content)
    else:
        grids = {"": _read_csv(path, decode(path, content), find_header)}
    headers = {name: at for name, grid in grids.items() if (at := find_header(grid)) is not None}
    if not headers:
        raise FeldpostError(_no_header(path, grids.values(), needed))
    return [_table(grids[name][at:], name if len(headers) > 1 else "") for name, at in headers.items()]


def read_sheet(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The rows under the header that names the `required` columns, in any of the usual languages."""
    rows, wanted = [], (*required, *optional)
    needed = f"a header row that names {' and '.join(map(repr, required))}"
    for table in read_tables(path, partial(_header_naming, required), needed):
        keys, places = [*map(heading_key, table.headings)], {}
        for column in wanted:
            if keys.count(column) > 1:
                raise FeldpostError(f"{path} has several columns headed {column!r}. Keep one of them.")
            if column not in keys and column in (roles := [*map(usual_role, table.headings)]):
                places[column] = roles.index(column)
        for row in table.rows:
            for column, at in places.items():
                row.cells.pop(keys[at], None)
                row.cells[column] = row.values[at]
        rows += table.rows
    return rows


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """UTF-8 with commas. Text that would run as a formula gets an apostrophe, which `read_sheet` removes."""
    text = io.StringIO(newline="")
    writer = csv.writer(text)
    for row in (header, *rows):
        writer.writerow([_TO_GUARD.sub("'", cell) if isinstance(cell, str) else cell for cell in row])
    return text.getvalue().encode(errors="backslashreplace")


def looks_like_formula(text: str) -> bool:
    return bool(_TO_GUARD.search(text))


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read the sheet {path}: {error.strerror}.") from error
    if len(content) > MAX_BYTES:
        raise FeldpostError(f"{path} is over {MAX_BYTES // 10**6} MB, the limit for a sheet.")
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise FeldpostError(
            f"{path} is an old .xls workbook or has a password. Save it as .xlsx or CSV, with no password."
        )
    return content


def _read_csv(path: Path, text: str, find_header: HeaderFinder) -> Grid:
    if stated := _SEPARATOR_LINE.match(text):
        text, separator = text[stated.end() :], stated[1]
    else:
        separator = _separator(path, text, find_header)
    grid = list(_records(path, text, separator, strict=True))
    if (at := find_header(grid)) is not None:
        width = len(grid[at][1])
        for number, cells in grid[at + 1 :]:
            if any(cells[width:]):
                raise FeldpostError(
                    f"{path}, row {number}: {next(filter(None, cells[width:]))!r} lies beyond the header's "
                    f"{width} columns. Put double quotes around a value that holds {separator!r}."
                )
    return grid


def _separator(path: Path, text: str, find_header: HeaderFinder) -> str:
    """The one that splits the header. Counting would be misled by the `;` between a card's themes."""
    widths = {}
    for separator in _SEPARATORS:
        top = list(islice(_records(path, text[:100_000], separator, strict=False), HEADER_WITHIN_ROWS + 1))
        if (at := find_header(top)) is not None:
            widths[separator] = len(top[at][1])
    if not widths:
        return max(_SEPARATORS, key=text[:1000].count)
    widest = max(widths, key=widths.__getitem__)
    return widest if widths[widest] > 1 else _NO_SEPARATOR


def _records(path: Path, text: str, separator: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict
    )
    number = 0
    try:
        for number, record in enumerate(reader, 1):
            cells = [_GUARD.sub("", cell).strip() for cell in record]
            if any(cells) and not cells[0].startswith("```"):  # left by pasting from a web page
                yield number, cells
    except csv.Error as error:
        raise FeldpostError(
            f"{path}, row {number + 1}: a double quote is not closed, or text follows it ({error}). "
            "Mend that row, or save the sheet from a spreadsheet."
        ) from error


def _header_naming(required: Sequence[str], grid: Grid) -> int | None:
    """The fullest row that names the columns, so that a title such as "Themes" is passed over."""
    top = [cells for _, cells in grid[:HEADER_WITHIN_ROWS]]
    named = [
        at
        for at, cells in enumerate(top)
        if {*required} <= {*map(heading_key, cells), *map(usual_role, cells)}
    ]
    return max(
        named,
        key=lambda at: (sum(map(bool, top[at])), {*required} <= {*map(heading_key, top[at])}),
        default=None,
    )


def _table(grid: Grid, worksheet: str) -> Table:
    """The grid starts with the header."""
    width = max(len(cells) for _, cells in grid)
    headings, *body = (cells + [""] * (width - len(cells)) for _, cells in grid)
    keys, rows = [*map(heading_key, headings)], []
    names = [*filter(None, keys)]
    for (number, _), cells in zip(grid[1:], body, strict=True):
        filled = [*filter(None, cells)]
        if len(filled) == len(names) and all(map(eq, map(heading_key, filled), names)):
            continue  # the header again, where sheets were pasted together
        headed = {key: cell for key, cell in zip(keys, cells, strict=True) if key}
        unheaded = tuple(cell for key, cell in zip(keys, cells, strict=True) if cell and not key)
        rows.append(Row(number, headed, cells, worksheet, unheaded))
    return Table(headings, rows)


def _no_header(path: Path, grids: Iterable[Grid], needed: str) -> str:
    top = [row for grid in grids for row in grid[:HEADER_WITHIN_ROWS]]
    if not top:
        return f"{path} is empty. It needs {needed}."
    number, cells = max(top, key=lambda row: (sum(map(bool, map(usual_role, row[1]))), len(row[1])))
    shown = ", ".join(repr(cell[:30]) for cell in cells[:10] if cell)
    return f"{path} needs {needed}, but row {number} has {shown}."
