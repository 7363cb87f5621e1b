"""Inventories as archives keep them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feldpost.errors import FeldpostError
from feldpost.formats.commas import with_semicolons
from feldpost.formats.labels import NO_THEME_COLUMN, read_labels
from feldpost.formats.themes import read_theme_uris, read_themes

FILES = ["0001.jpg", "0002.jpg", "box/a.tif", "box/b.tif", "c.tif"]
THEMES = {"box/a.tif": ("Krieg", "Liebe"), "box/b.tif": ("Liebe",), "c.tif": ("Krieg",)}
LAYOUTS = {
    "German": "Signatur;Dateiname;Schlagwörter\nA;a.tif;Krieg, Liebe\nB;b.tif;Liebe\nC;c.tif;Krieg",
    "Italian": "Segnatura,Immagine,Soggetti\nA,a,Krieg;Liebe\nB,b,Liebe\nC,c,Krieg",
    "Spanish": "Signatura,Archivo,Materia 1,Materia 2\nA,a,Krieg,Liebe\nB,b,,Liebe\nC,c,Krieg,",
    "Dutch": "Inventarisnummer,Bestand,Trefwoord,Trefwoord\nA,a,Krieg,Liebe\nB,b,Liebe,\nC,c,Krieg,",
    "Dublin Core": "dc:identifier,Master,dcterms:subject\nA,a,Krieg|Liebe\nB,b,Liebe\nC,c,Krieg",
    "a running number": "Nr,Cote,Vue,Sujet\n1,A,a.tif,Krieg;Liebe\n2,B,b.tif,Liebe\n3,C,c.tif,Krieg",
    "an Archive column": "id,Archivo,Toma,theme\nA,Real,a,Krieg;Liebe\nB,Real,b,Liebe\nC,Real,c,Krieg",
    "a title above": "Inventaire 1914,,\nCote,Vue,Sujet\nA,a,Krieg;Liebe\nB,b,Liebe\nC,c,Krieg",
    "ticks": "id,Scan,Krieg,Leer,Liebe\nA,a,X,,✓\nB,b,,,1\nC,c,ja,,nein",
    "further columns": "id,file,1. Thema,Thema II,Weitere Themen\nA,a,Krieg,,Liebe\nB,b,,Liebe,\nC,c,Krieg,,",
    "other themes": "id,file,theme,other_themes\nA,a,Krieg,Liebe\nB,b,Liebe,\nC,c,Krieg,",
    "notes above": "Ort:,Reims,Datum:\nKarton,1,\nCote,Vue,Sujet\nA,a,Krieg;Liebe\nB,b,Liebe\nC,c,Krieg",
    "round corners": "id,file,Corners,Subject\nA,a,round,Krieg;Liebe\nB,b,,Liebe\nC,c,square,Krieg",
    "two vocabularies": "id,file,Keywords,theme\nA,a,x,Krieg;Liebe\nB,b,y,Liebe\nC,c,z,Krieg",
}


@pytest.fixture
def read(tmp_path):
    def read(text, known=(), **columns):
        (tmp_path / "sheet.csv").write_text(text, encoding="utf-8")
        return read_labels(tmp_path / "sheet.csv", FILES, known, columns)

    return read


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_labels(read, layout):
    sheet = read(LAYOUTS[layout])
    assert {label.file: label.themes for label in sheet.labels} == THEMES
    assert ([label.id for label in sheet.labels], sheet.problems) == (["A", "B", "C"], [])


def test_any_other_heading_can_be_named(read):
    text = "Vue,Aufdruck,Was,Noch\na,Dom,Krieg,Liebe\nb,,Liebe,"
    assert read(text).problems == [NO_THEME_COLUMN]
    sheet = read(text, theme=["was", "Noch"], title="Aufdruck")
    assert (sheet.labels[0].themes, sheet.labels[0].fields.get("title")) == (("Krieg", "Liebe"), "Dom")
    assert sheet.taken_for == {"Vue": "file", "Aufdruck": "title", "Was": "themes", "Noch": "themes"}
    with pytest.raises(
        FeldpostError, match=r"no column 'Titel' for title\. Its columns are: 'Vue', 'Aufdruck'"
    ):
        read(text, title="Titel")


def test_listed_themes_tell_which_ticks_are_themes_and_an_odd_mark_is_named(read):
    rows = "".join(f"{name},x,{mark},x\n" for name, mark in zip("12abc", "x?xxx", strict=True))
    sheet = read(f"file,Gelaufen,Krieg,Farbig\n{rows}", known=["Krieg"])
    assert [label.themes for label in sheet.labels] == [("Krieg",), (), *[("Krieg",)] * 3]
    assert "not read as themes: Gelaufen, Farbig." in sheet.problems[0]
    assert sheet.problems[1] == "row 3: '?' under 'Krieg' is no tick, and is not read as one."


def test_a_run_of_ticks_is_not_broken_by_a_theme_that_every_card_has(read):
    sheet = read("Posted,file,War,Love,Ship,Scanned\nx,a,x,x,,x\n,b,,x,x,x")
    assert [label.themes for label in sheet.labels] == [("War", "Love"), ("Love", "Ship")]
    assert "not read as themes: Posted, Scanned." in sheet.problems[0]


def test_a_running_number_is_not_taken_for_numbered_scans(read):
    assert [label.file for label in read("Nr,Signatur,Thema\n1,0002,x\n2,0003,y").labels] == ["0002.jpg"]
    with pytest.raises(FeldpostError, match=r"Near: '0002\.jpg'"):
        read("Nr,Datei,Thema\n1,0002.tif,x\n2,0001.tif,y")


def test_a_role_can_be_left_without_a_column(read):
    assert "place" not in read("file,theme,Donor,City\na,x,someone,Bonn", place="").labels[0].fields


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Recto,Verso,Sujet\na,b,x\nc,0001.jpg,y", "'Recto' and 'Verso' both name scans"),
        ("a.tif,Krieg\nb.tif,Liebe", "needs a header row above a column that names the scans"),
        ("Datei,Themen,\n,Krieg,Liebe\na,x,\nb,x,x\nc,,x", "a second header row"),
        ("Nom,Sujet\nx,y", "needs a header row above"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(read, text, cause):
    with pytest.raises(FeldpostError, match=cause):
        read(text)


@pytest.mark.parametrize("cells", ['"48,39","-4,49",', "48.39,\u22124.49°,", ',,"48.39, -4.49"'])
def test_coordinates_are_read_as_people_write_them(read, cells):
    sheet = read(f"file,theme,lat,Längengrad,Koordinaten\na,x,{cells}\nb,x,200,7,")
    assert {"latitude": "48.39", "longitude": "-4.49"}.items() <= sheet.labels[0].fields.items()
    assert "row 3: '200 7' is no latitude" in sheet.problems[0]


@pytest.mark.parametrize(
    ("cells", "listed", "expected"),
    [
        (["World War, 1914-1918", "Ships"], [], {}),
        (
            ["World War, 1914-1918, Ships", "Ships", "World War, 1914-1918"],
            [],
            {0: "World War, 1914-1918;Ships"},
        ),
        (["Bridges, Stone", "Churches, Gothic", "Foch, Ferdinand", "Ships"], [], {}),
        (["Churches, Gothic", "Churches, Norman", "Portals, Gothic", "Portals, Norman"], [], {}),
        (["Nancy (Lorraine, France)", "Ships"], [], {}),
        (["a, b", "a;b", "a", "b"], [], {}),
        (["a, b", "b, c", "c, a", "a, rare"], [], {0: "a;b", 1: "b;c", 2: "c;a", 3: "a;rare"}),
        (["Love, romance", "Love, romance, war"], ["love, romance", "war"], {1: "Love, romance;war"}),
    ],
)
def test_commas_separate_themes_only_where_that_is_plain(cells, listed, expected):
    assert with_semicolons(cells, listed) == {cells[at]: text for at, text in expected.items()}


@given(st.lists(st.sets(st.sampled_from(["a", "b c", "World War, 1914-1918", "d"]), min_size=1), min_size=1))
def test_listed_themes_come_apart_again_however_they_are_joined(cards):
    cells = [", ".join(sorted(themes)) for themes in cards]
    split = with_semicolons(cells, set().union(*cards))
    assert [set(split.get(cell, cell).split(";")) for cell in cells] == cards


def test_a_theme_sheet_may_be_in_another_language_and_give_uris(tmp_path):
    path = tmp_path / "themes.csv"
    path.write_text("Thema;Beschreibung;URI\nKrieg;Soldaten;https://example.org/1\nLiebe;;", encoding="utf-8")
    assert (read_themes(path), read_theme_uris(path)) == (
        {"Krieg": "Soldaten", "Liebe": ""},
        {"Krieg": "https://example.org/1"},
    )
    path.write_text("theme,uri\nKrieg,4033114-3")
    with pytest.raises(FeldpostError, match="row 2: '4033114-3' is no URI"):
        read_theme_uris(path)


def test_the_real_inventories_give_the_labels_of_the_clean_sheet(shared_data):
    france = shared_data / "france"
    files = sorted(path.name for path in (france / "scans").iterdir())
    clean = {label.file: len(label.themes) for label in read_labels(france / "labels.csv", files).labels}
    read = [read_labels(path, files) for path in sorted((france / "sheets").glob("*.xlsx"))]
    records = [
        {each.file: (set(each.themes), each.id, each.fields.get("title")) for each in sheet.labels}
        for sheet in read
    ]
    assert records == [records[0]] * 4
    assert [len(themes) for themes, _, _ in records[0].values()] == [clean[file] for file in records[0]]
