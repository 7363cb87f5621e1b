import os
import shutil

import numpy as np
import pytest
from PIL import Image

from feldpost import FeldpostError, Sorter, sort_folders
from feldpost.demo.backdrop import lay_on_backdrop
from feldpost.demo.drawn import draw_card
from tests.commands import read_csv
from tests.projects import decide, opened, small_project


@pytest.fixture
def scans(drawn, tmp_path):
    return shutil.copytree(drawn / "unseen", tmp_path / "scans")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_file_gets_a_row_and_the_scans_stay_untouched(colour_sorter, scans, tmp_path):
    first = min(scans.iterdir())
    (scans / "Köln").mkdir()
    Image.open(first).resize((700, round(700 * np.divide(*Image.open(first).size[::-1])))).save(
        scans / "Köln/a.png"
    )
    two, _ = lay_on_backdrop([draw_card("ships", 91), draw_card("flags", 92)], "red", 0)
    Image.fromarray(two).save(scans / "two.tif")
    (scans / "cut.jpg").write_bytes(first.read_bytes()[:3000])
    (scans / "Thumbs.db").write_bytes(b"\xd0\xcf")
    (scans / "gone.jpg").symlink_to("nowhere.jpg")
    os.mkfifo(scans / "pipe.jpg")
    before = contents(scans)

    sort_folders(colour_sorter, scans, out=tmp_path / "out")
    rows = {(row["file"], row["card"]): row for row in read_csv(tmp_path / "out" / "cards.csv")}
    assert len(rows) == 12
    for name in ("cut.jpg", "gone.jpg"):
        assert (rows[name, ""]["status"], bool(rows[name, ""]["message"])) == ("failed", True)
    assert rows["Thumbs.db", ""]["status"] == rows["pipe.jpg", ""]["status"] == "skipped"
    assert len(rows["two.tif", "2"]["corners"].split()) == 8
    assert {key[0] for key, row in rows.items() if row["duplicate_group"] == "1"} == {
        first.name,
        "Köln/a.png",
    }
    assert contents(scans) == before


def test_an_output_among_the_scans_is_not_read_back(colour_sorter, scans):
    runs = [sort_folders(colour_sorter, scans, out=scans / "out", save_cards=True) for _ in range(2)]
    assert runs[0] == runs[1]
    assert len(runs[1]) == len(list((scans / "out" / "cards").glob("*/*.jpg"))) == 5
    with pytest.raises(FeldpostError, match="never writes among them"):
        sort_folders(colour_sorter, scans, out=scans)


@pytest.mark.parametrize(
    ("lie_in", "given", "out"),
    [
        ("a/thumbnails", "a/thumbnails", "a"),
        ("a/cards", "a/cards", "a"),
        ("a/cards/1914", "a", "a/cards/1914"),
        ("a/thumbnails/old", "scans", "a"),
        ("others", "scans", "others"),
        ("a", "a/0123456789abcdef01234567.jpg", "a"),
    ],
)
def test_nothing_is_written_into_a_folder_of_scans(colour_sorter, scans, tmp_path, lie_in, given, out):
    (tmp_path / lie_in).mkdir(parents=True)
    shutil.copy(min(scans.iterdir()), tmp_path / lie_in / "0123456789abcdef01234567.jpg")
    before = contents(tmp_path)
    with pytest.raises(FeldpostError, match="never writes among them"):
        sort_folders(colour_sorter, tmp_path / given, out=tmp_path / out, save_cards=True)
    assert contents(tmp_path) == before


def test_only_thumbnails_that_feldpost_wrote_are_removed(colour_sorter, scans, tmp_path):
    sort_folders(colour_sorter, scans, out=tmp_path / "out")
    mine = shutil.move(min(scans.iterdir()), tmp_path / "out" / "thumbnails" / "0123456789abcdef01234567.jpg")
    sort_folders(colour_sorter, scans, out=tmp_path / "out")
    assert mine.exists()
    assert len(list(mine.parent.glob("*.jpg"))) == 4 + 1


def test_a_table_that_someone_else_wrote_stops_the_job(colour_sorter, scans, tmp_path):
    (tmp_path / "cards.csv").write_text("mine")
    with pytest.raises(FeldpostError, match="not written by feldpost"):
        sort_folders(colour_sorter, scans, out=tmp_path)
    assert (tmp_path / "cards.csv").read_text() == "mine"


def test_an_interrupted_run_leaves_the_earlier_results_whole(
    colour_sorter, scans, drawn, tmp_path, monkeypatch
):
    sort_folders(colour_sorter, scans, out=tmp_path / "out")
    before = contents(tmp_path / "out")
    del before[tmp_path / "out" / ".feldpost-written"]
    monkeypatch.setattr("feldpost.pipeline.sorting.csv_bytes", None)
    with pytest.raises(TypeError):
        sort_folders(colour_sorter, drawn / "scans", out=tmp_path / "out")
    assert before.items() <= contents(tmp_path / "out").items()


def test_names_stay_text_in_the_page_the_table_and_paths(scans, tmp_path):
    themes = ["<script>alert(1)</script>", "=1+1", "../../up"]
    (scans / "=cmd<img src=x onerror=y>.jpg").write_bytes(min(scans.iterdir()).read_bytes())
    pictures = sorted(scans.iterdir())[1:]
    sorter = Sorter(["color"]).fit(pictures, (themes * 2)[:5])
    verdicts = sort_folders(sorter, scans, out=tmp_path / "out", save_cards=True)
    assert {verdict.theme for verdict in verdicts} == set(themes)
    page = (tmp_path / "out" / "index.html").read_text()
    assert "<script>" not in page
    assert "<img src=x" not in page
    assert not any(
        cell.startswith("=") for row in read_csv(tmp_path / "out" / "cards.csv") for cell in row.values()
    )
    assert len(list((tmp_path / "out" / "cards").glob("*/*.jpg"))) == 6


def test_what_a_person_said_beats_the_model_in_python_too(colour_sorter, tmp_path, monkeypatch):
    scans = {f"{name}.jpg": [[seed]] for seed, name in enumerate("abcde")} | {"two.jpg": [[8, 9]]}
    root = small_project(tmp_path / "project", scans, "file,theme,turn\na,one; two,180\n")
    plain = sort_folders(colour_sorter, root / "scans", out=tmp_path / "plain")
    decide(root, "b.jpg", themes=("new",))
    decide(root, "c.jpg", themes=())
    decide(root, "d.jpg", side="back")
    decide(root, "two.jpg", crop_rejected=True)
    opened(root).decisions.rename_theme(plain[4].theme, "renamed")
    monkeypatch.chdir(root)

    a, b, c, d, e, whole, _ = sort_folders(colour_sorter, "scans", out="sorted", save_cards=True)
    assert (a.theme, a.other_themes, a.turn, a.source) == ("one", ("two",), 180, "sheet")
    assert (b.theme, b.status, b.source) == ("new", "ok", "review")
    assert (c.theme, c.confidence, c.side, c.source) == ("", None, "front", "review")
    assert (d.side, d.theme, e.theme, e.source) == ("back", "", "renamed", "model")
    assert whole.corners[:2] == (0, 0) != plain[5].corners[:2]
    assert [path.name for path in (root / "sorted" / "cards" / "(no theme fits)").iterdir()] == ["c.jpg"]
