"""The pretrained member: parity and speed against transformers, and what int8 costs.

FELDPOST_PEER_PYTHON names a Python that has torch, transformers and sentencepiece. Arguments name the
checkpoints to compare, and leave the rest out.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measuring import DATA, milliseconds_each, report
from feldpost.experiments.scores import Tally
from feldpost.experiments.splits import paper_splits
from feldpost.features.siglip import Siglip
from feldpost.formats.sheets import read_sheet
from feldpost.formats.themes import read_themes
from feldpost.models.member import Member
from feldpost.models.probe import WordProbe
from feldpost.models.targets import target_matrix
from feldpost.models.words import theme_vectors
from feldpost.pretrained.checkpoints import PINNED
from feldpost.pretrained.network import Network
from feldpost.scans.cut import cut_scan
from feldpost.scans.scan import Scan

TEXTS = ["A postcard of Valentine's Day", "Grüße aus Köln, 1915", "coffee & tea", "soldiers in a trench."]


def against_the_peer(python: str, model: str) -> None:
    pictures = [cut_scan(path)[0].pixels for path in sorted(DATA.glob("nine-themes/scans/*/*"))[::25]]
    with tempfile.TemporaryDirectory() as scratch:
        given, results = Path(scratch, "given.npz"), Path(scratch, "results.npz")
        np.savez(given, *pictures, texts=TEXTS)
        script = Path(__file__).with_name("siglip_peer.py")
        folder = peer_weights(model)
        subprocess.run([python, "-P", script, folder, given, results], check=True, capture_output=True)
        peer = dict(np.load(results))
    for precision, least_cosine, least_gain in [("float32", 0.9999, None), ("int8", None, 2.3)]:
        network = Network(precision=precision, model=model)
        ours = {
            "image": [network.embed_image(pixels).embedding for pixels in pictures],
            "text": [network.embed_text(text) for text in TEXTS],
        }
        for tower, vectors in ours.items():
            cosines = np.sum(vectors * peer[tower], axis=1) / np.linalg.norm(peer[tower], axis=1)
            report(f"{precision} {tower}: least cosine with the peer", cosines.min(), at_least=least_cosine)
        each = milliseconds_each(network.embed_image, pictures, repeats=2)
        note = f"{each:.0f} ms against {peer['milliseconds']:.0f} ms"
        report(
            f"{precision} embedding: times as fast",
            peer["milliseconds"] / each,
            at_least=least_gain,
            note=note,
        )


def peer_weights(model: str) -> str:
    """The peer also needs the publisher's small settings files."""
    from huggingface_hub import snapshot_download

    wanted = ["*.json", "*.safetensors", "*.model"]
    return snapshot_download(
        model, revision=PINNED[model].revision if model in PINNED else None, allow_patterns=wanted
    )


def class_average(name: str, network: Network) -> float:
    """By the paper's protocol, with this member alone."""
    rows, themes = (
        read_sheet(DATA / name / "labels.csv", ["file", "theme"]),
        read_themes(DATA / name / "themes.csv"),
    )
    vectors = Siglip(network).transform([Scan(DATA / name / "scans" / row["file"]).card(1) for row in rows])
    targets = target_matrix([[row["theme"]] for row in rows], list(themes))
    member, scores = Member(WordProbe(theme_vectors(network, themes), dict(network.probe_constants))), []
    for split in paper_splits(targets.argmax(axis=1)):
        given = (
            member.fit(vectors[split.train], targets[split.train]).scores(vectors[split.test]).argmax(axis=1)
        )
        scores.append(Tally.of(given, targets[split.test]).class_average)
    return 100 * float(np.mean(scores))


def accuracy() -> None:
    for name in ("nine-themes", "newberry"):
        cost = class_average(name, Network(precision="float32")) - class_average(name, Network())
        report(f"{name}: points of class average that int8 costs", cost, at_most=1)


def main() -> None:
    if python := os.environ.get("FELDPOST_PEER_PYTHON"):
        for model in sys.argv[1:] or PINNED:
            print(model)
            against_the_peer(python, model)
    else:
        print("Set FELDPOST_PEER_PYTHON to compare with transformers.")
    if not sys.argv[1:]:
        accuracy()


if __name__ == "__main__":
    main()
