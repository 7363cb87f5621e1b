import os
import sys
from pathlib import Path

import pytest

from feldpost.errors import FeldpostError, NotAPictureError, UnreadableScanError
from feldpost.scans.decode import decode
from feldpost.scans.find import OUTPUT_MARKER, find_files
from feldpost.scans.formats import looks_like_picture

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs links, pipes or raw-byte names")


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(b"x")


def names(*paths):
    return [file.name for file in find_files(paths).files]


def test_every_file_is_listed_in_a_stable_order(tmp_path):
    make(tmp_path, "z.jpg", "box 2/a.tif", "box/Köln.JPG", "box/.DS_Store", "Thumbs.db")
    files = find_files([tmp_path]).files
    assert names(tmp_path) == ["Thumbs.db", "box/.DS_Store", "box/Köln.JPG", "box 2/a.tif", "z.jpg"]
    assert all(file.path == tmp_path / file.name for file in files)


def test_names_from_several_paths_are_led_by_their_folders_only_if_they_clash(tmp_path):
    make(tmp_path, "a/scans/1.jpg", "b/scans/1.jpg", "c/2.jpg")
    assert names(tmp_path / "a/scans", tmp_path / "c/2.jpg") == ["1.jpg", "2.jpg"]
    assert names(tmp_path / "a", tmp_path / "b") == ["a/scans/1.jpg", "b/scans/1.jpg"]
    assert names(tmp_path / "a/scans/1.jpg", tmp_path / "b/scans") == ["a/scans/1.jpg", "b/scans/1.jpg"]


def test_overlapping_paths_list_a_file_once(tmp_path):
    make(tmp_path, "a/1.jpg", "2.jpg")
    found = find_files([tmp_path / "a", tmp_path, tmp_path / "2.jpg", tmp_path / "a"]).files
    assert [file.path for file in found] == [tmp_path / "a/1.jpg", tmp_path / "2.jpg"]


def test_outputs_inside_the_scans_are_left_out(tmp_path, monkeypatch):
    make(tmp_path, "1.jpg", "old/cards/1.jpg", f"old/{OUTPUT_MARKER}")
    monkeypatch.chdir(tmp_path)
    assert names(Path()) == ["1.jpg"]
    assert names(Path("old/cards")) == ["1.jpg"]


def test_a_missing_or_empty_path_says_what_to_do(tmp_path):
    with pytest.raises(FeldpostError, match="does not exist"):
        find_files([tmp_path / "typo"])
    (tmp_path / "box").mkdir()
    with pytest.raises(FeldpostError, match="no files"):
        find_files([tmp_path])


@needs_linux
def test_linked_folders_are_followed_once_and_never_upwards(tmp_path):
    make(tmp_path, "scans/real/1.jpg", "elsewhere/2.jpg", "private.jpg")
    for link, target in {"alias": "real", "box": "../elsewhere", "real/loop": "..", "up": ".."}.items():
        (tmp_path / "scans" / link).symlink_to(target)
    assert names(tmp_path / "scans") == ["box/2.jpg", "real/1.jpg"]


@needs_linux
def test_broken_links_and_pipes_are_listed_and_do_not_hang_the_decoder(tmp_path):
    (tmp_path / "gone").symlink_to("nowhere")
    (tmp_path / "itself.jpg").symlink_to("itself.jpg")
    os.mkfifo(tmp_path / "pipe.jpg")
    errors = [UnreadableScanError, UnreadableScanError, NotAPictureError]
    for file, error in zip(find_files([tmp_path]).files, errors, strict=True):
        with pytest.raises(error):
            list(decode(file.path))


def test_a_folder_that_cannot_be_listed_becomes_a_failure(tmp_path, monkeypatch):
    make(tmp_path, "closed/1.jpg", "2.jpg")
    scandir = os.scandir

    def refusing(path):  # root, which runs tests in containers, may list any folder
        if Path(path).name == "closed":
            raise PermissionError
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert names(tmp_path) == ["2.jpg", "closed"]
    with pytest.raises(UnreadableScanError, match="cannot be listed"):
        list(decode(tmp_path / "closed"))
    with pytest.raises(FeldpostError, match="cannot be listed"):
        find_files([tmp_path / "closed"])


@needs_linux
def test_names_that_are_no_utf8_stay_distinct_and_writable(tmp_path):
    make(tmp_path, os.fsdecode(b"K\xf6ln.jpg"), os.fsdecode(b"K\xe4ln.jpg"))
    assert [name.encode() for name in names(tmp_path)] == [rb"K\xe4ln.jpg", rb"K\xf6ln.jpg"]


def test_names_that_claim_a_picture():
    assert all(map(looks_like_picture, ["a.JPG", "box.1/a.tiff", "a.jp2", "a.heic", "a.NEF"]))
    assert not any(map(looks_like_picture, ["a.tif.xmp", "box/._a.tif", "Thumbs.db", "jpg", "a.jpg/notes"]))
