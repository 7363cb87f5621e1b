import pytest
from openpyxl import load_workbook
from PIL import Image

from feldpost.collection.labels import Column
from feldpost.errors import FeldpostError, UsageError
from feldpost.formats.exports import Edition, export, xlsx
from feldpost.formats.labels import read_labels
from feldpost.scans.find import OUTPUT_MARKER
from tests.commands import read_csv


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


def test_omeka_gets_one_row_for_each_item_with_its_record_and_its_pictures(card, tmp_path):
    fields = {"title": "Dom", "place": "Köln", "rights": "CC0", "column:Box": "3"}
    records = [
        card("a.jpg", "Grüße", "war", identifier="007", fields=fields),
        card("a detail.jpg", "love", "war", identifier="007", turn=90),
        card("a again.jpg", "guess", identifier="007", source="model", turn=180),
        card("b.jpg"),
        card("c.jpg", "=war", source="model", model="version 2"),
    ]
    edition = Edition(columns=[Column("Box")], uris={"war": "https://example.org/war"})
    summary = export("omeka", records, tmp_path, edition)
    first, second = read_csv(summary.place)
    pictures = [Image.open(tmp_path / "omeka-pictures" / name).size for name in first.pop("media").split(";")]
    assert pictures == [(1000, 600), (600, 1000), (1000, 600)]
    assert first == {
        "dcterms:identifier": "007",
        "dcterms:subject": "Grüße;war;love",
        "dcterms:title": "Dom",
        "dcterms:rights": "CC0",
        "dcterms:spatial": "Köln",
        "dcterms:provenance": "",
        "subject uri": "https://example.org/war war",
        "Box": "3",
    }
    assert (second["dcterms:subject"], "not checked" in second["dcterms:provenance"]) == ("'=war", True)
    assert all(word in " ".join(summary.notes) for word in ("apostrophe", "Multivalue", "Append", "Never"))
    assert not (tmp_path / OUTPUT_MARKER).exists()


def test_a_long_workbook_goes_on_in_another_worksheet(record, tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx, "ROWS_PER_WORKSHEET", 2)
    files = [f"{name}.jpg" for name in "abcde"]
    place = export("xlsx", [record(file, "war") for file in files], tmp_path).place
    assert load_workbook(place).sheetnames == ["Cards", "Cards 2", "Cards 3"]
    assert [label.file for label in read_labels(place, files).labels] == files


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
