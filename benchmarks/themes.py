"""Themes from words and labels: one or several a card, in German and French, with `--careful`, or none.

Constants were set on the cards whose names hash to an even number. Every figure is given for the other half
too, and the target is held against that one.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier

from benchmarks.accuracy import rows_of
from benchmarks.measuring import DATA, report
from benchmarks.processes import new_project, run_parts, timed
from feldpost.experiments.evaluation import Tested, run_split, theme_scores
from feldpost.experiments.scores import Counts, Tally, figures
from feldpost.experiments.splits import fold_splits
from feldpost.experiments.workbench import Recipe, Workbench
from feldpost.features.siglip import Siglip
from feldpost.formats.sheets import csv_bytes
from feldpost.formats.themes import read_themes, split_themes
from feldpost.models.member import Member
from feldpost.models.parts import make_classifier
from feldpost.models.targets import target_matrix
from feldpost.models.yes_no import YesNoMember
from feldpost.models.yes_no_confidence import YesNoConfidence
from feldpost.pipeline.repro import change_settings
from feldpost.pretrained.network import Network
from feldpost.scans.scan import Scan

LABELS = 150
# Our own translations, in the order of each collection's themes.csv.
FRENCH = {
    "nine-themes": """
        caricature: un dessin humoristique; destruction: bâtiments détruits par la guerre, ruines et
        décombres; front: soldats dans les tranchées sur le champ de bataille; paysage: vue d'un paysage,
        d'une ville ou d'un bâtiment; amour & poème: une carte d'amour romantique ou un couple; patriotisme:
        une image patriotique avec drapeaux et symboles nationaux; portrait: portrait d'une personne ou d'un
        groupe; armes: canons, chars, navires de guerre, avions militaires; autre: une statue, un monument,
        un intérieur ou un objet""",
    "newberry": """Alcool; Automne; Cyclisme; Anniversaire; Chats; Chicago; Noël; Café & thé; Chiens; Pâques;
        Fête nationale américaine; Halloween; Nouvel An; Newberry; Lecture et écriture; Saint-Patrick; École;
        Printemps; Été; Thanksgiving; Saint-Valentin; Hiver; Droits des femmes""",
}


class Truth:
    def __init__(self, collection: str) -> None:
        self.scans, self.themes = DATA / collection / "scans", read_themes(DATA / collection / "themes.csv")
        self.rows = [row for row in rows_of(DATA / collection / "labels.csv") if row["theme"]]
        self.targets = target_matrix([split_themes(row["theme"]) for row in self.rows], list(self.themes))
        self.untouched = np.array([is_untouched(row["file"]) for row in self.rows])

    def sort(self, folder: Path, *options: object) -> list[dict[str, str]]:
        timed(folder, "feldpost", "sort", self.scans, "--out", "sorted", *options)
        given = {row["file"]: row for row in reversed(rows_of(folder / "sorted" / "cards.csv"))}
        return [given[row["file"]] for row in self.rows]

    def by_words(self, folder: Path, themes: Mapping[str, str], *options: object) -> list[dict[str, str]]:
        (folder / "themes.csv").write_bytes(csv_bytes(["theme", "description"], map(list, themes.items())))
        return self.sort(folder, "--themes", "themes.csv", *options)


def is_untouched(file: str) -> bool:
    return hashlib.sha256(file.rpartition("/")[2].encode()).digest()[0] % 2 == 1


def marked(rows: Sequence[Mapping[str, str]], column: str, themes: Sequence[str]) -> np.ndarray:
    return target_matrix([split_themes(row[column]) for row in rows], themes)


def _class_average(name: str, tally: Tally, untouched: np.ndarray, note: str = "", **target: float) -> float:
    half = 100 * Tally(tally.right[untouched], tally.themes[untouched]).class_average
    report(
        f"{name}: class average", half, **target, note=f"all cards {100 * tally.class_average:.1f}; {note}"
    )
    return half


def no_labels(folder: Path) -> None:
    for name, plain, careful in (("nine-themes", 90, 93), ("newberry", 87, 89)):
        truth = Truth(name)
        french = dict(
            (*each.strip().split(": "), "")[:2] for each in " ".join(FRENCH[name].split()).split(";")
        )
        german, english = read_themes(DATA / name / "themes-de.csv"), 0.0
        for kind, themes, options in (
            ("English", truth.themes, ()),
            ("German", german, ()),
            ("French", french, ()),
            ("careful", truth.themes, ("--careful",)),
        ):
            rows = truth.by_words(folder, themes, *options)
            right = (marked(rows, "theme", list(themes)) & truth.targets).any(axis=1)
            ok = np.array([row["status"] == "ok" for row in rows]) & truth.untouched
            note = f"{ok.sum() / truth.untouched.sum():.0%} ok, {right[ok].mean():.1%} of those right"
            least = {"English": plain, "careful": careful}.get(kind, round(english - 3, 1))
            tally = Tally(right, truth.targets)
            score = _class_average(f"{name}, no labels, {kind}", tally, truth.untouched, note, at_least=least)
            english = english or score


def labels(folder: Path) -> None:
    for name, targets in (("nine-themes", (93.5, 95)), ("newberry", (87.5, 90))):
        project = new_project(folder / name, name)
        for careful, least in zip((False, True), targets, strict=True):
            change_settings(project / "params.yaml", {"network.careful": careful})
            timed(project, "feldpost", "train")
            results = json.loads((project / "work" / "results.json").read_bytes())
            _report_training(f"{name}, labels{', careful' * careful}", results, least, 91 if careful else 88)


def _report_training(name: str, results: dict[str, Any], least: float, least_on_a_batch: float) -> None:
    metrics, scorecard = results["metrics"], results["scorecard"]
    given, right = zip(*scorecard["cards"].values(), strict=True)
    untouched = np.array(
        [is_untouched(scorecard["places"][card].rpartition(":")[0]) for card in scorecard["cards"]]
    )
    low, high = metrics["class_average_interval"].values()
    note = f"metrics.json {metrics['class_average']:.1%} ({low:.1%} to {high:.1%}); "
    note += (
        f"{metrics['ok_share']:.0%} ok, {metrics['ok_precision']:.1%} right; {results['chosen']['features']}"
    )
    tally = Tally(np.array(right), target_matrix(given, scorecard["themes"]))
    _class_average(name, tally, untouched, note, at_least=least)
    if batch := metrics.get("left_out_batch"):
        note = f"all cards; {batch['ok_share']:.0%} ok"
        report(
            f"{name}: a batch left out, accuracy",
            100 * batch["accuracy"],
            at_least=least_on_a_batch,
            note=note,
        )
        report(f"{name}: a batch left out, ok cards right", 100 * batch["ok_precision"], at_least=93)


def several(folder: Path) -> None:
    """Labels from the cards that set the constants, and scores from the others."""
    truth = Truth("france")
    themes, test = list(truth.themes), truth.untouched
    taught = np.random.default_rng(0).permutation(np.flatnonzero(~test))[:LABELS]
    sheet = csv_bytes(["file", "theme"], [list(truth.rows[at].values()) for at in taught])
    (folder / "labels.csv").write_bytes(sheet)
    project = new_project(folder / "p", "france", "--labels", folder / "labels.csv")
    timed(project, "feldpost", "train")
    rows = [row for row, is_test in zip(truth.sort(project), test, strict=True) if is_test]
    true, given = truth.targets[test], marked(rows, "themes", themes)
    found, told = figures(given, true, True), json.loads((project / "metrics.json").read_bytes())
    for name, least in (("micro_f1", 81), ("macro_f1", 74), ("accuracy", None)):
        report(
            f"france, {LABELS} labels: {name}",
            100 * found[name],
            at_least=least,
            note=f"reported {told[name]:.1%}",
        )
    sure, ok = given & ~marked(rows, "unsure_themes", themes), [row["status"] == "ok" for row in rows]
    note = f"{sure.sum() / given.sum():.0%} of the themes given"
    report("france: sure themes that are right", 100 * true[sure].mean(), at_least=93, note=note)
    report(
        "france: ok cards wholly right",
        100 * (given == true).all(axis=1)[ok].mean(),
        note=f"{np.mean(ok):.0%} ok",
    )
    reported = {row["theme"]: row for row in rows_of(project / "reports" / "scores" / "themes.csv")}
    for name, later in zip(
        ("precision", "recall"), precision_recall_fscore_support(true, given), strict=False
    ):
        gaps = 100 * (np.array([float(reported[theme][name] or "nan") for theme in themes]) - later)
        note = f"each theme alone is off by {np.nanmean(np.abs(gaps)):.1f}"
        report(f"france: reported mean {name} is off by", abs(np.nanmean(gaps)), at_most=5, note=note)
    given = marked(truth.by_words(folder, truth.themes, "--several"), "themes", themes)[test]
    found = figures(given, true, True)
    report("france, no labels: micro_f1", 100 * found["micro_f1"], note=f"macro {found['macro_f1']:.1%}")


def random_labels(_: Path) -> None:
    """The network's member alone, with labels drawn from all the cards and scores from the rest."""
    truth = Truth("france")
    cards = [Scan(truth.scans / row["file"]).card(1) for row in truth.rows]
    vectors, found, gaps = Siglip().transform(cards), [], []
    probe = make_classifier("words", {}, "siglip", truth.themes, Network(), several=True)
    for seed in range(10):
        train, test = np.split(np.random.default_rng(seed).permutation(len(cards)), [LABELS])
        member, targets = (
            YesNoMember(probe).with_unlabelled(vectors[test]),
            truth.targets[train].astype(float),
        )
        confidence = YesNoConfidence().calibrate(member.fit_held_out(vectors[train], targets), targets)
        plain = OneVsRestClassifier(LogisticRegression(C=10, class_weight="balanced")).fit(
            vectors[train], targets
        )
        answers = confidence.given(member.scores(vectors[test])), plain.predict(vectors[test]) == 1
        found.append([Counts.of(given, truth.targets[test]).f1() for given in answers])
        told = _reported(member, vectors[train], targets)
        gaps.append(100 * (told - precision_recall_fscore_support(truth.targets[test], answers[0])[:2]))
    for name, gap in zip(("precision", "recall"), np.swapaxes(gaps, 0, 1), strict=True):
        note = f"{np.nanmean(gap):+.1f} over all draws; each theme alone {np.nanmean(np.abs(gap)):.1f}"
        off = np.abs(np.nanmean(gap, axis=1)).mean()
        report(f"france, ten draws: reported mean {name} is off by", off, at_most=5, note=note)
    for name, ours, plain in zip(("micro_f1", "macro_f1"), *100 * np.mean(found, axis=0), strict=True):
        report(f"france, ten draws from all cards: {name}", ours, note=f"a linear probe {plain:.1f}")


