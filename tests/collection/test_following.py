"""A decision stays with its picture, or waits for a person."""

import json
import os
import shutil
import subprocess

import pytest
from PIL import Image

from feldpost.collection import annotating
from feldpost.collection.catalogue import WAITS
from feldpost.pipeline.project import Project
from feldpost.pipeline.reading import read_all
from feldpost.pipeline.repro import change_settings
from feldpost.pipeline.versioning import first_commit
from feldpost.scans.find import find_files
from feldpost.scans.scan import Scan
from tests.commands import run
from tests.projects import card_of, decide, opened, picture, records, themes_of

FOUR = {"a": {"themes": ("harbour",)}, "b": {"themes": ()}, "c": {"turn": 90}, "d": {"side": "back"}}


def decide_four(root):
    (root / "labels.csv").write_text("file,theme\na,ships\nb,ships\nd,ships\n")
    for name, fields in FOUR.items():
        decide(root, f"{name}.jpg", **fields)


def four(root):
    found = {file.rpartition("/")[2][0]: record for (file, _), record in records(root).items()}
    return [(found[name].themes, found[name].turn, found[name].side, found[name].status) for name in FOUR]


AS_DECIDED = [
    (("harbour",), 0, "front", "ok"),
    ((), 0, "front", "ok"),
    ((), 90, "front", "ok"),
    ((), 0, "back", "ok"),
]


@pytest.mark.skipif(not shutil.which("exiftool"), reason="needs ExifTool on PATH")
def test_added_metadata_changes_no_decision_and_no_sidecar(root):
    decide_four(root)
    run(root, "feldpost", "export", "--format", "xmp")
    sidecars = {path: path.read_bytes() for path in (root / "exports" / "xmp").glob("*.xmp")}
    subprocess.run(["exiftool", "-q", "-overwrite_original", "-Copyright=X", root / "scans"], check=True)
    assert "Decisions" not in run(root, "feldpost", "export", "--format", "xmp").stderr
    assert {path: path.read_bytes() for path in (root / "exports" / "xmp").glob("*.xmp")} == sidecars != {}
    assert four(root) == AS_DECIDED


@pytest.mark.parametrize("name", ["{}.jpg", "{}.png", "moved/{} again.tif"])
@pytest.mark.parametrize("scale", [0.5, 1.5])
def test_decisions_survive_another_format_size_and_name_again_and_again(root, name, scale):
    decide_four(root)
    (root / "labels.csv").write_text("file,theme\n")
    (root / "scans" / "moved").mkdir()
    for old, new, factor in (("{}.jpg", name, scale), (name, "{} at last.webp", 0.9)):
        for letter in FOUR:
            scan = Image.open(root / "scans" / old.format(letter)).copy()
            (root / "scans" / old.format(letter)).unlink()
            scan.resize([round(side * factor) for side in scan.size]).save(
                root / "scans" / new.format(letter)
            )
        (root / ".feldpost" / "collection.sqlite").unlink()
        assert four(root) == AS_DECIDED


def test_turning_the_file_turns_the_decision_with_it(root):
    decide(root, "two.jpg", 2, themes=("harbour",), turn=90)
    before = opened(root)
    upright = before.picture(card_of(before, "two.jpg", 2)).pixels
    for _ in range(3):
        Image.open(root / "scans" / "two.jpg").transpose(Image.Transpose.ROTATE_270).save(
            root / "scans" / "two.jpg"
        )
        ((_, number),) = themes_of(root)
        now = opened(root)
        pixels = now.picture(card_of(now, "two.jpg", number)).pixels
        assert abs(pixels[::40, ::40][:10, :10].astype(int) - upright[::40, ::40][:10, :10]).mean() < 12
    decide(root, "two.jpg", number, turn=180)
    assert records(root)["two.jpg", number].turn == 180


