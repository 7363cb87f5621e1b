"""Several themes a card, no theme at all and a second look, through the commands, with the real network."""

import json
import shutil
from itertools import combinations

import numpy as np
import pytest
from PIL import Image

import feldpost
from feldpost.demo.drawn import THEMES, draw_card
from feldpost.formats.sheets import csv_bytes, read_sheet
from feldpost.formats.themes import split_themes
from feldpost.models.confidence import NO_FIT
from feldpost.pipeline.choosing import words_only
from feldpost.pipeline.project import Project
from feldpost.pipeline.repro import change_settings
from feldpost.pipeline.setup import create_project
from feldpost.pipeline.stages import features, orient, preprocess, train, tune
from feldpost.pretrained.checkpoints import DEFAULT, SIGLIP
from feldpost.pretrained.network import Network
from tests.commands import QUICK, read_csv, run
from tests.test_agreement import page_of

NAMES = ("flags", "flowers", "ships")
KINDS = [*combinations(NAMES, 1), *combinations(NAMES, 2)]
TRUTH = {f"{at:02}.jpg": KINDS[at % len(KINDS)] for at in range(42)}
LABELLED = list(TRUTH)[:30]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Each card has two views, of one theme or of two."""
    root = tmp_path_factory.mktemp("several") / "project"
    (root / "scans").mkdir(parents=True)
    for at, (name, themes) in enumerate(TRUTH.items()):
        views = [
            Image.fromarray(draw_card(themes[side], 2 * at + side + 1)).resize((300, 400)) for side in (0, -1)
        ]
        Image.fromarray(np.hstack(views)).save(root / "scans" / name)
    Image.open(root / "scans" / "03.jpg").save(root / "scans" / "copy.png")
    (root.parent / "labels.csv").write_bytes(
        csv_bytes(["file", "theme"], [[n, ";".join(TRUTH[n])] for n in LABELLED])
    )
    (root.parent / "themes.csv").write_bytes(
        csv_bytes(["theme", "description"], [[n, THEMES[n]] for n in NAMES])
    )
    sheets = {name: root.parent / f"{name}.csv" for name in ("labels", "themes")}
    _, report = create_project(root, root / "scans", features=["color", "siglip"], **sheets)
    assert "1.5 a card, each learned as a yes or no" in report
    change_settings(
        root / "params.yaml", QUICK | {"cards.crop": False, "orientation": "none", "evaluation.repeats": 4}
    )
    assert "Micro F1" in run(root, "feldpost", "train").stderr
    return root


def test_every_door_gives_all_of_a_cards_themes(project):
    run(project, "feldpost", "sort", "scans", "--out", "sorted", "--save-cards", "--several")
    rows = {row["file"]: row for row in read_csv(project / "sorted" / "cards.csv")}
    given = {file: split_themes(row["themes"]) for file, row in rows.items()}
    new = [name for name in TRUTH if name not in LABELLED]
    assert sum(set(given[name]) == set(TRUTH[name]) for name in new) >= 10
    assert all(rows[name]["theme"] == given[name][0] for name in new)
    assert not any(row["unsure_themes"] for row in rows.values() if row["status"] == "ok")
    assert (given["copy.png"], rows["copy.png"]["source"]) == (given["03.jpg"], "model")
    saved = {(path.parent.name, path.stem) for path in (project / "sorted" / "cards").glob("*/*.jpg")}
    assert saved == {(theme, file[:-4]) for file, themes in given.items() for theme in themes}

    for kind in ("xlsx", "omeka"):
        run(project, "feldpost", "export", "--format", kind, "--include-suggested")
    sheet = read_sheet(project / "exports" / "cards.xlsx", ["file"])
    assert {row["file"]: split_themes(row["theme"]) for row in sheet} == given
    subjects = [row["dcterms:subject"] for row in read_csv(project / "exports" / "omeka.csv")]
    assert subjects == [";".join(themes) for themes in given.values()]

    import mlflow

    run(project, "feldpost", "model", "export", "model")
    pictures = [(project / "scans" / name).read_bytes() for name in new]
    served = mlflow.pyfunc.load_model(project / "model").predict({"image": pictures})
    assert [split_themes(cell) for cell in served["themes"]] == [given[name] for name in new]
    assert [list(each.themes) for each in feldpost.load(project / "model").sort(pictures)] == [
        given[n] for n in new
    ]


def test_sorting_by_words_follows_the_projects_labels(project):
    assert words_only(THEMES, Project(project), several=False, careful=False).ensemble_.several


def test_the_page_suggests_nothing_where_no_theme_fits(project, tmp_path):
    (tmp_path / "themes.csv").write_text("theme\nHalloween\nKatzen\n")
    create_project(tmp_path / "p", project / "scans", themes=tmp_path / "themes.csv", features=["siglip"])
    change_settings(tmp_path / "p" / "params.yaml", {"cards.crop": False, "orientation": "none"})
    with page_of(tmp_path / "p") as tab:
        assert np.mean([not card["suggested"] for card in tab.cards("useful")]) > 0.7


def test_the_scores_speak_of_the_themes_as_exported(project):
    metrics, themes = (
        json.loads((project / "metrics.json").read_text()),
        read_csv(project / "reports/scores/themes.csv"),
    )
    assert metrics["micro_f1_interval"]["low"] <= metrics["micro_f1"] > 0.85
    assert metrics["macro_f1"] == pytest.approx(np.mean([float(row["f1"]) for row in themes]), abs=1e-3)
    assert all(float(row["recall_low"]) < float(row["recall"]) for row in themes)
    assert (metrics["accuracy"], metrics["cards_scored"]) == (pytest.approx(metrics["wholly_right"]), 30)


def test_the_page_offers_them_all_and_audits_each(project, tmp_path):
    root = shutil.copytree(project, tmp_path / "project")
    with page_of(root) as tab:
        cards = {card["file"]: card for card in tab.cards("useful")}
        assert sum(set(card["suggested"]) == set(TRUTH.get(name, ())) for name, card in cards.items()) >= 10
        tab.decide(cards["33.jpg"], answers={"flags": False})
        assert "flags" not in next(card for card in tab.cards("all") if card["file"] == "33.jpg")["suggested"]
        tab.review.start_audit()
        tab.review._threads[-1].join()
        for card in tab.cards("audit"):
            tab.decide(card, themes=TRUTH.get(card["file"], TRUTH["03.jpg"]))
        counts = {row["theme"]: row["count"] for row in tab.ask("audit")["findings"]}
    every = [*TRUTH.values(), TRUTH["03.jpg"]]
    assert {name: counts[name] for name in NAMES} == {
        name: [sum(name in each for each in every)] * 3 for name in NAMES
    }


def test_words_alone_give_several_themes_or_none_in_any_language(project, tmp_path):
    (tmp_path / "themes.csv").write_text("theme\nBlumen\nnavires\n")
    run(
        tmp_path,
        "feldpost",
        "sort",
        project / "scans",
        "--themes",
        "themes.csv",
        "--several",
        "--out",
        "several",
    )
    for theme, word in (("flowers", "Blumen"), ("ships", "navires")):
        rows = read_csv(tmp_path / "several" / "cards.csv")[:-1]
        assert np.mean([(word in row["themes"]) == (theme in TRUTH[row["file"]]) for row in rows]) > 0.7

    (tmp_path / "themes.csv").write_text("theme\nHalloween\nKatzen\n")
    run(tmp_path, "feldpost", "sort", project / "scans", "--themes", "themes.csv", "--out", "none")
    rows = read_csv(tmp_path / "none" / "cards.csv")
    assert {row["status"] for row in rows} == {"review"}
    assert np.mean([NO_FIT in row["message"] and not row["themes"] for row in rows]) > 0.7


@pytest.fixture
def asked(monkeypatch):
    """The earlier network stands in for the large one. Holds the pictures that it is shown."""
    shown, embed = [], Network.embed_image
    monkeypatch.setattr(Network, "for_doubts", lambda _: Network(model=SIGLIP.name))
    monkeypatch.setattr(
        Network,
        "embed_image",
        lambda self, pixels: (self.name == DEFAULT or shown.append(pixels), embed(self, pixels))[1],
    )
    return shown


def test_only_doubtful_cards_get_a_second_look_also_from_a_saved_model(asked, tmp_path):
    sure, torn = draw_card("ships", 1), np.hstack([draw_card("ships", 1)[:500], draw_card("flags", 2)[:500]])
    plain = feldpost.Sorter(themes=THEMES, crop=False, orientation="none", target_precision=0.99).fit()
    before = plain.sort([sure, torn])
    assert [each.status for each in before] == ["ok", "review"]
    after = plain.made_careful().sort([sure, torn])
    assert (len(asked), after[0]) == (1, before[0])
    assert after[1].confidence != before[1].confidence
    assert plain.sort([sure, torn]) == before
    plain.made_careful().save(tmp_path / "model")
    assert len(list((tmp_path / "model").glob("network*/image-*.onnx"))) == 2
    assert feldpost.load(tmp_path / "model").sort([sure, torn]) == after


def test_a_careful_project_scores_and_saves_its_second_look(project, asked, tmp_path):
    root = shutil.copytree(project, tmp_path / "project", ignore=shutil.ignore_patterns("work"))
    assert (
        "network.careful: true"
        in run(root, "feldpost", "sort", "scans", "--careful", "--out", "x", code=2).stderr
    )
    change_settings(root / "params.yaml", {"network.careful": True, "features": ["siglip"], "tune.trials": 0})
    for stage in (preprocess.run, orient.run, lambda each: features.run(each, "siglip"), tune.run, train.run):
        stage(Project(root))
    assert len(asked) == len(LABELLED)
    assert json.loads((root / "metrics.json").read_text())["micro_f1"] > 0.85
    assert feldpost.load(root / "work" / "model").ensemble_.second_look.feature.network.name == SIGLIP.name
