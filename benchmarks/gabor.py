"""The Gabor signature: its speed against scikit-image, and the RBF committee's accuracy on Corel-1K."""

import numpy as np
from skimage.filters import gabor
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV

from benchmarks.measuring import DATA, milliseconds_each, report
from feldpost.descriptors.gabor import ANGLES, burt_pyramid, gabor_energies
from feldpost.experiments.splits import paper_splits
from feldpost.features.gabor import Gabor
from feldpost.models.committee import RbfCommittee
from feldpost.scans.card import Card
from feldpost.scans.cut import cut_scan

FEATURE = Gabor()
CENTER_COUNTS = [10, 20, 40, 80, 200]


def ours(pyramid: list[np.ndarray]) -> np.ndarray:
    return gabor_energies(pyramid, FEATURE.frequency, FEATURE.bandwidth, power=1)


def scikit_image(pyramid: list[np.ndarray]) -> np.ndarray:
    def energy(level: np.ndarray, angle: int) -> float:
        return np.hypot(*gabor(level, FEATURE.frequency, np.radians(angle), FEATURE.bandwidth)).mean()

    return np.array([[energy(level, angle) for angle in ANGLES] for level in pyramid])


def speed() -> None:
    paths = sorted((DATA / "nine-themes" / "scans").rglob("*.jpg"))[::20]
    cards = [Card.of(cut_scan(path)[0].pixels) for path in paths]
    pyramids = [burt_pyramid(FEATURE.reduced(card.pixels)) for card in cards]
    gaps = 100 * np.abs([ours(pyramid) / scikit_image(pyramid) - 1 for pyramid in pyramids])
    report("gabor: largest gap to scikit-image, straight filters (%)", gaps[..., ::2].max(), at_most=0.01)
    note = "scikit-image cuts these off at 2.1 sigma, not 3"
    report(
        "gabor: largest gap to scikit-image, diagonal filters (%)",
        gaps[..., 1::2].max(),
        at_most=2,
        note=note,
    )
    fast, slow = milliseconds_each(ours, pyramids), milliseconds_each(scikit_image, pyramids)
    report("gabor: filter bank (ms per card)", fast)
    report("gabor: scikit-image on the same pyramid (ms per card)", slow)
    report("gabor: speed-up", slow / fast, at_least=10)
    report("gabor: whole feature from an 800-pixel card (ms)", milliseconds_each(FEATURE.describe, cards))


def accuracy() -> None:
    paths = sorted((DATA / "corel" / "scans").glob("*/*.jpg"))
    themes = np.unique([path.parent.name for path in paths], return_inverse=True)[1]
    signatures = np.array([FEATURE.describe(Card.of(cut_scan(path)[0].pixels)) for path in paths], np.float32)
    scores = []
    for split in paper_splits(themes, most=None):
        search = GridSearchCV(
            RbfCommittee(grid=(5, 4)), {"centers": CENTER_COUNTS}, scoring="balanced_accuracy"
        )
        search.fit(signatures[split.train], themes[split.train])
        scores.append(
            100 * balanced_accuracy_score(themes[split.test], search.predict(signatures[split.test]))
        )
    note = f"± {np.std(scores, ddof=1):.1f}; centres chosen inside the training half"
    report("gabor + RBF committee: corel class average (%)", np.mean(scores), at_least=67, note=note)


if __name__ == "__main__":
    speed()
    accuracy()
