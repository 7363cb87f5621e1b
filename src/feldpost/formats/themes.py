"""The sheet that lists a collection's themes."""

import re
from pathlib import Path

from feldpost.collection.themes import theme_key, tidy
from feldpost.errors import FeldpostError
from feldpost.formats.sheets import Row, read_sheet

_URI = re.compile(r"[a-zA-Z][\w+.-]*:\S+")


def split_themes(cell: str) -> list[str]:
    """The themes in one cell, which has `;` or a line break between them."""
    return [name for part in cell.replace("\n", ";").split(";") if (name := tidy(part))]


def read_themes(path: Path) -> dict[str, str]:
    """Each theme as first spelled, with its description, in the sheet's order."""
    spellings: dict[str, str] = {}
    themes: dict[str, str] = {}
    for row in _rows(path):
        description = tidy(row["description"])
        names = split_themes(row["theme"])
        if description and not names:
            raise FeldpostError(f"{path}, {row.place}: the description {description!r} has no theme.")
        if description and len(names) > 1:
            raise FeldpostError(
                f"{path}, {row.place}: {row['theme']!r} is several themes, since `;` or a line break "
                "separates them. Give each theme a row, or use a comma in the name."
            )
        for name in names:
            name = spellings.setdefault(theme_key(name), name)
            if description and themes.get(name) not in (None, "", description):
                raise FeldpostError(
                    f"{path}, {row.place}: {name!r} is listed again with another description. Keep one."
                )
            themes[name] = description or themes.get(name, "")
    return themes


def read_theme_uris(path: Path) -> dict[str, str]:
    """Where the sheet gives one, each theme's place in the archive's vocabulary."""
    rows = [row for row in _rows(path) if row["uri"]]
    for row in (row for row in rows if not _URI.fullmatch(row["uri"])):
        raise FeldpostError(
            f"{path}, {row.place}: {row['uri']!r} is no URI, such as https://d-nb.info/gnd/4046902-5."
        )
    return {theme: row["uri"] for row in rows for theme in split_themes(row["theme"])}


def _rows(path: Path) -> list[Row]:
    rows = read_sheet(path, ["theme"], ["description", "uri", "file"])
    # One workbook may hold the themes beside the labels, which have a `theme` column too.
    return [row for row in rows if "file" not in row.cells] or rows
