"""An XLSX workbook as the text that Excel shows."""

import io
import re
import warnings
import zipfile
import zlib
from datetime import datetime, time
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils import range_boundaries

from feldpost.errors import FeldpostError

MAX_UNPACKED_BYTES = 300_000_000
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell\s[^>]*?ref="([A-Z]+\d+:[A-Z]+\d+)"')
# A formula whose result is empty text is saved with t="str"; one never calculated has no type and no value.
_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_ESCAPED = re.compile("_x(000[9AD]|005F)_")


def read_workbook(path: Path, content: bytes) -> dict[str, list[tuple[int, list[str]]]]:
    """For each visible worksheet, the rows that hold anything, with their numbers."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise FeldpostError(
                    f"{path} unpacks to over {MAX_UNPACKED_BYTES // 10**6} MB, the limit for a workbook. "
                    "Save the one worksheet as CSV."
                )
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            workbook = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            return {
                sheet.title: _grid(sheet) for sheet in workbook.worksheets if sheet.sheet_state == "visible"
            }
    except (
        zipfile.BadZipFile,
        zlib.error,
        LookupError,
        OSError,
        SyntaxError,
        TypeError,
        ValueError,
    ) as error:
        raise FeldpostError(
            f"{path} is damaged or is no XLSX workbook ({error}). Save it again as .xlsx or CSV."
        ) from error


def _grid(sheet: Any) -> list[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # some programs state too small a range
    rows = {}
    for number, cells in enumerate(sheet.iter_rows(), 1):
        texts = [_text(cell) for cell in cells]
        if any(texts):
            rows[number] = texts
    # openpyxl's streaming mode tells neither of these.
    with sheet._get_source() as source:
        xml = source.read()
    for place in _UNCALCULATED.findall(xml):
        column, number, _, _ = range_boundaries(place.decode())
        _put(rows.setdefault(number, []), column, "#UNCALCULATED!")
    for place in _MERGED.findall(xml):
        column, top, _, bottom = range_boundaries(place.decode())
        if text := "".join(rows.get(top, [])[column - 1 : column]):
            for number in filter(rows.__contains__, range(top + 1, bottom + 1)):
                _put(rows[number], column, text)
    return sorted(rows.items())


def _put(cells: list[str], column: int, text: str) -> None:
    cells += [""] * (column - len(cells))
    cells[column - 1] = text


def _text(cell: Any) -> str:
    match cell.value:
        case None:
            return ""
        case str(text):
            return _ESCAPED.sub(lambda code: chr(int(code[1], 16)), text).strip()
        case bool(value):
            return str(value).upper()
        case int(value) | float(value) if float(value).is_integer():
            zeros = cell.number_format if re.fullmatch("0+", cell.number_format) else ""
            return str(int(value)).zfill(len(zeros))
        case datetime() as moment if moment.time() == time():
            return moment.date().isoformat()
        case value:
            return str(value)
