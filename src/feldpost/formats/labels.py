"""Read a label sheet, or a tree of theme folders."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, cast

from feldpost.collection.labels import KEPT, Label, LabelSheet
from feldpost.collection.themes import theme_key
from feldpost.errors import FeldpostError
from feldpost.formats.commas import with_semicolons
from feldpost.formats.layout import Layout, Named, find_header
from feldpost.formats.matching import ScanNames
from feldpost.formats.sheets import Row, read_tables
from feldpost.formats.themes import split_themes
from feldpost.models.verdict import UNSURE_TURN
from feldpost.scans.find import is_in_a_system_folder

NO_THEME_COLUMN = (
    "No column was found to hold themes. Name one with --column theme=HEADING, or under `data.columns`."
)
_ROWS_WITH_NEAR_MATCHES = 1000
_THEMES_CHECKED_FOR_SLIPS = 300
_SCANS_THAT_SHOW_NUMBERING = 10
_CORNERS = re.compile(r"-?[0-9]{1,6}( -?[0-9]{1,6}){7}")
_TEXTS = frozenset(("title", "place", "publisher", "rights", "date", "description"))
_DEGREES = r"([-+]?\d{1,3}(?:[.,]\d+)?)°?"
_COORDINATES = re.compile(rf"{_DEGREES}(?:\s*[,;/]\s*|\s+){_DEGREES}")
_SPREADSHEET_ERROR = re.compile(r"#(N/A|NV|[A-Z/0]+[!?])")


def read_labels(
    path: Path, files: Sequence[str], known_themes: Collection[str] = (), columns: Named | None = None
) -> LabelSheet:
    """Match a sheet's rows to `files`, the scans' names relative to their folder."""
    names, problems = ScanNames(files), cast(list[str], [])
    needed = f"a header row above a column that names the scans, such as {_some(files[:1])}"
    tables = read_tables(path, lambda grid: find_header(grid, names, columns or {}), needed)
    layouts = [Layout.of(path, table, names, columns or {}, known_themes) for table in tables if table.rows]
    if not (rows := [row for layout in layouts for row in layout.rows(problems)]):
        return LabelSheet()
    if not any(layout.themes or layout.ticks for layout in layouts):
        problems.append(NO_THEME_COLUMN)
    if all(layout.may_have_commas for layout in layouts):
        split = with_semicolons((row["theme"] for row in rows), known_themes)
        for row in rows:
            row.cells["theme"] = split.get(row["theme"], row["theme"])
    problems += _remarks_on_sheet(rows)
    # feldpost's own `cards.csv` also lists the files that are no pictures.
    rows = [row for row in rows if row["theme"] or row["status"] != "skipped"]
    if _card_is_a_running_number(rows):
        problems.append(
            "The `card` column differs in every row, so it is no place on a scan and is not read."
        )
        rows = [replace(row, cells=row.cells | {"card": ""}) for row in rows]
    matched = _match(rows, names, problems)
    if rows and not matched:
        raise FeldpostError(
            f"No row of {path} matches a scan. The sheet names {_some([row['file'] for row in rows])}; the "
            f"scans folder holds {_some(files)}. A row names its scan by the path within that folder, "
            f"or by its name if no other scan has it. First problem: {problems[-len(rows)]}"
        )
    by_card: defaultdict[tuple[str, int | None], list[tuple[Row, Label]]] = defaultdict(list)
    on_page = Counter(
        place[:2] for place in {(file, row["page"], row["card"]) for row, file in matched if row["card"]}
    )
    for row, file in matched:
        if label := _label(row, file, problems):
            label = replace(label, alone=False) if on_page[file, row["page"]] > 1 else label
            by_card[file, label.card].append((row, label))
    sheet = _spelled([_merged(said, problems) for said in by_card.values()], known_themes, problems)
    found = {row["file"] for row, _ in matched}
    sheet.unmatched = [row["file"] for row in rows if row["file"] and row["file"] not in found]
    sheet.columns = list(
        {column.heading: column for layout in layouts for column in layout.kept.values()}.values()
    )
    sheet.taken_for = {heading: use for layout in layouts for heading, use in layout.in_words().items()}
    return sheet


def labels_from_folders(files: Sequence[str], known_themes: Iterable[str] = ()) -> LabelSheet:
    """Take the name of the top folder that each scan lies in as its theme."""
    files = [file for file in files if not is_in_a_system_folder(file)]
    labels = [Label(file, tuple(split_themes(file.partition("/")[0]))) for file in files if "/" in file]
    loose = [file for file in files if "/" not in file]
    problems = [f"{len(loose)} scans lie in no folder and stay unlabelled: {_some(loose)}."] if loose else []
    return _spelled(labels, known_themes, problems)


def _is_suggestion(row: Row) -> bool:
    return row["source"].casefold() == "model"


def _further_themes(row: Row) -> str:
    """In a row of `cards.csv` that a person has taken over from the model, they are still the model's."""
    is_taken_over = "corners" in row.cells and row["source"].casefold() not in ("sheet", "review")
    return "" if is_taken_over else row["other_themes"]


