"""Read CSV and XLSX sheets as Excel and people write them, and write CSV that is safe to open."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from feldpost.collection.themes import tidy
from feldpost.errors import FeldpostError, UsageError

MAX_BYTES = 100_000_000
HEADER_WITHIN_ROWS = 50
Grid = list[tuple[int, list[str]]]
"""The rows that hold anything, each with its number."""

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(\r\n|\r|\n)', re.IGNORECASE)
_OTHER_HEADINGS = {"filename": "file", "files": "file", "themes": "theme"}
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
    """By heading in lower case, without spaces; the text has no space around it."""
    worksheet: str = ""
    """Named only when the rows come from several."""
    unheaded: tuple[str, ...] = ()
    """Text in columns that have no heading."""

    def __getitem__(self, heading: str) -> str:
        return self.cells.get(_heading(heading), "")

    @property
    def place(self) -> str:
        return f"row {self.number}" + (f" of worksheet {self.worksheet!r}" if self.worksheet else "")


def read_sheet(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The rows under the header that names the `required` columns, from every worksheet that has one."""
    content = _read_bytes(path)
    if content.startswith(b"PK\x03\x04"):
        from feldpost.formats.workbooks import read_workbook

        grids = read_workbook(path, content)
    else:
        grids = {"": _read_csv(path, content, required)}
    headers = {name: at for name, grid in grids.items() if (at := _find_header(grid, required)) is not None}
    if not headers:
        raise FeldpostError(_no_header(path, grids.values(), required))
    rows: list[Row] = []
    for name, at in headers.items():
        headings = [_heading(cell) for cell in grids[name][at][1]]
        for column in (*required, *optional):
            if headings.count(column) > 1:
                raise FeldpostError(f"{path} has several columns headed {column!r}. Keep one of them.")
        rows += _rows(grids[name][at + 1 :], headings, name if len(headers) > 1 else "")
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


def _read_csv(path: Path, content: bytes, required: Sequence[str]) -> Grid:
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in text:
        raise FeldpostError(
            f"{path} is not a text file that feldpost can read. Save it as CSV UTF-8 or XLSX."
        )
    if stated := _SEPARATOR_LINE.match(text):
        text, separator = text[stated.end() :], stated[1]
    else:
        separator = _separator(path, text, required)
    grid = list(_records(path, text, separator, strict=True))
    if (at := _find_header(grid, required)) is not None:
        width = len(grid[at][1])
        for number, cells in grid[at + 1 :]:
            if any(cells[width:]):
                raise FeldpostError(
                    f"{path}, row {number}: {next(filter(None, cells[width:]))!r} lies beyond the header's "
                    f"{width} columns. Put double quotes around a value that holds {separator!r}."
                )
    return grid


def _separator(path: Path, text: str, required: Sequence[str]) -> str:
    """The one that splits the header. Counting would be misled by the `;` between a card's themes."""
    widths = {}
    for separator in _SEPARATORS:
        top = list(islice(_records(path, text[:100_000], separator, strict=False), HEADER_WITHIN_ROWS))
        if (at := _find_header(top, required)) is not None:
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


def _heading(cell: str) -> str:
    name = re.sub(r"[\s_]", "", tidy(cell)).casefold().strip(":*#")
    return _OTHER_HEADINGS.get(name, name)


def _find_header(grid: Grid, required: Sequence[str]) -> int | None:
    """The fullest row that names the columns, so that a title such as "Themes" is passed over."""
    wanted = {_heading(column) for column in required}
    top = [cells for _, cells in grid[:HEADER_WITHIN_ROWS]]
    named = [at for at, cells in enumerate(top) if wanted <= set(map(_heading, cells))]
    return max(named, key=lambda at: sum(map(bool, top[at])), default=None)


def _rows(grid: Grid, headings: list[str], worksheet: str) -> Iterator[Row]:
    names = [heading for heading in headings if heading]
    for number, cells in grid:
        filled = [cell for cell in cells if cell]
        if _heading(filled[0]) == names[0] and list(map(_heading, filled)) == names:
            continue  # the header again, where sheets were pasted together
        padded = cells + [""] * (len(headings) - len(cells))
        headed = {heading: cell for heading, cell in zip(headings, padded, strict=False) if heading}
        unheaded = [cell for at, cell in enumerate(cells) if cell and not any(headings[at : at + 1])]
        yield Row(number, headed, worksheet, tuple(unheaded))


def _no_header(path: Path, grids: Iterable[Grid], required: Sequence[str]) -> str:
    wanted = " and ".join(map(repr, required))
    top = [row for grid in grids for row in grid[:HEADER_WITHIN_ROWS]]
    if not top:
        return f"{path} is empty. It needs a header row that names {wanted}."
    number, cells = max(top, key=lambda row: (len(set(map(_heading, row[1])) & set(required)), len(row[1])))
    shown = ", ".join(repr(cell[:30]) for cell in cells[:10] if cell)
    return f"{path} needs a header row that names {wanted}, but row {number} has {shown}. Rename or add them."