def test_another_picture_under_the_name_is_held_until_a_person_settles_it(root):
    decide_four(root)
    run(root, "feldpost", "export", "--format", "xmp")
    sidecar = (root / "exports" / "xmp" / "a.jpg.xmp").read_bytes()
    for seed, name in enumerate(FOUR, 21):
        picture(seed).save(root / "scans" / f"{name}.jpg")
    assert run(root, "feldpost", "export", "--format", "xmp").stderr.count("The decision waits") == 4
    assert (root / "exports" / "xmp" / "a.jpg.xmp").read_bytes() == sidecar
    assert four(root) == [((), 0, "front", "review")] * 4
    assert records(root)["a.jpg", 1].message == WAITS

    collection = opened(root)
    for waiting, take in zip(collection.catalogue().waiting, (True, False, True, True), strict=True):
        choice = waiting, waiting.candidates[0] if take else None
        action = collection.decisions.add("cards", **annotating.settlement(collection.catalogue(), [choice]))
    assert four(root) == [AS_DECIDED[0], (("ships",), 0, "front", "ok"), *AS_DECIDED[2:]]
    collection.decisions.undo(action)
    assert [each.files for each in opened(root).catalogue().waiting] == [["d.jpg"]]


@pytest.mark.parametrize("arrives_later", [False, True])
def test_a_look_alike_does_not_inherit_the_decision_of_a_scan_that_is_gone(root, arrives_later):
    def add_a_second_print():
        Image.open(root / "scans" / "a.jpg").save(root / "scans" / "second print.jpg", quality=60)

    if not arrives_later:
        add_a_second_print()
    decide(root, "a.jpg", themes=("damaged",))
    decide(root, "b.jpg", turn=90)
    if arrives_later:
        add_a_second_print()
        opened(root)
    (root / "scans" / "a.jpg").rename(root / "away.jpg")
    assert themes_of(root) == {}
    Image.open(root / "away.jpg").save(root / "scans" / "a.png")
    assert themes_of(root) == {("a.png", 1): ("damaged",)}


def test_a_look_alike_is_offered_when_the_decided_scan_has_moved_and_changed(root):
    scan = root / "scans" / "a.jpg"
    Image.open(scan).save(root / "scans" / "access.png")
    decide(root, "a.jpg", themes=("mine",))
    (root / "scans" / "moved.jpg").write_bytes(scan.read_bytes() + b"added")
    scan.unlink()
    (waiting,) = opened(root).catalogue().waiting
    assert {card.file for card in waiting.candidates} == {"moved.jpg", "access.png"}


def test_a_backup_of_the_old_bytes_does_not_take_the_decision_from_the_file_itself(root):
    scan = root / "scans" / "a.jpg"
    (root / "labels.csv").write_text("file,theme\na.jpg,overruled\n")
    decide(root, "a.jpg", themes=("mine",))
    shutil.copy(scan, root / "scans" / "backup.jpg")
    for _ in range(3):
        scan.write_bytes(scan.read_bytes() + b"added")
        assert themes_of(root) == {("a.jpg", 1): ("mine",), ("backup.jpg", 1): ("mine",)}
    whole = Image.open(scan).copy()
    whole.crop((15, 15, whole.width - 15, whole.height - 15)).save(scan)
    for _ in range(2):
        assert themes_of(root) == {("backup.jpg", 1): ("mine",)}
    collection = opened(root)
    (waiting,) = collection.catalogue().waiting
    collection.decisions.add(
        "cards", **annotating.settlement(collection.catalogue(), [(waiting, waiting.candidates[0])])
    )
    assert themes_of(root) == {("a.jpg", 1): ("mine",), ("backup.jpg", 1): ("mine",)}
    assert not opened(root).catalogue().waiting


def on_a_bed(card):
    bed = Image.new("RGB", (2000, 1400), "black")
    bed.paste(card.resize((700, 450)), (60, 60))
    return bed


def test_another_card_in_the_same_spot_of_a_large_bed_is_not_the_decided_one(root):
    plain = Image.new("RGB", (700, 450), "wheat")
    written = plain.copy()
    written.paste("dimgrey", (300, 200, 322, 222))
    on_a_bed(plain).save(root / "scans" / "bed.png")
    decide(root, "bed.png", themes=("mine",))
    on_a_bed(written).save(root / "scans" / "bed.png")
    assert themes_of(root) == {}
    on_a_bed(plain).save(root / "scans" / "bed.png", compress_level=1)
    assert themes_of(root) == {("bed.png", 1): ("mine",)}


