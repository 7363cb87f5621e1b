import pytest
from openpyxl import load_workbook

from feldpost.errors import FeldpostError, UsageError
from feldpost.formats.exports import export
from feldpost.formats.labels import read_labels
from feldpost.scans.find import OUTPUT_MARKER


def test_the_workbook_reads_back_as_the_same_labels(record, tmp_path):
    records = [
        record("box/Köln.jpg", "Grüße", "Love, romance", identifier="007", batch="1e3", stated_turn=0),
        record("=1+1.jpg", "=SUM(A1)", "@home", "#1", turn=90),
        record("scan_x000D_.tif", "1914", card=1, identifier="a"),
        record("scan_x000D_.tif", "-war", card=2, identifier="b"),
        record("guessed.jpg", "love", source="model", model_confidence=0.61234, model="3", stated_turn=180),
        record("open.jpg"),
    ]
    summary = export("xlsx", records, tmp_path / "out.xlsx")
    assert (summary.cards, summary.suggested, summary.without_theme) == (5, 1, 1)
    sheet = read_labels(summary.place, [each.file for each in records])
    for each in records:
        label = sheet.by_file[each.file][each.card - 1]
        themes = () if each.source == "model" else each.themes
        assert (label.themes, label.id, label.batch) == (themes, each.identifier, each.batch)
        assert label.turn == each.stated_turn
    assert len(sheet.problems) == 1
    assert "model's suggestions" in sheet.problems[0]
    rows = list(load_workbook(summary.place).active)
    assert {cell.data_type for row in rows for cell in row} == {"s", "n"}
    assert [cell.value for cell in rows[5][4:8]] == ["model", 0.612, "3", "2020-01-02"]


def test_omeka_gets_one_row_for_each_item_with_a_subject(record, tmp_path):
    records = [
        record("a.jpg", "Grüße", "war", identifier="007"),
        record("a detail.jpg", "love", "war", identifier="007"),
        record("a again.jpg", "guess", identifier="007", source="model"),
        record("b.jpg"),
        record("c.jpg", "=war"),
    ]
    summary = export("omeka", records, tmp_path)
    assert summary.place.read_bytes().decode().splitlines() == [
        "dcterms:identifier,dcterms:subject",
        "007,Grüße;war;love",
        "c,'=war",
    ]
    assert ["apostrophe" in summary.notes[0], "cannot mark" in summary.notes[1]] == [True, True]
    assert not (tmp_path / OUTPUT_MARKER).exists()


@pytest.mark.parametrize("format", ["xlsx", "omeka"])
def test_an_earlier_export_is_replaced_unless_edited(record, tmp_path, format):
    for theme in ("war", "love"):
        place = export(format, [record("a.jpg", theme)], tmp_path).place
    place.write_text("my corrections")
    with pytest.raises(FeldpostError, match="was edited"):
        export(format, [record("a.jpg", "war")], tmp_path)
    assert place.read_text() == "my corrections"


@pytest.mark.parametrize("format", ["omeka", "collectionbuilder"])
def test_with_no_themes_the_message_says_what_to_do(record, tmp_path, format):
    with pytest.raises(FeldpostError, match="--include-suggested"):
        export(format, [record("a.jpg")], tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(UsageError, match="xlsx, omeka"):
        export("marc", [], tmp_path)
