"""Each picture feature beside its peer: the same cards, one thread, and outputs that must agree."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from benchmarks import feature_peers as peers
from benchmarks.measuring import DATA, milliseconds_each, report
from feldpost.descriptors.haar_cascade import face_windows, load_cascade
from feldpost.features.base import Feature
from feldpost.features.color import Color
from feldpost.features.faces import Faces
from feldpost.features.gist import Gist
from feldpost.features.lbp import Lbp
from feldpost.features.sift import Sift
from feldpost.orientation.svm import tiny_image
from feldpost.scans.card import Card, Pixels

Work = Callable[[Pixels], np.ndarray]


def pictures(first: int, size: tuple[int, int] = (800, 525)) -> list[Pixels]:
    paths = sorted((DATA / "nine-themes" / "scans").glob("*/*.jpg"))[first::40]
    return [
        cv2.resize(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB), size, interpolation=cv2.INTER_AREA)
        for path in paths
    ]


def grey(pixels: Pixels) -> np.ndarray:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def uncached(feature: Feature) -> Work:
    return lambda pixels: feature.describe(Card("", pixels.view))


def race(name: str, ours: Work, peer: Work, cards: list[Pixels], target: float | None = None) -> None:
    difference = max(np.abs(ours(card) - (expected := peer(card))).sum() / expected.sum() for card in cards)
    our_time, peer_time = milliseconds_each(ours, cards), milliseconds_each(peer, cards, repeats=2)
    report(
        f"{name}: times as fast",
        peer_time / our_time,
        at_least=target,
        note=f"{our_time:.3g} ms against {peer_time:.3g} ms",
    )
    report(f"{name}: relative difference, worst card", difference, at_most=0.002)


def race_sift(cards: list[Pixels]) -> None:
    if not peers.VLFEAT:
        print(f"SIFT skipped: {peers.VLFEAT_MISSING}")
        return
    sift = Sift().fit([Card.of(pixels) for pixels in pictures(first=20)])
    peer = partial(peers.vlfeat_word_histogram, kmeans=peers.spatial_kmeans(sift.words_))
    race("SIFT words", uncached(sift), lambda pixels: peer(grey(pixels) / np.float32(255)), cards, target=4)


def race_cascade(cards: list[Pixels]) -> None:
    faces = Faces()

    def corner_counts(windows: np.ndarray) -> np.ndarray:
        """Windows by the column and the row of their corner; the 1 lets a card without any compare too."""
        return np.concatenate([[1], *(np.bincount(windows[:, axis], minlength=800) for axis in (0, 1))])

    race(
        "Haar windows",
        lambda pixels: corner_counts(face_windows(grey(pixels), load_cascade(faces.cascade), faces.scale)),
        lambda pixels: corner_counts(peers.opencv_windows(grey(pixels), faces.cascade, faces.scale)),
        cards,
    )


def squashed_numpy_gist(pixels: Pixels) -> np.ndarray:
    return peers.numpy_gist(cv2.resize(pixels, (128, 128), interpolation=cv2.INTER_AREA))


def main() -> None:
    cards = pictures(first=0)
    race_sift(cards)
    race("LBP", uncached(Lbp()), lambda pixels: peers.skimage_lbp(grey(pixels)), cards, target=10)
    race("GIST at 128 px", uncached(Gist()), peers.numpy_gist, pictures(0, (128, 128)), target=4)
    race("GIST with the squashing", uncached(Gist()), squashed_numpy_gist, cards)
    race_cascade(cards)
    faces = Faces().fit([Card.of(pixels) for pixels in cards])
    for name, work in {
        "Faces": uncached(faces),
        "Colour": uncached(Color()),
        "Tiny image": tiny_image,
    }.items():
        report(f"{name}: ms per card", milliseconds_each(work, cards))


if __name__ == "__main__":
    main()
