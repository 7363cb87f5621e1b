"""The Gabor paper's two-class experiments: a class against counter-examples, or against one other class."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from feldpost.experiments.splits import Split
from feldpost.models.incremental import supported_centers, with_counter_examples
from feldpost.models.rbf import RbfNetwork

PHASES = ("Training", "Recognition")


@dataclass(frozen=True)
class Contest:
    """Two sides to tell apart, and for each repeat the cards that train and are scored."""

    is_first: np.ndarray
    splits: list[Split]

    @classmethod
    def against_others(cls, themes: np.ndarray, theme: int, splits: Sequence[Split], seed: int) -> "Contest":
        """The theme's cards and as many others, drawn apart for training and for scoring."""
        is_first, generator = themes == theme, np.random.default_rng([seed, theme])

        def drawn(cards: np.ndarray) -> np.ndarray:
            return cards[with_counter_examples(is_first[cards], generator)]

        return cls(is_first, [Split(split.name, drawn(split.train), drawn(split.test)) for split in splits])

    @classmethod
    def between(cls, themes: np.ndarray, pair: Sequence[int], splits: Sequence[Split]) -> "Contest":
        plays = np.isin(themes, pair)
        kept = [
            Split(split.name, split.train[plays[split.train]], split.test[plays[split.test]])
            for split in splits
        ]
        return cls(themes == pair[0], kept)

    def centers(self, wanted: int) -> int:
        return supported_centers(wanted, len(self.splits[0].train))

    def rates(self, signatures: np.ndarray, centers: int, seed: int) -> np.ndarray:
        """(phases, sides, repeats): the share of each side's cards that the network gets right."""
        rates = np.full((len(PHASES), 2, len(self.splits)), np.nan)
        for repeat, split in enumerate(self.splits):
            network = RbfNetwork(self.centers(centers), random_state=seed + repeat)
            right = (
                network.fit(signatures[split.train], self.is_first[split.train]).predict(signatures)
                == self.is_first
            )
            for phase, cards in enumerate((split.train, split.test)):
                for side, own in enumerate((cards[self.is_first[cards]], cards[~self.is_first[cards]])):
                    if len(own):
                        rates[phase, side, repeat] = right[own].mean()
        return rates


def rates_chart(rates: Mapping[str, np.ndarray], names: Sequence[str]) -> bytes:
    """A PNG with one panel per title, of its (themes, phases, sides, repeats) rates."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(3 + 3.5 * len(rates), 1.5 + 0.55 * len(names)), layout="constrained")
    panels = figure.subplots(1, len(rates), sharey=True, squeeze=False)[0]
    places = np.arange(len(names))
    bars = [(0, 0, "white", ""), (1, 0, "0.6", ""), (0, 1, "white", "////"), (1, 1, "0.6", "////")]
    for panel, (title, shares) in zip(panels, rates.items(), strict=True):
        for position, (phase, side, colour, hatch) in enumerate(bars):
            scores = 100 * shares[:, phase, side]
            panel.barh(
                places + 0.2 * (position - 1.5),
                scores.mean(axis=1),
                height=0.2,
                xerr=scores.std(axis=1, ddof=1),
                color=colour,
                hatch=hatch,
                edgecolor="0.25",
                linewidth=0.6,
                error_kw={"linewidth": 1, "ecolor": "firebrick"},
                label=f"{PHASES[phase]}, {('theme', 'others')[side]}",
            )
        panel.axvline(50, color="black", linestyle=":", linewidth=1)
        panel.set(
            title=title, xlim=(0, 100), ylim=(len(names) - 0.5, -0.5), xlabel="Cards right (%); 50 is chance"
        )
    labels = [name if len(name) <= 30 else f"{name[:29]}…" for name in names]
    panels[0].set_yticks(places, labels, parse_math=False)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    return picture.getvalue()