def _reported(member: YesNoMember, vectors: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Each theme's precision and recall, as training would report them."""
    bench, recipes = (
        Workbench(targets, lambda *_: vectors, lambda _: clone(member), several=True),
        [Recipe("siglip", "words")],
    )
    outcomes = [run_split(bench, recipes, split, {"siglip": 0}, 0.95) for split in fold_splits(targets, 5, 0)]
    rows = theme_scores(Tested.of(outcomes, bench))
    return np.array([[row[name] for row in rows] for name in ("precision", "recall")], float)


def no_theme_fits(folder: Path) -> None:
    truth, counts = Truth("newberry"), np.zeros(3)
    themes = list(truth.themes)
    for draw in range(8):
        offered = np.random.default_rng([1, draw]).permutation(len(themes))[:4]
        rows = truth.by_words(folder, {themes[at]: "" for at in offered})
        ok = np.array([row["status"] == "ok" and bool(row["theme"]) for row in rows]) & truth.untouched
        right = (marked(rows, "theme", themes) & truth.targets).any(axis=1)
        counts += (ok & right).sum(), ok.sum(), truth.targets[truth.untouched][:, offered].sum()
    report("4 of 23 themes offered: ok cards that are right", 100 * counts[0] / counts[1], at_least=85)
    report("4 of 23 themes offered: their cards found and ok", 100 * counts[0] / counts[2], at_least=70)


def against_a_linear_probe(_: Path) -> None:
    """With 100 labels a theme, on themes that `france` has enough cards of, with and without their words."""
    truth, network = Truth("france"), Network()
    vectors = Siglip(network).transform([Scan(truth.scans / row["file"]).card(1) for row in truth.rows])
    gaps: dict[str, list[float]] = {"their words": [], "names that mean nothing": []}
    for pair in (("urban", "rural"), ("landscape", "monuments"), ("urban", "landscape")):
        targets = truth.targets[:, [list(truth.themes).index(theme) for theme in pair]]
        own = [np.flatnonzero(column & (targets.sum(axis=1) == 1)) for column in targets.T]
        for seed in range(5):
            shuffled = [np.random.default_rng(seed).permutation(cards) for cards in own]
            train, test = (
                np.concatenate([cards[part] for cards in shuffled]) for part in (slice(100), slice(100, None))
            )
            plain = GridSearchCV(LogisticRegression(max_iter=500), {"C": np.logspace(0, 3, 7)}).fit(
                vectors[train], targets[train].argmax(axis=1)
            )
            theirs = Tally.of(plain.predict(vectors[test]), targets[test]).class_average
            words = {theme: truth.themes[theme] for theme in pair}, {"class 1": "", "class 2": ""}
            for kind, themes in zip(gaps, words, strict=True):
                member = Member(make_classifier("words", {}, "siglip", themes, network)).fit(
                    vectors[train], targets[train]
                )
                gaps[kind].append(
                    Tally.of(member.scores(vectors[test]).argmax(axis=1), targets[test]).class_average
                    - theirs
                )
    for kind, gap in gaps.items():
        report(f"100 labels a theme, {kind}: points ahead of a linear probe", 100 * np.mean(gap), at_least=0)


if __name__ == "__main__":
    run_parts([no_labels, labels, several, random_labels, no_theme_fits, against_a_linear_probe])
