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

from feldpost.collection.records import Record
from feldpost.formats.exports.summary import Summary
from feldpost.formats.sheets import looks_like_formula
from feldpost.storage.outputs import Outputs

_COLUMNS = {
    "id": 26,
    "file": 36,
    "card": 8,
    "theme": 32,
    "source": 10,
    "confidence": 13,
    "model": 14,
    "date": 12,
    "batch": 12,
    "turn": 8,
    "side": 8,
    "other side": 30,
    "turn applied": 14,
    "page": 8,
}
# Characters that XML cannot hold, and text that Excel would take for the escape of one.
_TO_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write(records: Sequence[Record], out: Path) -> Summary:
    outputs = Outputs(out.parent)
    outputs.check(out.name)
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("Cards")
    for number, width in enumerate(_COLUMNS.values(), 1):
        sheet.column_dimensions[get_column_letter(number)].width = width
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(_COLUMNS))}{len(records) + 1}"
    header = [WriteOnlyCell(sheet, heading) for heading in _COLUMNS]
    for cell in header:
        cell.font = Font(bold=True)
    sheet.append(header)
    on_scan = Counter(record.file for record in records)
    for record in records:
        sheet.append([_cell(sheet, value) for value in _row(record, on_scan[record.file])])
    content = io.BytesIO()
    workbook.save(content)
    return Summary.of(outputs.write(out.name, content.getvalue()), records, files=1)


def _row(record: Record, cards_on_scan: int) -> list[object]:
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
    ]


def _cell(sheet: Any, value: object) -> object:
    if not isinstance(value, str):
        return value
    text = _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
    if not (looks_like_formula(text) or text[:1] in tuple("#0")):
        return text or None
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"
    cell.quotePrefix = True  # so that it is still text after a person has edited it
    return cell
