"""A workbook of every card, which reads back in as labels."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from feldpost.collection.labels import Column
from feldpost.collection.records import Record
from feldpost.formats.exports.edition import Edition
from feldpost.formats.exports.summary import Summary
from feldpost.formats.headings import heading_key, usual_role
from feldpost.formats.layout import CLASHING, WORKBOOK_COLUMNS
from feldpost.formats.sheets import looks_like_formula
from feldpost.storage.outputs import Outputs

ROWS_PER_WORKSHEET = 1_048_575
"""Excel's limit, less the header."""
_NARROW = ("card", "source", "turn", "side", "page")
_TEXTS = ("title", "place", "publisher", "rights")
# Characters that XML cannot hold, and text that Excel would take for the escape of one.
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write(records: Sequence[Record], out: Path, edition: Edition) -> Summary:
    outputs = Outputs(out.parent)
    outputs.check(out.name)
    roles = {column.role for column in edition.columns}
    added = [
        role for role in _TEXTS if role not in roles and any(role in record.fields for record in records)
    ]
    columns, ours = (
        [*edition.columns, *(Column(role, role) for role in added)],
        {*map(heading_key, WORKBOOK_COLUMNS)},
    )
    headings = [*WORKBOOK_COLUMNS, *(name + CLASHING * (heading_key(name) in ours) for name, _ in columns)]
    workbook, on_scan = Workbook(write_only=True), Counter(record.file for record in records)
    for number, start in enumerate(range(0, len(records) or 1, ROWS_PER_WORKSHEET), 1):
        some = records[start : start + ROWS_PER_WORKSHEET]
        sheet = _worksheet(workbook, f"Cards {number}".removesuffix(" 1"), headings, len(some))
        for record in some:
            own = (
                record.fields.get(role) if role in _TEXTS else record.column(name) for name, role in columns
            )
            sheet.append(
                [_cell(sheet, value) for value in (*_row(record, on_scan[record.file], edition), *own)]
            )
    content = io.BytesIO()
    workbook.save(content)
    return Summary.of(outputs.write(out.name, content.getvalue()), records, files=1)


def _worksheet(workbook: Workbook, name: str, headings: Sequence[str], rows: int) -> Any:
    sheet, header = workbook.create_sheet(name), []
    for number, heading in enumerate(headings, 1):
        is_wide = usual_role(heading) in ("file", "theme", "id", "title", "description")
        width = 9 if heading in _NARROW else 34 if is_wide else max(14, min(len(heading) + 4, 34))
        sheet.column_dimensions[get_column_letter(number)].width = width
        cell = _cell(sheet, heading)
        header.append(WriteOnlyCell(sheet, cell) if isinstance(cell, str) else cell)
        header[-1].font = Font(bold=True)
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(headings))}{rows + 1}"
    sheet.append(header)
    return sheet


def _row(record: Record, cards_on_scan: int, edition: Edition) -> list[object]:
    """`turn` is read back as a label, so it holds only what a person stated."""
    return [
        record.identifier,
        record.file,
        record.card if cards_on_scan > 1 else None,
        "; ".join(record.themes),
        record.source,
        None if record.model_confidence is None else round(record.model_confidence, 3),
        record.model,
        record.date,
        record.batch,
        record.stated_turn,
        record.side,
        record.other_side,
        record.turn,
        record.page if cards_on_scan > 1 else None,
        "; ".join(record.unsure_themes),
        "; ".join(filter(None, map(edition.uri_of, record.themes))),
    ]


def _cell(sheet: Any, value: object) -> Any:
    if not isinstance(value, str):
        return value
    text = _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
    if not (looks_like_formula(text) or text[:1] in tuple("#0")):
        return text or None
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"
    cell.quotePrefix = True  # so that it is still text after a person has edited it
    return cell
