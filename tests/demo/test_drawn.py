import csv
from collections import Counter

import cv2
import numpy as np
import pytest

from feldpost.demo.drawn import THEMES, draw_card, write_collection
from feldpost.scans.card import turn_pixels
from feldpost.scans.cut import cut_scan


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drawn")
    write_collection(folder, cards=24, unseen=3)
    return folder


@pytest.mark.parametrize("theme", THEMES)
def test_the_seed_decides_the_card(theme):
    assert np.array_equal(draw_card(theme, 5), draw_card(theme, 5))
    assert not np.array_equal(draw_card(theme, 5), draw_card(theme, 6))


def test_the_seed_decides_the_collection_whatever_the_workers(tmp_path, monkeypatch):
    for workers, seed in (("1", 0), ("2", 0), ("2", 1)):
        monkeypatch.setenv("FELDPOST_WORKERS", workers)
        write_collection(tmp_path / f"{workers}-{seed}", cards=3, unseen=1, seed=seed)
    assert contents(tmp_path / "1-0") == contents(tmp_path / "2-0") != contents(tmp_path / "2-1")


def test_the_sheets_name_every_scan(collection):
    scans = {path.relative_to(collection).as_posix() for path in collection.glob("*/*.jpg")}
    labelled = {f"scans/{row['file']}" for row in rows(collection / "labels.csv")}
    assert {row["file"] for row in rows(collection / "truth.csv")} == scans
    assert (len(labelled & scans), len(scans)) == (24, 27)
    assert {row["theme"]: row["description"] for row in rows(collection / "themes.csv")} == THEMES


def test_themes_are_unbalanced_and_each_spans_batches(collection):
    labels = rows(collection / "labels.csv")
    counts = Counter(row["theme"] for row in labels)
    assert max(counts.values()) >= 2 * min(counts.values())
    for theme in THEMES:
        assert len({row["batch"] for row in labels if row["theme"] == theme}) >= 2


def test_the_true_corners_are_where_the_cropper_finds_them(collection):
    for row in rows(collection / "truth.csv"):
        (cut,) = cut_scan(collection / row["file"], long_side=600)
        assert np.abs(np.subtract(cut.place.corners, np.array(row["corners"].split(), int))).max() <= 6


def test_the_true_turn_puts_the_sky_above_the_ground(collection):
    outdoor = [row for row in rows(collection / "truth.csv") if row["theme"] in ("ships", "townscape")]
    assert len({row["turn"] for row in outdoor}) > 1
    for row in outdoor:
        upright = turn_pixels(cut_scan(collection / row["file"])[0].pixels, int(row["turn"]))
        detail = cv2.resize(cv2.Canny(upright, 30, 60), (10, 10), interpolation=cv2.INTER_AREA)
        assert detail[1:4, 1:9].mean() < detail[6:9, 1:9].mean()