def _card_is_a_running_number(rows: list[Row]) -> bool:
    """Archives number their cards too, but places on a scan repeat from one scan to the next."""
    cards = {(row["file"], row["card"]) for row in rows if row["card"]}
    one_to_one = len({card for _, card in cards}) == len({file for file, _ in cards}) == len(cards)
    return one_to_one and len(cards) >= _SCANS_THAT_SHOW_NUMBERING


def _remarks_on_sheet(rows: list[Row]) -> Iterator[str]:
    if worksheets := list(dict.fromkeys(row.worksheet for row in rows if row.worksheet)):
        yield f"Labels were read from several worksheets: {_some(worksheets)}. Hide one to leave it out."
    if unheaded := [row for row in rows if row.unheaded]:
        yield (
            f"{len(unheaded)} rows have text under no heading, which gives no theme, such as "
            f"{unheaded[0].unheaded[0]!r} in {unheaded[0].place}. Several themes go in one cell, with `;`."
        )
    if suggested := sum(1 for row in rows if _is_suggestion(row) and row["theme"]):
        yield (
            f"{suggested} rows are the model's suggestions (`source` is `model`) and give no theme. "
            "Clear that cell in the rows that you have checked."
        )
    if left := [
        row for row in rows if row["other_themes"] and not (_is_suggestion(row) or _further_themes(row))
    ]:
        yield (
            f"In {len(left)} checked rows, such as {left[0].place}, `other_themes` are the model's "
            "guesses and are not read. To give a card several themes, put them all in `theme`, with `;`."
        )


def _match(rows: list[Row], names: ScanNames, problems: list[str]) -> list[tuple[Row, str]]:
    found = names.find_all({row["file"] for row in rows})
    matched = []
    for row in rows:
        written = row["file"]
        if not written:
            problems.append(f"{row.place}: no file is named for {_some([*filter(None, row.values)])}.")
        elif len(found[written]) == 1:
            matched.append((row, found[written][0]))
        elif found[written]:
            problems.append(
                f"{row.place}: {written!r} matches several scans: {_some(found[written])}. Give the path."
            )
        else:
            near = names.near(written) if len(problems) < _ROWS_WITH_NEAR_MATCHES else []
            hint = f" Near: {_some(near)}." if near else ""
            problems.append(f"{row.place}: {written!r} matches no scan.{hint}")
    return matched


def _label(row: Row, file: str, problems: list[str]) -> Label | None:
    card = _whole_number(row["card"])
    if row["card"] and (card is None or card < 1):
        problems.append(
            f"{row.place}: card {row['card']!r} is not 1, 2, ... (its place on the scan), so it is left out."
        )
        return None
    cells = {name: row[name] for name in ("theme", "id", "batch", "turn")}
    cells["theme"] = "" if _is_suggestion(row) else cells["theme"]
    if "corners" in row.cells and not cells["theme"]:
        return None  # a row of `cards.csv` that no person has checked: its turn is the model's too
    for name in [name for name, text in cells.items() if _SPREADSHEET_ERROR.fullmatch(text)]:
        problems.append(f"{row.place}: {name} is a formula with no result ({cells[name]}) and is left out.")
        cells[name] = ""
    degrees = _whole_number(cells["turn"])
    turn = degrees % 360 if degrees is not None and degrees % 90 == 0 else None
    if cells["turn"] and turn is None:
        problems.append(f"{row.place}: turn {cells['turn']!r} is not 0, 90, 180 or 270 and is left out.")
    if not turn and UNSURE_TURN in row["message"]:
        turn = None  # The model's 0 was no answer.
    themes = tuple(split_themes(f"{cells['theme']};{_further_themes(row)}")) if cells["theme"] else ()
    page = _whole_number(row["page"]) if card and row["page"] else None
    corners = tuple(map(int, row["corners"].split())) if card and _CORNERS.fullmatch(row["corners"]) else ()
    fields = {
        name: text for name, text in row.cells.items() if text and (name in _TEXTS or name.startswith(KEPT))
    }
    fields |= _coordinates(row, problems)
    label = Label(
        file, themes, card, cells["id"], cells["batch"], turn, (row.number,), page, corners, fields=fields
    )
    # The model gave further themes, and whoever checked the row has said nothing of them.
    return (
        replace(label, partial=True)
        if len(themes) == 1 and ";" in row["themes"] and row["other_themes"]
        else label
    )


