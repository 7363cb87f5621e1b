import unicodedata

import pytest
from openpyxl import Workbook

from feldpost.collection.themes import theme_key
from feldpost.errors import FeldpostError
from feldpost.formats.themes import read_themes


def read(folder, text):
    (folder / "themes.csv").write_text(text, encoding="utf-8")
    return read_themes(folder / "themes.csv")


def test_spellings_of_one_theme_share_a_key():
    name = "Mother's Grüße"
    others = [name.upper(), unicodedata.normalize("NFD", name), " mother\u2019s\xa0 grüße\u200b"]
    assert {theme_key(other) for other in others} == {theme_key(name)} != {theme_key("Mother's Grüsse!")}


def test_themes_keep_their_order_and_first_spelling(tmp_path):
    themes = read(tmp_path, "Themes\n\ntheme,description\nWar ,\nPortrait,a person\nwar,soldiers\n")
    assert list(themes.items()) == [("War", "soldiers"), ("Portrait", "a person")]


def test_a_single_column_is_never_split(tmp_path):
    assert read(tmp_path, 'Themes\ntheme\nLove, romance\n"Cats, dogs"\n') == {
        "Love, romance": "",
        "Cats, dogs": "",
    }


def test_a_header_alone_gives_no_themes(tmp_path):
    assert read(tmp_path, "theme,description\n") == {}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (",soldiers", "row 2: the description 'soldiers' has no theme"),
        ("war;peace,soldiers", "row 2: 'war;peace' is several themes"),
        ("war,soldiers\nWar,ruins", "row 3: 'war' is listed again"),
    ],
)
def test_an_ambiguous_row_is_named(tmp_path, rows, cause):
    with pytest.raises(FeldpostError, match=cause):
        read(tmp_path, f"theme,description\n{rows}\n")


def test_labels_in_the_same_workbook_are_not_taken_for_themes(tmp_path):
    book = Workbook()
    for sheet, rows in (
        (book.active, [["file", "theme"], ["a.jpg", "wra"]]),
        (book.create_sheet("Themes"), [["theme"], ["war"]]),
    ):
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "both.xlsx")
    assert read_themes(tmp_path / "both.xlsx") == {"war": ""}
