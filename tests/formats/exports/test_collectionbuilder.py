import csv
import re

import pytest
from PIL import Image

from feldpost.collection.labels import Column
from feldpost.errors import FeldpostError, UsageError
from feldpost.formats.exports import Edition, export
from feldpost.scans.find import find_files


def rows(out):
    with (out / "_data" / "feldpost.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_pictures_are_cut_upright_and_not_read_back_as_scans(card, scans):
    out = scans / "site"
    export("collectionbuilder", [card("Köln 1.jpg", "war", "love", turn=90), card("open.jpg")], out)
    (row,) = rows(out)
    assert (row["objectid"], row["subject"], row["subject_source"]) == ("koln_1", "war;love", "review")
    sizes = {"object_location": (600, 1000), "image_small": (480, 800), "image_thumb": (450, 750)}
    for column, size in sizes.items():
        with Image.open(out / row[column].lstrip("/")) as picture:
            assert picture.size == size
            assert min(picture.getpixel((size[0] - 5, 5))) > 240
            assert picture.getpixel((5, 5))[0] < 20
    assert [file.name for file in find_files([scans]).files] == ["Köln 1.jpg", "open.jpg"]


def test_copies_carry_the_keywords(card, tmp_path, exiftool):
    export("collectionbuilder", [card("a.jpg", "Grüße", "war")], tmp_path / "site")
    fields = exiftool(tmp_path / "site/objects/a.jpg")
    assert fields["XMP-dc:Subject"] == ["Grüße", "war"]
    assert "ExifTool:Warning" not in fields


def test_front_and_back_are_one_object(card, tmp_path):
    records = [
        card("1r.jpg", "war", other_side="1v.jpg", other_card=1),
        card("1v.jpg", side="back", other_side="1r.jpg"),
    ]
    summary = export("collectionbuilder", records, tmp_path / "site")
    table = rows(summary.place)
    assert [(row["objectid"], row["parentid"], row["display_template"], row["subject"]) for row in table] == [
        ("1r", "", "multiple", "war"),
        ("1r__front", "1r", "image", ""),
        ("1r__back", "1r", "image", ""),
    ]
    assert table[0]["image_thumb"] == table[1]["image_thumb"] != table[2]["image_thumb"]
    assert summary.files == 1 + len(list(summary.place.rglob("*.jpg"))) == 7


def test_object_ids_are_unique_and_fit_an_address(card, tmp_path):
    names = ["A/1", "a 1", "Москва", "../.."]
    records = [card(f"{at}.jpg", "war", identifier=name) for at, name in enumerate(names)]
    ids = [row["objectid"] for row in rows(export("collectionbuilder", records, tmp_path / "site").place)]
    assert len(set(ids)) == 4
    assert all(re.fullmatch("[a-z0-9_-]+", each) for each in ids)


def test_an_unreadable_scan_is_reported_and_withdrawn_cards_are_removed(card, scans, tmp_path):
    out, records = tmp_path / "site", [card("a.jpg", "war"), card("b.jpg", "war")]
    export("collectionbuilder", records, out)
    (scans / "b.jpg").unlink()
    summary = export("collectionbuilder", records, out)
    assert (summary.cards, len(rows(out)), summary.problems[0][:6]) == (1, 1, "b.jpg:")
    assert (out / "objects/b.jpg").exists()
    export("collectionbuilder", records[:1], out)
    assert sorted(path.name for path in out.rglob("*.jpg")) == ["a.jpg", "a_sm.jpg", "a_th.jpg"]


def test_other_peoples_folders_and_files_are_refused_before_any_work(card, scans, tmp_path):
    records = [card("a.jpg", "war"), card("b.jpg", "war")]
    for out in (scans, tmp_path):
        with pytest.raises(UsageError, match="holds scans"):
            export("collectionbuilder", records, out)
    theirs = tmp_path / "site/objects/b.jpg"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("theirs")
    with pytest.raises(FeldpostError, match="not written by feldpost"):
        export("collectionbuilder", records, tmp_path / "site")
    assert list((tmp_path / "site").rglob("*")) == [theirs.parent, theirs]


def test_the_archives_titles_places_coordinates_and_columns_go_along(card, tmp_path):
    fields = {"title": "Le port", "place": "Brest", "latitude": "48.39", "longitude": "-4.49"}
    fields |= {"column:Format": "9 x 14", "column:État général": "bon"}
    edition = Edition(columns=[Column("Format"), Column("État général")], uris={"ships": "urn:ships"})
    export("collectionbuilder", [card("a.jpg", "ships", fields=fields)], tmp_path / "out", edition)
    (row,) = rows(tmp_path / "out")
    assert all(re.fullmatch("[a-z0-9_]+", header) for header in row)
    expected = {"title": "Le port", "location": "Brest", "longitude": "-4.49", "subject_uri": "urn:ships"}
    assert (
        expected | {"format": "image/jpeg", "format_1": "9 x 14", "etat_general": "bon"}
    ).items() <= row.items()
