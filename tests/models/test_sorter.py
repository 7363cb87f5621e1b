import json

import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

import feldpost
from feldpost import FeldpostError, Sorter
from feldpost.demo.drawn import THEMES
from tests.commands import read_csv, run


@pytest.fixture(scope="module")
def unseen(drawn):
    return sorted((drawn / "unseen").iterdir())


def test_paths_bytes_and_arrays_alone_or_together_get_one_answer(
    colour_sorter, unseen, tmp_path, monkeypatch
):
    monkeypatch.setenv("FELDPOST_CACHE", str(tmp_path))
    cold = colour_sorter.predict_proba(unseen)
    np.testing.assert_array_equal(colour_sorter.predict_proba(map(str, unseen)), cold)
    for path, expected in zip(unseen, cold, strict=True):
        for picture in (path.read_bytes(), np.asarray(Image.open(path))):
            np.testing.assert_allclose(colour_sorter.predict_proba([picture])[0], expected, atol=1e-5)
    assert [verdict.theme for verdict in colour_sorter.sort(unseen)] == list(colour_sorter.predict(unseen))


def test_it_works_in_scikit_learns_own_tools_with_any_labels():
    random = np.random.default_rng(0)
    labels = np.arange(24) % 3
    pictures = [
        (random.random((40, 60, 3)) * 100 + 150 * np.eye(3)[label]).astype(np.uint8) for label in labels
    ]
    sorter = Sorter(["color"], classifiers={"color": "linear"}, long_side=64)
    assert cross_val_score(sorter, pictures, 10 * labels, cv=2).tolist() == [1, 1]
    assert [row.row()["theme"] for row in sorter.fit(pictures, labels).sort(pictures[:2])] == ["0", "1"]
    assert sorter.score(pictures[:2], [[2, 0], 2]) == 0.5
    with pytest.raises(NotFittedError):
        clone(sorter).predict(pictures)


def test_words_alone_sort_and_turn_the_drawn_cards(drawn):
    truth = read_csv(drawn / "truth.csv")[:12]
    verdicts = Sorter(themes=THEMES).fit().sort([drawn / row["file"] for row in truth])
    assert sum(verdict.theme == row["theme"] for verdict, row in zip(verdicts, truth, strict=True)) >= 7
    assert sum(verdict.turn == int(row["turn"]) for verdict, row in zip(verdicts, truth, strict=True)) >= 10


def test_a_bad_picture_fails_its_own_verdict_but_stops_predict(colour_sorter, unseen):
    pictures = [unseen[0].read_bytes()[:2000], unseen[1]]
    assert [verdict.status == "failed" for verdict in colour_sorter.sort(pictures)] == [True, False]
    with pytest.raises(FeldpostError, match=r"^0: "):
        colour_sorter.predict(pictures)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda cards: Sorter(["colour"]).fit(cards, "ababa"), "Choose from: color, faces"),
        (lambda cards: Sorter(["color"]).fit(cards, "ab"), "5 pictures, 2 labels"),
        (lambda cards: Sorter(["color"]).fit(cards[0], "a"), "list of pictures"),
        (lambda cards: Sorter(["color"]).fit([np.zeros((5, 5))], "a"), r"not float64 \(5, 5\)"),
        (lambda cards: Sorter(["color"]).fit(cards, "ababa", turns=[45] * 5), "not 45"),
        (lambda cards: Sorter(["color"]).fit(cards, ["a", None, "", float("nan"), []]), "two themes"),
        (lambda cards: Sorter(["color"], target_precision=95).fit(cards, "ababa"), "between 0 and 1"),
        (lambda cards: Sorter(["color"], classifiers={"colour": "rbf"}).fit(cards, "ababa"), "'colour'"),
        (
            lambda cards: Sorter(["color"], classifiers={"color": "words"}).fit(cards, "ababa"),
            "Choose from: forest",
        ),
        (lambda cards: Sorter(["color"], themes=["a", "b"]).fit(), "siglip"),
    ],
)
def test_a_mistake_names_itself(unseen, call, message):
    with pytest.raises(ValueError, match=message):
        call(unseen)


@pytest.fixture
def saved(colour_sorter, tmp_path):
    colour_sorter.save(tmp_path / "model")
    return tmp_path / "model"


def test_a_saved_model_answers_the_same_and_holds_no_pickle(colour_sorter, saved, unseen):
    assert feldpost.load(saved).sort(unseen) == colour_sorter.sort(unseen)
    assert sorted(path.name for path in saved.iterdir()) == ["arrays.npz", "estimator.json", "manifest.json"]
    with pytest.raises(FeldpostError, match="not empty"):
        colour_sorter.save(saved)


@pytest.mark.parametrize("name", ["arrays.npz", "estimator.json", "manifest.json"])
@pytest.mark.parametrize(
    "harm", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:-9])]
)
def test_a_damaged_model_is_refused_by_file(saved, name, harm):
    harm(saved / name)
    with pytest.raises(FeldpostError, match=f"damaged: {name}"):
        feldpost.load(saved)


def test_a_newer_format_is_refused(saved):
    (saved / "manifest.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(FeldpostError, match=r"format 99.*Upgrade"):
        feldpost.load(saved)


def test_a_model_cannot_name_code_outside_feldpost(saved):
    (saved / "estimator.json").write_text(json.dumps({"class": "pathlib.Path", "state": {}}))
    (saved / "manifest.json").write_text(json.dumps({"format": 1, "sha256": {}}))
    with pytest.raises(FeldpostError, match=r"pathlib\.Path"):
        feldpost.load(saved)


def test_fitting_on_unlabelled_scans_is_what_sort_does_with_a_folder(drawn, tmp_path, monkeypatch):
    monkeypatch.setattr("feldpost.models.probe.FEWEST_UNLABELLED", 10)
    scans = sorted((drawn / "scans").iterdir())[:12]
    by_words, fitted = Sorter(themes=THEMES).fit(), Sorter(themes=THEMES).fit(scans)
    before = by_words.predict_proba(scans)
    confidences = [verdict.confidence for verdict in feldpost.sort_folders(by_words, *scans, out=tmp_path)]
    assert np.abs(confidences - before.max(axis=1)).max() > 0.02
    np.testing.assert_allclose(confidences, fitted.predict_proba(scans).max(axis=1), atol=0.005)
    np.testing.assert_array_equal(by_words.predict_proba(scans), before)


OWN_FEATURES = """
import sys
from pathlib import Path
import numpy as np
import feldpost
from feldpost.features.base import Feature
from feldpost.scans.scan import Scan

class Brightness(Feature):
    def describe(self, card):
        return np.array([{value}])

class EdgeDensity(Feature):
    def describe(self, card):
        return np.array([-1, -1])

sorter = feldpost.Sorter([Brightness(), EdgeDensity()], classifiers={{"edge_density": "linear"}})
reader = sorter.fit(sys.argv[1:], "abab").reader
vectors = reader.describe(Scan(Path(sys.argv[1])).card(1))
print({{name: vector.tolist() for name, vector in vectors.items()}})
"""


def test_a_users_own_features_keep_apart_and_follow_an_edit(unseen, tmp_path):
    for value in (1.0, 2.0):
        (tmp_path / "mine.py").write_text(OWN_FEATURES.format(value=value))
        printed = run(tmp_path, "python", "mine.py", *unseen[:4]).stdout
        assert printed == f"{{'brightness': [{value}], 'edge_density': [-1.0, -1.0]}}\n"