def test_sorting_a_part_of_the_collection_takes_no_look_alike_for_a_scan_that_is_elsewhere(root):
    decide(root, "a.jpg", themes=("mine",))
    (root / "scans" / "new").mkdir()
    Image.open(root / "scans" / "a.jpg").save(root / "scans" / "new" / "print.png")
    project = Project(root)
    part = project.collection(
        project.reader(embeddings=False), project.sources(find_files([root / "scans" / "new"]).files)
    )
    read_all(part)
    assert [(record.themes, record.status) for record in part.records()] == [((), "ok")]


def test_a_decision_on_one_of_two_cards_waits_while_scans_are_not_cropped(root):
    for number, theme in enumerate(("left", "right", "next page"), 1):
        decide(root, "pages.tif", number, themes=(theme,))
    before = themes_of(root)
    change_settings(root / "params.yaml", {"cards.crop": False})
    assert themes_of(root) == {("pages.tif", 2): ("next page",)}
    assert [each.annotation.themes for each in opened(root).catalogue().waiting] == [("left",), ("right",)]
    change_settings(root / "params.yaml", {"cards.crop": True, "cards.long_side": 300})
    assert themes_of(root) == before


def test_a_sheets_card_number_is_not_used_once_it_may_mean_another_picture(root):
    (root / "labels.csv").write_text("file,card,theme\npages.tif,2,right\na.jpg,1,only\n")
    assert themes_of(root) == {("a.jpg", 1): ("only",), ("pages.tif", 2): ("right",)}
    change_settings(root / "params.yaml", {"cards.crop": False})
    assert (
        "row 2: card 2 of 'pages.tif' is another"
        in run(root, "feldpost", "export", "--format", "xlsx").stderr
    )
    assert themes_of(root) == {("a.jpg", 1): ("only",)}
    (root / "labels.csv").write_text(
        "file,card,page,theme\npages.tif,1,1,left\npages.tif,2,1,right\npages.tif,3,2,last\n"
    )
    assert themes_of(root) == {("pages.tif", 2): ("last",)}


def decide_in_format_1(root, *cards):
    changes = [
        {"identity": f"{Scan(root / 'scans' / file).digest}:{number}", "file": file, "themes": ["old"]}
        for file, number in cards
    ]
    line = {"format": 1, "id": "1", "date": "2020-01-02T03:04:05+00:00", "kind": "cards", "changes": changes}
    (root / "decisions.jsonl").write_text(json.dumps(line))


@pytest.mark.parametrize("crop", [False, True])
@pytest.mark.parametrize("settings_are_older", [False, True])
def test_a_card_number_of_format_1_holds_only_if_the_cutting_does(root, crop, settings_are_older):
    decide_in_format_1(root, ("pages.tif", 2), ("a.jpg", 1))
    change_settings(root / "params.yaml", {"cards.crop": crop})
    if settings_are_older:
        os.utime(root / "params.yaml", (1e9, 1e9))
    assert set(themes_of(root)) == {("a.jpg", 1), *[("pages.tif", 2)] * settings_are_older}
    assert len(opened(root).catalogue().waiting) == (not settings_are_older)


@pytest.mark.parametrize("off_in", ["", "dvc.lock", "a commit"])
def test_a_copied_log_of_format_1_holds_where_it_shows_that_scans_were_always_cropped(root, off_in):
    decide_in_format_1(root, ("pages.tif", 2), ("two.jpg", 2))
    if off_in == "dvc.lock":
        (root / "dvc.lock").write_text("cards:\n  crop: false\n")
    if off_in == "a commit":
        for crop in (False, True):
            change_settings(root / "params.yaml", {"cards.crop": crop})
            first_commit(root, ["params.yaml"])
    assert set(themes_of(root)) == {("two.jpg", 2), *[("pages.tif", 2)] * (not off_in)}
