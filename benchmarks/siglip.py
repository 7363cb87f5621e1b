"""The pretrained member: parity and speed against transformers, its accuracy, and what int8 costs.

FELDPOST_PEER_PYTHON names a Python that has torch, transformers and sentencepiece.
"""

import csv
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.measuring import DATA, milliseconds_each, report
from feldpost.experiments.splits import Split, batch_splits, paper_splits
from feldpost.features.siglip import Siglip
from feldpost.models.ensemble import Ensemble
from feldpost.models.member import Member
from feldpost.models.probe import WordProbe
from feldpost.models.words import theme_vectors
from feldpost.pretrained import weights
from feldpost.pretrained.network import Network
from feldpost.scans.card import Card
from feldpost.scans.cut import cut_scan
from feldpost.storage.cache import DiskCache
from feldpost.storage.fingerprints import fingerprint
from feldpost.workers import map_in_order

TEXTS = ["A postcard of Valentine's Day", "Grüße aus Köln, 1915", "coffee & tea", "soldiers in a trench."]


def against_the_peer(python: str) -> None:
    pictures = [cut_scan(path)[0].pixels for path in sorted(DATA.glob("nine-themes/scans/*/*"))[::25]]
    with tempfile.TemporaryDirectory() as scratch:
        given, results = Path(scratch, "given.npz"), Path(scratch, "results.npz")
        np.savez(given, *pictures, texts=TEXTS)
        script = Path(__file__).with_name("siglip_peer.py")
        folder = os.environ.get("FELDPOST_WEIGHTS") or peer_weights()
        subprocess.run([python, "-P", script, folder, given, results], check=True, capture_output=True)
        peer = dict(np.load(results))
    for precision, least_cosine, least_gain in [("float32", 0.9999, None), ("int8", None, 2.3)]:
        network = Network(precision=precision)
        ours = {
            "image": [network.look(pixels).embedding for pixels in pictures],
            "text": [network.read(text) for text in TEXTS],
        }
        for tower, vectors in ours.items():
            cosines = np.sum(vectors * peer[tower], axis=1) / np.linalg.norm(peer[tower], axis=1)
            report(f"{precision} {tower}: least cosine with the peer", cosines.min(), at_least=least_cosine)
        each = milliseconds_each(network.look, pictures, repeats=2)
        note = f"{each:.0f} ms against {peer['milliseconds']:.0f} ms"
        report(
            f"{precision} embedding: times as fast",
            peer["milliseconds"] / each,
            at_least=least_gain,
            note=note,
        )


def peer_weights() -> str:
    """The peer also needs the publisher's small settings files."""
    from huggingface_hub import snapshot_download

    wanted = ["*.json", "*.safetensors", "*.model"]
    return snapshot_download(weights.REPOSITORY, revision=weights.REVISION, allow_patterns=wanted)


@dataclass(frozen=True)
class Collection:
    vectors: np.ndarray
    words: np.ndarray
    themes: np.ndarray
    batches: list[str]

    @classmethod
    def of(cls, name: str, network: Network) -> "Collection":
        rows = _rows(DATA / name / "labels.csv")
        described = {row["theme"]: row["description"] for row in _rows(DATA / name / "themes.csv")}
        describe = Siglip(network).describer()
        vectors = map_in_order(lambda row: describe(_card(DATA / name / "scans" / row["file"])), rows)
        themes = np.array([list(described).index(row["theme"]) for row in rows])
        batches = [row.get("batch", "") for row in rows]
        return cls(np.stack(list(vectors)), theme_vectors(network, described), themes, batches)

    def judge(self, splits: list[Split]) -> "Judged":
        targets, parts = np.eye(len(self.words), dtype=bool)[self.themes], []
        for split in splits:
            ensemble = Ensemble(range(len(self.words)), {"siglip": Member(WordProbe(self.words))})
            ensemble.fit({"siglip": self.vectors[split.train]}, targets[split.train])
            vectors, themes = self.vectors[split.test], self.themes[split.test]
            scores = ensemble.scores({"siglip": vectors})
            ok = np.array(ensemble.confidence_.doubts(scores, vectors)) == ""
            parts.append((split.test, themes, scores.argmax(axis=1) == themes, ok))
        return Judged(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True)
class Judged:
    """The scored cards of all splits, pooled."""

    cards: np.ndarray
    themes: np.ndarray
    right: np.ndarray
    ok: np.ndarray

    @property
    def class_average(self) -> float:
        return 100 * np.mean([self.right[self.themes == theme].mean() for theme in np.unique(self.themes)])

    @property
    def doubts(self) -> str:
        return f"{self.ok.mean():.1%} ok, {self.right[self.ok].mean():.1%} of them right"


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _card(path: Path) -> Card:
    pixels = cut_scan(path)[0].pixels
    return Card(fingerprint(pixels), pixels.view, DiskCache())


def trials(network: Network) -> dict[str, tuple[Judged, float]]:
    """Each trial's outcome and its target."""
    nine, newberry = Collection.of("nine-themes", network), Collection.of("newberry", network)

    def unlabelled(collection: Collection) -> Judged:
        return collection.judge([Split("words", np.arange(0), np.arange(len(collection.themes)))])

    return {
        "nine-themes": (nine.judge(paper_splits(nine.themes)), 92),
        "newberry": (newberry.judge(paper_splits(newberry.themes)), 86),
        "newberry, 5 labels a theme": (newberry.judge(paper_splits(newberry.themes, most=5)), 83),
        "nine-themes, no labels": (unlabelled(nine), 82),
        "newberry, no labels": (unlabelled(newberry), 82),
        "nine-themes, batch left out": (nine.judge(batch_splits(nine.batches)), 85),
    }


def accuracy() -> None:
    quick, exact = trials(Network()), trials(Network(precision="float32"))
    for name, (judged, target) in quick.items():
        by_batch = "batch" in name
        score, full = (
            100 * each.right.mean() if by_batch else each.class_average for each in (judged, exact[name][0])
        )
        report(
            f"{name}: {'accuracy' if by_batch else 'class average'} %",
            score,
            at_least=target,
            note=judged.doubts,
        )
        report(f"{name}: points that int8 costs", full - score, at_most=1)
    usual, unseen = quick["nine-themes"][0], quick["nine-themes, batch left out"][0]
    report("nine-themes: cards ok %", 100 * usual.ok.mean(), at_least=80)
    report("nine-themes: ok cards right %", 100 * usual.right[usual.ok].mean(), at_least=95)
    report("nine-themes, batch left out: ok cards right %", 100 * unseen.right[unseen.ok].mean(), at_least=90)


def main() -> None:
    if python := os.environ.get("FELDPOST_PEER_PYTHON"):
        against_the_peer(python)
    else:
        print("Set FELDPOST_PEER_PYTHON to compare with transformers.")
    accuracy()


if __name__ == "__main__":
    main()
