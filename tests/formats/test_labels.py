import pytest

from feldpost.collection.labels import Label, LabelSheet
from feldpost.errors import FeldpostError
from feldpost.formats.labels import labels_from_folders, read_labels

FILES = ["a.jpg", "b.jpg", "c.jpg", "box1/same.jpg", "box2/same.jpg", "box1/Ko\u0308ln 1914.tif"]


@pytest.fixture
def read(tmp_path):
    def read(*lines, known=()):
        (tmp_path / "labels.csv").write_text("\n".join(lines), encoding="utf-8")
        return read_labels(tmp_path / "labels.csv", FILES, known)

    return read


def test_rows_become_labels_under_the_name_on_disk(read):
    sheet = read(
        "file,theme,id,batch,turn",
        "box1\\Köln 1914.tif,war; love,007,A,-90",
        "köln 1914,Love ;portrait,,,270°",
        "a.jpg,love,,,",
        "b.jpg,,,,0.0E+00",
        "c.jpg,,,,",
    )
    assert sheet.problems == []
    assert sheet.labels == [
        Label(FILES[-1], ("war", "love", "portrait"), None, "007", "A", 270, (2, 3)),
        Label("a.jpg", ("love",), rows=(4,)),
        Label("b.jpg", (), turn=0, rows=(5,)),
    ]


def test_a_known_spelling_beats_the_commonest(read):
    assert read("file,theme", "a,war", "b,war", known=["War"]).labels[0].themes == ("War",)


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("Koln 1914.tif,war,,", f"row 3: 'Koln 1914.tif' matches no scan. Near: {FILES[-1]!r}."),
        ("same.jpg,war,,", "row 3: 'same.jpg' matches several scans: 'box1/same.jpg', 'box2/same.jpg'"),
        (",war,,", "row 3: no file is named for 'war'"),
        ("a,,180,", "'a.jpg' has contradicting values for turn: 90 in row 2, 180 in row 3"),
        ("b,war,45,", "row 3: turn '45' is not"),
        ("b,war,,front", "row 3: card 'front' is not"),
        ("b,#N/A,,", "row 3: theme is a formula with no result"),
        ("b,portriat,,", "row 3: 'portriat' may be a misspelling of 'portrait'"),
        ('b,"war, portrait",,', "row 3: 'war, portrait' is read as one theme"),
        ("b,war,,,love", "text under no heading, which gives no theme, such as 'love' in row 3"),
    ],
)
def test_nothing_is_dropped_silently(read, row, problem):
    sheet = read("file,theme,turn,card,", "a,portrait;war,90,", row)
    assert len(sheet.problems) == 1
    assert problem in sheet.problems[0]
    assert sheet.labels[0].themes == ("portrait", "war")


def test_contradicting_turns_give_no_turn(read):
    assert read("file,theme,turn", "a,x,0", "a,x,90").labels[0].turn is None


def test_numbered_themes_are_no_misspellings(read):
    assert read("file,theme", "a,Christmas 1914", "b,Christmas 1915").problems == []


def test_a_sheet_about_other_scans_is_refused_and_an_empty_one_is_not(read):
    with pytest.raises(FeldpostError, match=r"names 'PK-17'; the scans folder holds 'a\.jpg'"):
        read("file,theme", "PK-17,war")
    assert read("file,theme") == LabelSheet()


def test_the_models_suggestions_are_no_labels(read):
    sheet = read(
        "file,card,status,theme,turn,corners,source,other_themes",
        "a.jpg,1,ok,war,90,0 0,model,ships",
        "b.jpg,1,ok,love,0,0 0,review,war",
        "c.jpg,1,ok,,90,0 0,,",
        "Thumbs.db,,skipped,,,,",
    )
    assert sheet.labels == [Label("b.jpg", ("love", "war"), card=1, turn=0, rows=(3,))]
    assert [problem[:34] for problem in sheet.problems] == ["1 rows are the model's suggestions"]


def test_a_checked_row_of_cards_csv_gives_what_the_person_wrote_and_none_of_the_models_guesses(read):
    header = "file,card,theme,turn,corners,message,other_themes,source"
    unsure = "not sure which way up it is"
    sheet = read(
        header,
        f"a,1,harbour,0,0 0 9 0 9 9 0 9,{unsure},war; love,",
        "b,1,war,90,0 0 9 0 9 9 0 9,,love,review",
    )
    assert [(label.themes, label.turn) for label in sheet.labels] == [
        (("harbour",), None),
        (("war", "love"), 90),
    ]
    assert "`other_themes` are the model's guesses" in sheet.problems[0]


def test_an_archives_own_card_numbers_do_not_hide_its_labels(tmp_path):
    files = [f"{number}.jpg" for number in range(12)]
    rows = [f"{number},{file},war\n" for number, file in enumerate(files, 1)]
    (tmp_path / "labels.csv").write_text("".join(["Card,File,Theme\n", *rows]))
    sheet = read_labels(tmp_path / "labels.csv", files)
    assert [(label.themes, label.card) for label in sheet.labels] == [(("war",), None)] * 12
    assert "`card` column" in sheet.problems[0]


def test_top_folders_as_themes():
    sheet = labels_from_folders(["War/box/1.jpg", "war /2.jpg", "War/3.jpg", "4.jpg"])
    assert [label.themes for label in sheet.labels] == [("War",)] * 3
    assert "'4.jpg'" in sheet.problems[0]
