import os
import shutil

import numpy as np
import pytest
from PIL import Image

from feldpost import FeldpostError, Sorter, sort_folders
from feldpost.catalogue.decisions import Change, Decisions
from feldpost.catalogue.labels import Label, LabelSheet
from feldpost.catalogue.pairs import pair_sides
from feldpost.catalogue.people import People
from feldpost.catalogue.sorting import Sorting
from feldpost.demo.backdrop import lay_on_backdrop
from feldpost.demo.drawn import draw_card
from feldpost.models.verdict import Verdict
from tests.commands import read_csv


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


def test_a_folder_of_scans_that_is_given_as_output_is_not_hidden(colour_sorter, scans):
    (scans / "box").mkdir()
    shutil.move(min(scans.glob("*.jpg")), scans / "box")
    for _ in range(2):
        assert (
            sum(bool(verdict.card) for verdict in sort_folders(colour_sorter, scans, out=scans / "box")) == 5
        )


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
    monkeypatch.setattr("feldpost.catalogue.sorting.pair_sides", None)
    with pytest.raises(TypeError):
        sort_folders(colour_sorter, drawn / "scans", out=tmp_path / "out")
    assert before.items() <= contents(tmp_path / "out").items()


def test_a_card_that_a_person_gave_no_theme_gets_none(colour_sorter, scans, tmp_path):
    decisions = Decisions(tmp_path / "decisions.jsonl")
    decisions.record([Change(colour_sorter.sort([min(scans.iterdir())])[0].identity, themes=())])
    people = People(LabelSheet(), decisions, {}, {})
    first, *_ = Sorting([scans], tmp_path / "out").run(colour_sorter, people, save_cards=True)
    assert (first.theme, first.confidence, first.side, first.source) == ("", None, "front", "review")
    assert len(list((tmp_path / "out" / "cards" / "(no theme fits)").iterdir())) == 1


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


def test_what_a_person_said_beats_the_model(colour_sorter, scans, tmp_path):
    plain = Sorting([scans], tmp_path / "out").run(colour_sorter)
    decisions = Decisions(tmp_path / "decisions.jsonl")
    decisions.record(
        [Change(plain[1].identity, themes=("new",)), Change(plain[2].identity, crop_rejected=True)]
    )
    decisions.record([Change(plain[3].identity, side="back")])
    decisions.rename_theme(plain[4].theme, "renamed")
    sheet = LabelSheet([Label(plain[0].file, ("one", "two"), turn=180)])
    people = People(sheet, decisions, {}, {str(scans / plain[0].file): plain[0].file})

    ruled = Sorting([scans], tmp_path / "out").run(colour_sorter, people)
    assert (ruled[0].theme, ruled[0].other_themes, ruled[0].turn, ruled[0].source) == (
        "one",
        ("two",),
        180,
        "sheet",
    )
    assert (ruled[1].theme, ruled[1].status, ruled[1].source) == ("new", "ok", "review")
    assert ruled[2].corners[:2] == (0, 0) != plain[2].corners[:2]
    assert (ruled[3].side, ruled[3].theme) == ("back", "")
    assert (ruled[4].theme, ruled[4].source) == ("renamed", "model")


@pytest.mark.parametrize(
    ("front", "back", "paired"),
    [
        ("box/KPr000_11.jpg", "box/KPv000_11.jpg", True),
        ("archive/12_Front.tif", "archive/12_BACK.TIF", True),
        ("12.tif", "12_verso.tif", True),
        ("both.tif", "both.tif", True),
        ("box1/12a.tif", "box2/12b.tif", False),
        ("11.tif", "12.tif", False),
    ],
)
def test_a_back_finds_its_front_by_name(front, back, paired):
    verdicts = [Verdict(back, "ok", side="back"), Verdict("other.tif", "ok", side="front")]
    verdicts.append(Verdict(front, "ok", side="front"))
    pair_sides(verdicts)
    assert [verdict.other_side for verdict in verdicts] == ([front, "", back] if paired else ["", "", ""])
