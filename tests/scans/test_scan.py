import os
import time

import cv2
import numpy as np
import pytest

from feldpost.errors import UnreadableScanError
from feldpost.scans import scan as scan_module
from feldpost.scans.scan import Cutting, Scan
from feldpost.scans.thumbnails import thumbnail


def paint(path, grey):
    cv2.imwrite(str(path), np.full((60, 90, 3), grey, np.uint8))
    return path


def test_a_renamed_scan_is_not_decoded_again(tmp_path, monkeypatch):
    first = Scan(paint(tmp_path / "a.bmp", 31))
    earlier = first.places, thumbnail(first.card(1))
    monkeypatch.setattr(scan_module, "cut_scan", None)
    again = Scan((tmp_path / "a.bmp").rename(tmp_path / "b.bmp"))
    assert (again.places, thumbnail(again.card(1))) == earlier


def test_a_change_that_keeps_size_and_date_is_still_seen(tmp_path, monkeypatch):
    monkeypatch.setattr(scan_module, "_SETTLED_NS", 0)
    path = paint(tmp_path / "a.bmp", 40)
    before, status = Scan(path).digest, path.stat()
    time.sleep(0.02)
    os.utime(paint(path, 200), ns=(status.st_atime_ns, status.st_mtime_ns))
    assert Scan(path).digest != before
    assert Scan(path).card(1).pixels.mean() == 200


def test_a_file_that_changes_between_hashing_and_decoding_is_not_cached(tmp_path):
    scan = Scan(paint(tmp_path / "a.bmp", 50))
    time.sleep(0.02)
    paint(tmp_path / "a.bmp", 51)
    for _ in range(2):
        with pytest.raises(UnreadableScanError, match="changed"):
            _ = scan.places


def test_a_card_from_an_earlier_stage_refuses_a_changed_scan(tmp_path):
    card = Cutting().card(tmp_path / "a.bmp", Scan(paint(tmp_path / "a.bmp", 60)).digest, 1)
    assert card.pixels.shape == (533, 800, 3)
    paint(tmp_path / "a.bmp", 61)
    with pytest.raises(UnreadableScanError, match="has changed"):
        _ = card.pixels


def test_bytes_leave_nothing_on_disk(tmp_path, monkeypatch):
    monkeypatch.setenv("FELDPOST_CACHE", str(tmp_path / "cache"))
    scan = Scan(paint(tmp_path / "a.bmp", 70).read_bytes())
    assert len(scan.places) == 1
    assert thumbnail(scan.card(1))
    assert not (tmp_path / "cache").exists()
