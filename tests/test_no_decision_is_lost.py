"""Two clones go through a seeded mix of all that people do. The test alone knows which picture is which."""

import random
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from feldpost.collection import annotating
from feldpost.collection.annotations import Annotation
from feldpost.pipeline.repro import change_settings
from tests.commands import git
from tests.projects import opened, picture, small_project

SCANS = {"a.jpg": [[1]], "b.jpg": [[8]], "c.jpg": [[2]], "two.jpg": [[3, 4]], "pages.tif": [[5, 6], [7]]}
STEPS = 30
WRITER = """
import itertools, pathlib, sys
from feldpost.pipeline.project import Project
decisions = Project(pathlib.Path.cwd()).decisions
for number in itertools.count():
    print(decisions.add_theme(f"theme {number}"), flush=True)
"""


def outline(pixels):
    small = cv2.resize(np.asarray(pixels), (12, 12), interpolation=cv2.INTER_AREA).astype(float).ravel()
    return (small - small.mean()) / np.linalg.norm(small - small.mean())


PICTURES = {seeds: outline(picture(*seeds)) for seeds in [*((seed,) for seed in range(1, 9)), (3, 4), (5, 6)]}


def shows(collection, card):
    """The seeds of what a card shows, told from its pixels."""
    pixels = collection.picture(card, 0).pixels
    turned = [outline(np.rot90(pixels, quarter)) for quarter in range(4)]
    return max(PICTURES, key=lambda seeds: max(each @ PICTURES[seeds] for each in turned))


class Clone:
    def __init__(self, root, generator, log):
        self.root, self.generator, self.log = root, generator, log
        self.known = set()
        """The actions that were confirmed here, or merged in."""

    def decide(self):
        collection = opened(self.root)
        card, theme = self.generator.choice(collection.holdings().cards), f"decision {len(self.log)}"
        fields = annotating.changes(collection.catalogue(), [(card, Annotation(themes=(theme,)))])
        self.confirm(collection.decisions.add("cards", **fields), "decide", (shows(collection, card), theme))

    def undo(self):
        if known := [
            action for action in self.log if action in self.known and self.log[action][0] != "other"
        ]:
            action = self.generator.choice(known)
            self.confirm(opened(self.root).decisions.undo(action), "undo", action)

    def rename(self):
        scan = self.scan()
        target = (
            self.root
            / "scans"
            / f"box {self.generator.randrange(3)}"
            / f"{self.generator.random()}{scan.suffix}"
        )
        target.parent.mkdir(exist_ok=True)
        scan.rename(target)

    def swap_names(self):
        first, second = self.scan(), self.scan()
        if first.suffix == second.suffix:
            contents = first.read_bytes(), second.read_bytes()
            first.write_bytes(contents[1])
            second.write_bytes(contents[0])

    def resave(self):
        scan, pages, scale = self.scan(), [], self.generator.uniform(0.8, 1.2)
        turn = self.generator.choice([0, 0, 90, 180])
        with Image.open(scan) as file:
            for number in range(getattr(file, "n_frames", 1)):
                file.seek(number)
                pages.append(
                    file.resize([round(side * scale) for side in file.size]).rotate(turn, expand=True)
                )
        scan.unlink()
        if pages[1:]:
            pages[0].save(scan, save_all=True, append_images=pages[1:])
        else:
            pages[0].save(scan.with_suffix(self.generator.choice([".jpg", ".png", ".tif"])))

    def recut(self):
        cutting = {
            "cards.crop": self.generator.random() < 0.6,
            "cards.long_side": self.generator.choice([200, 300]),
        }
        change_settings(self.root / "params.yaml", cutting)

    def commit(self):
        opened(self.root)
        git(self.root, "commit", "--allow-empty", "--message", "Decide", "decisions.jsonl")

    def merge(self):
        self.commit()
        self.other.commit()
        git(self.root, "pull", "--no-rebase", "--no-edit", self.other.root)
        opened(self.root)  # Until a command has seen them here, they are only the other clone's to keep.
        self.known |= self.other.known

    def reset(self):
        git(self.root, "reset", "--hard", self.generator.choice(git(self.root, "rev-list", "HEAD").split()))

    def kill(self):
        with subprocess.Popen(
            [sys.executable, "-c", WRITER], cwd=self.root, stdout=subprocess.PIPE, text=True
        ) as writer:
            confirmed = [writer.stdout.readline() for _ in range(self.generator.randint(1, 5))]
            writer.kill()
            for action in "".join([*confirmed, writer.stdout.read()]).split():
                self.confirm(action, "other", None)

    def scan(self):
        return self.generator.choice(
            sorted(path for path in (self.root / "scans").rglob("*") if path.is_file())
        )

    def confirm(self, action, kind, about):
        self.log[action] = kind, about
        self.known.add(action)

    def check(self):
        revoked, standing = set(), []
        for action, (kind, about) in reversed(self.log.items()):
            if action in self.known and action not in revoked:
                revoked |= {about} if kind == "undo" else set()
                standing += [about] * (kind == "decide")
        latest = dict(reversed(standing))
        collection = opened(self.root)
        catalogue, tracked = collection.catalogue(), (self.root / "decisions.jsonl").read_text()
        assert all(action in tracked for action in self.known)
        found = {
            shows(collection, card): catalogue.annotation(card).themes for card in catalogue.holdings.cards
        }
        for seeds, themes in found.items():
            assert themes == ((latest[seeds],) if seeds in latest else None)
        waiting = {each.annotation.themes[0] for each in catalogue.waiting}
        assert {theme for seeds, theme in latest.items() if seeds not in found} <= waiting


@pytest.mark.parametrize("seed", range(3))
def test_no_confirmed_decision_is_lost_or_lands_on_another_picture(tmp_path, seed):
    generator, log = random.Random(seed), {}
    first = small_project(tmp_path / "first", SCANS)
    git(tmp_path, "clone", first, "second")
    shutil.copytree(first / "scans", tmp_path / "second" / "scans")
    clones = [Clone(Path(tmp_path / name), generator, log) for name in ("first", "second")]
    clones[0].other, clones[1].other = reversed(clones)
    usual = ["decide"] * 3 + [
        "undo",
        "rename",
        "swap_names",
        "resave",
        "resave",
        "recut",
        "commit",
        "merge",
        "reset",
    ]
    steps = [*usual, "kill", *generator.choices(usual, k=STEPS - len(usual))]
    for step in ["decide", *generator.sample(steps, len(steps))]:
        clone = generator.choice(clones)
        print(clone.root.name, step)  # noqa: T201  (shown if it fails)
        getattr(clone, step)()
        if generator.random() < 0.6:  # Often several things happen before feldpost looks again.
            clone.check()
    for clone in clones:
        clone.merge()
        clone.check()
