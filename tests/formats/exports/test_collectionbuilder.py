import csv
import re

import pytest
from PIL import Image

from feldpost.errors import FeldpostError, UsageError
from feldpost.formats.exports import export
from feldpost.scans.find import find_files


@pytest.fixture
def card(record, scans):
    def card(file, *themes, **fields):
        """A 1000 x 600 card on red, with a white top left corner."""
        scan = Image.new("RGB", (1100, 700), "red")
        scan.paste("navy", (50, 50, 1050, 650))
        scan.paste("white", (50, 50, 250, 250))
        scan.save(scans / file)
        return record(file, *themes, corners=(50, 50, 1050, 50, 1050, 650, 50, 650), **fields)

    return card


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
