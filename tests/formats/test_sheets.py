import codecs
import csv
import io
import zipfile

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from openpyxl import Workbook

from feldpost.errors import FeldpostError
from feldpost.formats import sheets, workbooks
from feldpost.formats.sheets import csv_bytes, read_sheet

CLEAN = 'file,theme,id\nKöln.jpg,"Grüße; €",007\nb.jpg,"love, romance",8\n'
SEMICOLONS = 'file;theme;id\r\nKöln.jpg;"Grüße; €";007\r\nb.jpg;love, romance;8\r\n'
TABS = "file\ttheme\tid\r\nKöln.jpg\tGrüße; €\t007\r\nb.jpg\tlove, romance\t8\r\n"
VARIANTS = {
    "clean": CLEAN.encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "windows-1252": SEMICOLONS.encode("cp1252"),
    "German headings": CLEAN.replace("file,theme", "Datei,Thema").encode(),
    "utf-16": TABS.encode("utf-16"),
    "utf-16 big-endian": codecs.BOM_UTF16_BE + TABS.encode("utf-16-be"),
    "sep line": ("sep=;\r\n" + SEMICOLONS).encode("utf-8-sig"),
    "old mac line ends": CLEAN.replace("\n", "\r").encode(),
    "title rows": ("Postcards, box 1, by theme;;\r\n;;\r\n" + SEMICOLONS).encode(),
    "blank rows": CLEAN.replace("\n", "\n,,\n\n").encode(),
    "headings": CLEAN.replace("file,theme,id", " File Name ,THEMES:, Id").encode(),
    "spaces": CLEAN.replace(',"', ' , "').encode(),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()).encode(),
    "repeated header": CLEAN.replace("b.jpg", "file,theme,id\nb.jpg").encode(),
    "code fence": f"```csv\n{CLEAN}```\n".encode(),
}


def read(folder, content):
    path = folder / "sheet.csv"
    if isinstance(content, Workbook):
        content.save(path)
    else:
        path.write_bytes(content)
    return read_sheet(path, ["file", "theme"])


def workbook(*rows):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize("variant", VARIANTS)
def test_variants_read_as_the_clean_sheet(tmp_path, variant):
    assert [row.cells for row in read(tmp_path, VARIANTS[variant])] == [
        {"file": "Köln.jpg", "theme": "Grüße; €", "id": "007"},
        {"file": "b.jpg", "theme": "love, romance", "id": "8"},
    ]


def test_rows_are_numbered_as_in_a_spreadsheet(tmp_path):
    rows = read(tmp_path, b'Title\n\nfile,theme\na,"two\nlines"\n\nb,x\n')
    assert [row.number for row in rows] == [4, 6]


def test_many_semicolons_between_themes_do_not_make_a_separator(tmp_path):
    assert read(tmp_path, b"file,theme\na,x;y;z;w\nb,x;y;z;w\n")[0]["theme"] == "x;y;z;w"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"Nr;Inhalt\na;b\n", "names 'file' and 'theme', but row 1 has 'Nr', 'Inhalt'"),
        (CLEAN.encode() * 2 + b"K\xf6ln.jpg,x,9\n", "line 7: 'K\ufffdln.jpg' is not UTF-8"),
        *(
            (
                f"file,theme\na,{word}\n".encode("cp1250"),
                f"does not say its encoding, and could mean .*'{word}'",
            )
            for word in ("Gdańsk", "Poznań", "Plzeň")
        ),
        ("file,theme\na,Café\n".encode("mac-roman"), "does not say its encoding, and could mean .*'Café'"),
        (b'file,theme\na,x\nb,"open\nc,y\n', "row 3: a double quote is not closed"),
        (b"file;theme\na;x;y\n", "row 2: 'y' lies beyond"),
        (b"file,theme,Theme\na,x,y\n", "several columns headed 'theme'"),
        (b"\xd0\xcf\x11\xe0" + bytes(100), "old .xls workbook or has a password"),
        (b"PK\x03\x04 cut short", "damaged or is no XLSX"),
        (b"\xff\xd8\xff\xe0\x00\x10JFIF", "not a text file"),
    ],
)
def test_a_sheet_that_cannot_be_read_names_the_cause(tmp_path, content, cause):
    with pytest.raises(FeldpostError, match=cause):
        read(tmp_path, content)


def test_missing_and_oversized_sheets_are_refused(tmp_path, monkeypatch):
    with pytest.raises(FeldpostError, match="No such file"):
        read_sheet(tmp_path / "absent.csv", ["file"])
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 100)
    with pytest.raises(FeldpostError, match="limit for a workbook"):
        read(tmp_path, workbook(["file", "theme"]))
    monkeypatch.setattr(sheets, "MAX_BYTES", 10)
    with pytest.raises(FeldpostError, match="limit for a sheet"):
        read(tmp_path, CLEAN.encode())


def test_a_workbook_reads_as_excel_shows_it(tmp_path):
    book = workbook(
        ["My cards"], [], ["File", "Theme", "id"], [12.0, 1914, 7], ["b", None, "007"], ["c", "=A1"]
    )
    book.active.merge_cells("A1:C1")
    book.active.merge_cells("B4:B5")
    book.active["C4"].number_format = "0000"
    assert [(row.number, *row.cells.values()) for row in read(tmp_path, book)] == [
        (4, "12", "1914", "0007"),
        (5, "b", "1914", "007"),
        (6, "c", "#UNCALCULATED!", ""),
    ]


def test_every_visible_worksheet_with_the_header_is_read(tmp_path):
    book = workbook(["Notes on this file"])
    for name in ("Box 1", "Box 2", "Old"):
        sheet = book.create_sheet(name)
        sheet.append(["file", "theme"])
        sheet.append([name, "x"])
    book["Old"].sheet_state = "hidden"
    assert [row.place for row in read(tmp_path, book)] == [f"row 2 of worksheet 'Box {n}'" for n in (1, 2)]


def test_another_kind_of_zip_file_is_no_workbook(tmp_path):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("content.xml", "<office/>")
    with pytest.raises(FeldpostError, match="no XLSX"):
        read(tmp_path, content.getvalue())


@given(st.text("=+-@';,\" \t\r\naü`").map(str.strip))
@example("=1+1")
@example("'=1+1")
@example("a;-b")
@example("'t Zand")
def test_written_text_cannot_run_and_reads_back(tmp_path, text):
    content = csv_bytes(["file", "theme", "n"], [["a", text, -1]])
    for separator in ",;\t":
        cells = csv.reader(io.StringIO(content.decode(), newline=""), delimiter=separator)
        assert not any(
            cell.strip().startswith(tuple("=+-@")) for row in cells for cell in row if cell != "-1"
        )
    assert read(tmp_path, content)[0].cells == {"file": "a", "theme": text, "n": "-1"}


@pytest.mark.parametrize(
    ("encoding", "themes"),
    [
        ("cp1250", "Kościół Żołnierze Miłość"),
        ("cp1251", "Церковь Пейзаж"),
        ("mac-roman", "Bâtiment Église Forêt Défilé"),
        ("cp1252", "Niño Montaña Río"),
        ("cp1252", "Sacré-Cœur l\u2019église 1914\u20131918"),
    ],
)
def test_legacy_encodings_give_the_right_letters(tmp_path, encoding, themes):
    text = "file;theme\r\n" + "".join(f"{at}.jpg;{theme}\r\n" for at, theme in enumerate(themes.split()))
    assert [row["theme"] for row in read(tmp_path, text.encode(encoding))] == themes.split()
