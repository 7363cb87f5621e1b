"""The same scans, sheet and decisions give the same cards through every door."""

import re
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image

import feldpost
from feldpost.formats.sheets import read_sheet
from feldpost.labelling.state import ReviewState
from feldpost.pipeline.project import Project
from feldpost.pipeline.repro import change_settings
from scripts.drawn_sides import drawn_back
from tests.commands import QUICK, read_csv, run
from tests.projects import picture, small_project
from tests.review.conftest import Tab

SHEET = """file,card,theme,turn
1.jpg,,ships; flags,
2.jpg,,ships,
3.jpg,,flags,180
4.jpg,,flags,
two.jpg,2,ships,
sides.tif,,flags,
lone back.jpg,,ships,
"""
DECISIONS = {
    ("2.jpg", 1): {"themes": ["Grüße"]},
    ("4.jpg", 1): {"themes": []},
    ("5.jpg", 1): {"answers": {"ships": True}, "turn": 90},
    ("6.jpg", 1): {"side": "back"},
    ("7.jpg", 1): {"themes": ["flags"]},
    ("two.jpg", 1): {"crop_rejected": True},
}


@contextmanager
def page_of(root):
    state = ReviewState(Project(root))
    state.start(0)
    try:
        tab = Tab(state)
        tab.settled()
        yield tab
    finally:
        state.stop()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    scans = {f"{seed}.jpg": [[seed]] for seed in range(1, 10)} | {"two.jpg": [[11, 12]]}
    root = small_project(tmp_path_factory.mktemp("agreement") / "project", scans, SHEET, ["siglip"])
    backs = [Image.fromarray(drawn_back(np.random.default_rng(seed))) for seed in range(3)]
    picture(13).save(root / "scans/sides.tif", save_all=True, append_images=[backs[0], picture(14), backs[1]])
    backs[2].save(root / "scans" / "lone back.jpg")
    change_settings(root / "params.yaml", QUICK | {"tune.trials": 0})
    with page_of(root) as tab:
        cards = {(card["file"], card["number"] or 1): card for card in tab.cards("all")}
        for place, fields in DECISIONS.items():
            tab.decide(cards[place], **fields)
        tab.ask("themes/rename", old="flags", new="banners")
    Image.open(root / "scans" / "2.jpg").save(root / "scans" / "2.jpg", quality=70)
    shutil.move(root / "scans" / "5.jpg", root / "scans" / "moved.jpg")
    picture(20).save(root / "scans" / "7.jpg")
    run(root, "feldpost", "train")
    return root


def split(cell):
    return tuple(theme.strip() for theme in cell.split(";") if theme)


def test_sort_python_the_page_find_and_every_export_agree(project, monkeypatch):
    run(project, "feldpost", "sort", "scans", "--out", "sorted")
    rows = {(row["file"], int(row["card"])): row for row in read_csv(project / "sorted" / "cards.csv")}
    given = {
        place: split(row["themes"]) for place, row in rows.items() if row["source"] in ("sheet", "review")
    }
    assert given == {
        ("1.jpg", 1): ("ships", "banners"),
        ("2.jpg", 1): ("Grüße",),
        ("3.jpg", 1): ("banners",),
        ("4.jpg", 1): (),
        ("lone back.jpg", 1): ("ships",),
        ("moved.jpg", 1): ("ships",),
        ("sides.tif", 1): ("banners",),
        ("sides.tif", 3): ("banners",),
        ("two.jpg", 2): ("ships",),
    }
    suggested = {place: (row["theme"],) for place, row in rows.items() if row["source"] == "model"}
    assert set(suggested) == {("8.jpg", 1), ("9.jpg", 1), ("two.jpg", 1)}
    lying = {place: (int(row["turn"]), row["side"]) for place, row in rows.items()}
    assert [lying[name, 1] for name in ("3.jpg", "moved.jpg")] == [(180, "front"), (90, "front")]

    monkeypatch.chdir(project)
    feldpost.sort_folders(feldpost.load(), "scans", out="python")
    assert (project / "python" / "cards.csv").read_bytes() == (project / "sorted" / "cards.csv").read_bytes()
    run(project, "feldpost", "sort", "scans/2.jpg", "scans/7.jpg", "scans/sides.tif", "--out", "some")
    assert all(row == rows[row["file"], int(row["card"])] for row in read_csv(project / "some" / "cards.csv"))

    with page_of(project) as tab:
        cards = {(card["file"], card["number"] or 1): card for card in tab.cards("all")}
        assert {place: tuple(card["themes"]) for place, card in cards.items() if card["source"]} == given
        assert {place: (card["turn"], card["side"]) for place, card in cards.items()} == lying
        assert tab.ask(f"cards/{cards['sides.tif', 2]['id']}")["otherSide"]["number"] == 1
        searched = [(card["file"], card["number"] or 1) for card in tab.cards("search", words="a ship")]
    lines = [
        f"{line}\t1".split("\t") for line in run(project, "feldpost", "find", "a ship").stdout.splitlines()
    ]
    assert [(file, int(number)) for _, file, number, *_ in lines] == searched
    assert set(searched) == {place for place, (_, side) in lying.items() if side == "front"}

    for options, expected in (([], given), (["--include-suggested"], given | suggested)):
        out = project / "exports" / str(len(options))
        for kind in ("xlsx", "omeka", "collectionbuilder", "xmp"):
            run(project, "feldpost", "export", "--format", kind, "--out", out / kind, *options)
        sheet = {(row["file"], int(row["card"] or 1)): row for row in read_sheet(out / "xlsx", ["file"])}
        assert {place: split(row["theme"]) for place, row in sheet.items() if row["source"]} == expected
        assert {place: (int(row["turn applied"]), row["side"]) for place, row in sheet.items()} == lying
        by_id = {sheet[place]["id"]: themes for place, themes in expected.items() if themes}
        assert {
            row["dcterms:identifier"]: split(row["dcterms:subject"]) for row in read_csv(out / "omeka")
        } == by_id
        site = read_csv(out / "collectionbuilder" / "_data" / "feldpost.csv")
        assert {row["identifier"]: split(row["subject"]) for row in site if row["subject"]} == by_id
        assert [row["parentid"] for row in site if row["parentid"]] == ["sides-1"] * 2 + ["sides-3"] * 2
        noted = {
            (path.stem, theme)
            for path in (out / "xmp").glob("*.xmp")
            for theme in re.findall(
                r"<rdf:li>([^<]+)</rdf:li>", path.read_text().partition("</dc:subject>")[0]
            )
        }
        assert noted == {(file, theme) for (file, _), themes in expected.items() for theme in themes}