def _coordinates(row: Row, problems: list[str]) -> dict[str, str]:
    written = row["coordinates"] or f"{row['latitude']} {row['longitude']}".strip()
    if not written:
        return {}
    if found := _COORDINATES.fullmatch(written.replace("\u2212", "-")):
        latitude, longitude = (number.replace(",", ".") for number in found.groups())
        if abs(float(latitude)) <= 90 and abs(float(longitude)) <= 180:
            return {"latitude": latitude, "longitude": longitude}
    problems.append(f"{row.place}: {written!r} is no latitude and longitude in degrees, such as 48.69 6.18.")
    return {}


def _whole_number(text: str) -> int | None:
    try:
        number = float(text.rstrip("°").replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        return None
    return int(number) if number.is_integer() else None


def _merged(said: list[tuple[Row, Label]], problems: list[str]) -> Label:
    """Repeated rows add themes. A field on which they disagree is left open."""
    first = said[0][1]
    if len(said) == 1:
        return first
    agreed: dict[str, Any] = {}
    for name, empty in (("id", ""), ("batch", ""), ("turn", None)):
        given = {value: row for row, label in said if (value := getattr(label, name)) != empty}
        agreed[name] = next(iter(given)) if len(given) == 1 else empty
        if len(given) > 1:
            values = ", ".join(f"{value!r} in {row.place}" for value, row in given.items())
            problems.append(f"{first.file!r} has contradicting values for {name}: {values}. None is used.")
    themes = tuple(theme for _, label in said for theme in label.themes)
    texts: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for name, text in (pair for _, label in said for pair in label.fields.items()):
        texts[name][text] = None
    agreed["fields"] = {
        name: "; ".join([*each][: 1 if name.endswith("itude") else None]) for name, each in texts.items()
    }
    return replace(first, themes=themes, rows=tuple(row.number for row, _ in said), **agreed)


def _spelled(labels: list[Label], known_themes: Iterable[str], problems: list[str]) -> LabelSheet:
    known = {theme_key(theme): theme for theme in known_themes}
    spellings = dict(known)
    counts = Counter(theme for label in labels for theme in label.themes)
    for theme in sorted(counts, key=lambda theme: (-counts[theme], theme)):
        spellings.setdefault(theme_key(theme), theme)
    labels = [
        replace(label, themes=tuple(dict.fromkeys(spellings[theme_key(theme)] for theme in label.themes)))
        for label in labels
        if label.themes or label.id or label.batch or label.fields or label.turn is not None
    ]
    return LabelSheet(labels, [*problems, *_likely_slips(labels, spellings, len(known))])


def _likely_slips(labels: list[Label], spellings: dict[str, str], known: int) -> Iterator[str]:
    """Compare each theme that is not a known one with the known and the commoner ones."""
    rows: defaultdict[str, list[int]] = defaultdict(list)
    for label in labels:
        for theme in label.themes:
            rows[theme].extend(label.rows)
    keys = list(spellings)[: known + _THEMES_CHECKED_FOR_SLIPS]
    for at, key in enumerate(keys[known:], known):
        theme = spellings[key]
        where = f"row{'s' * (len(rows[theme]) > 1)} {_some(rows[theme])}: " if rows[theme] else ""
        parts = [part.strip() for part in re.split("[,/|+]", key)]
        # "Series 1" and "Series 2" differ on purpose.
        others = [other for other in keys[:at] if re.findall(r"\d+", other) == re.findall(r"\d+", key)]
        if len(parts) > 1 and all(part in spellings for part in parts):
            yield f"{where}{theme!r} is read as one theme. Put `;` between several."
        elif close := get_close_matches(key, others, n=1, cutoff=0.85):
            yield f"{where}{theme!r} may be a misspelling of {spellings[close[0]]!r}; both are kept."


def _some(values: Sequence[object]) -> str:
    shown = ", ".join(map(repr, values[:3])) or "nothing"
    return f"{shown} and {len(values) - 3} more" if len(values) > 3 else shown
