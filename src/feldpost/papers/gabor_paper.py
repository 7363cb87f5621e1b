"""The experiments of Denquive and Tarroux, Multi-resolution codes for scene categorization, on any cards."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from sklearn.base import clone

from feldpost.descriptors.gabor import ANGLES, LEVELS
from feldpost.errors import UsageError
from feldpost.experiments.splits import Split, paper_splits
from feldpost.experiments.table import Table, percent
from feldpost.models.calibrated import CalibratedClassifier
from feldpost.models.committee import RbfCommittee
from feldpost.models.incremental import IncrementalRbf, supported_centers
from feldpost.models.rbf import REJECTED, RbfNetwork
from feldpost.papers.gabor_pairs import PHASES, Contest, rates_chart

Classifier = TypeVar("Classifier", bound=CalibratedClassifier)

REPEATS = 3
FEW, MORE, MANY = 20, 40, 200
"""The paper's centre counts."""

_GRID = np.arange(LEVELS * len(ANGLES)).reshape(LEVELS, len(ANGLES))
_ABLATIONS = {
    "one frequency, all orientations": {f"f{level + 1}": _GRID[level] for level in range(LEVELS)},
    "one orientation, all frequencies": {
        f"O{index + 1} ({edges})": _GRID[:, index]
        for index, edges in enumerate(
            ("vertical edges", "rising diagonals", "horizontal edges", "falling diagonals")
        )
    },
}


def gabor_tables(
    signatures: np.ndarray,
    themes: np.ndarray,
    names: Sequence[str],
    *,
    seed: int = 0,
    single: str | None = None,
    pair: tuple[str, str] | None = None,
) -> list[Table]:
    """Table 1, figure 1, tables 2 to 5 and the future work. Half of each theme trains, three times over.

    `single` plays the paper's "Planes" (tables 2 and 3) and `pair` its "Nature" and "Building" (4 and 5).
    Left out, they are the largest theme and the next two, ties going by the order of `names`: never by score.
    """
    if signatures.shape != (len(themes), _GRID.size):
        raise UsageError(
            f"Give one Gabor signature of {_GRID.size} numbers per card, not shape {signatures.shape}."
        )
    study = _Study.of(signatures, themes, names, seed)
    by_size = np.argsort(-np.bincount(study.themes), kind="stable").tolist()
    first = by_size[0] if single is None else study.index(single)
    rivals = by_size[:3][-2:] if pair is None else [study.index(name) for name in pair]
    if rivals[0] == rivals[1]:
        raise UsageError(f"Name two different themes to set against each other, not {pair}.")
    against_others = Contest.against_others(study.themes, first, study.splits, seed)
    between = Contest.between(study.themes, rivals, study.splits)
    return [
        _global_table(study),
        _per_theme_table(study),
        *_ablation_tables(study, against_others, [study.names[first], "others"], first_number=2),
        *_ablation_tables(study, between, [study.names[rival] for rival in rivals], first_number=4),
        _future_work_table(study),
    ]


@dataclass(frozen=True)
class _Study:
    """The cards of the themes that have one to learn from and one to score."""

    signatures: np.ndarray
    themes: np.ndarray
    names: list[str]
    left_out: list[str]
    splits: list[Split]
    seed: int

    @classmethod
    def of(cls, signatures: np.ndarray, themes: np.ndarray, names: Sequence[str], seed: int) -> "_Study":
        themes = np.asarray(themes, int)
        enough = np.bincount(themes, minlength=len(names)) > 1
        if enough.sum() < 2:
            raise UsageError(
                "The Gabor paper's experiments need two themes of two cards or more. Label more cards."
            )
        cards = enough[themes]
        kept, renumbered = np.unique(themes[cards], return_inverse=True)
        splits = paper_splits(renumbered, repeats=REPEATS, most=None, seed=seed)
        left_out = [names[theme] for theme in np.flatnonzero(~enough).tolist()]
        return cls(signatures[cards], renumbered, [names[theme] for theme in kept], left_out, splits, seed)

    def index(self, name: str) -> int:
        if name not in self.names:
            raise UsageError(
                f"No theme {name!r} has two cards or more. Choose from: {', '.join(self.names)}."
            )
        return self.names.index(name)

    def centers(self, wanted: int) -> int:
        return supported_centers(wanted, len(self.splits[0].train))

    def fitted(self, classifier: Classifier) -> list[Classifier]:
        """One copy per repeat, fitted to its training cards."""
        return [
            clone(classifier)
            .set_params(random_state=self.seed + repeat)
            .fit(self.signatures[split.train], self.themes[split.train])
            for repeat, split in enumerate(self.splits)
        ]

    def confusions(self, answers: Sequence[np.ndarray], *, training: bool = False) -> np.ndarray:
        """(repeats, themes, themes + 1) shares of each theme's cards, from each repeat's answers."""
        counts = np.zeros((len(self.splits), len(self.names), len(self.names) + 1))
        for count, answer, split in zip(counts, answers, self.splits, strict=True):
            cards = split.train if training else split.test
            columns = np.where(answer[cards] == REJECTED, len(self.names), answer[cards])
            np.add.at(count, (self.themes[cards], columns), 1)
        return counts / counts.sum(axis=2, keepdims=True)

    def best_output(self, classifiers: Sequence[CalibratedClassifier]) -> str:
        return _class_average(self.confusions([each.predict(self.signatures) for each in classifiers]))


def _class_average(confusions: np.ndarray) -> str:
    return percent(confusions.diagonal(axis1=1, axis2=2).mean(axis=1))


def _scaled_down(wanted: int, used: int) -> str:
    return (
        f" Too few training cards for the paper's {wanted} centres: {used} were used."
        if used < wanted
        else ""
    )


def _global_table(study: _Study) -> Table:
    many, many_note = _global_result(study, MANY)
    _, few_note = _global_result(study, FEW)
    rows = [
        [f"{number} {name}", *(f"{100 * share:.1f}" if share else "-" for share in shares)]
        for number, (name, shares) in enumerate(zip(study.names, many.mean(axis=0), strict=True), 1)
    ]
    note = (
        f"Percent of each theme's scored cards, over {REPEATS} repeats in which half of each theme trains. "
        f"A card is rejected unless exactly one output passes 0.5. {many_note} {few_note}"
    )
    if study.left_out:
        note += f" Left out of all tables, having under two cards: {', '.join(study.left_out)}."
    columns = ["%", *(str(number) for number in range(1, len(rows) + 1)), "Reject"]
    return Table(
        "table-1", f"Table 1: one network for all themes, {study.centers(MANY)} centres", columns, rows, note
    )


def _global_result(study: _Study, wanted: int) -> tuple[np.ndarray, str]:
    networks = study.fitted(RbfNetwork(study.centers(wanted)))
    answers = [network.predict_or_reject(study.signatures) for network in networks]
    scored = study.confusions(answers)
    return scored, (
        f"Class averages with {study.centers(wanted)} centres: {_class_average(scored)} right, "
        f"{percent(scored[:, :, -1].mean(axis=1))} rejected, "
        f"{_class_average(study.confusions(answers, training=True))} right in training, "
        f"{study.best_output(networks)} right by best output.{_scaled_down(wanted, study.centers(wanted))}"
    )


def _per_theme_table(study: _Study) -> Table:
    contests = [
        Contest.against_others(study.themes, theme, study.splits, study.seed)
        for theme in range(len(study.names))
    ]
    rates = {
        wanted: np.array([contest.rates(study.signatures, wanted, study.seed) for contest in contests])
        for wanted in (FEW, MORE)
    }
    rows = [
        [name, str(contest.centers(wanted)), *map(percent, rates[wanted][theme].reshape(-1, REPEATS))]
        for theme, (name, contest) in enumerate(zip(study.names, contests, strict=True))
        for wanted in rates
        if wanted == FEW or contest.centers(wanted) > FEW
    ]
    columns = ["Theme", "Centres", *(f"{phase}, {side}" for phase in PHASES for side in ("theme", "others"))]
    note = f"Each theme against as many random counter-examples; mean and deviation of {REPEATS} repeats."
    fewest = min(contest.centers(MORE) for contest in contests)
    if fewest < MORE:
        note += (
            f" Small themes get fewer than the paper's {FEW} and {MORE} centres: one per two training cards."
        )
    titles = {wanted: f"{'Up to ' if fewest < wanted else ''}{wanted} centres" for wanted in rates}
    chart = rates_chart({titles[wanted]: shares for wanted, shares in rates.items()}, study.names)
    return Table("figure-1", "Figure 1: one network per theme", columns, rows, note, chart)


def _ablation_tables(study: _Study, contest: Contest, sides: list[str], first_number: int) -> list[Table]:
    tables = []
    for number, (what, subsets) in enumerate(_ABLATIONS.items(), first_number):
        columns = subsets | {"All 20": _GRID.ravel()}
        rates = [contest.rates(study.signatures[:, subset], FEW, study.seed) for subset in columns.values()]
        rows = [
            [PHASES[phase], sides[side], *(percent(each[phase, side]) for each in rates)]
            for phase, side in np.ndindex(len(PHASES), len(sides))
        ]
        title = f"Table {number}: {what}; {sides[0]} against {sides[1]}, {contest.centers(FEW)} centres"
        note = "f1 is the highest frequency. " if "f1" in subsets else ""
        note += f"Mean and deviation of {REPEATS} repeats.{_scaled_down(FEW, contest.centers(FEW))}"
        tables.append(Table(f"table-{number}", title, ["Cards", "Theme", *columns], rows, note))
    return tables


def _future_work_table(study: _Study) -> Table:
    grid = (LEVELS, len(ANGLES))
    steps = {
        "One global network": RbfNetwork(),
        "Committee of the paper's per-theme networks": IncrementalRbf(),
        "+ all counter-examples, ridge output layer": RbfCommittee(placement="random", shrinkage=1),
        "+ k-means centres": RbfCommittee(shrinkage=1),
        "+ distance by the covariance within themes": RbfCommittee(),
        "+ frequencies and orientations chosen per theme": RbfCommittee(grid=grid),
    }
    counts = sorted({study.centers(wanted) for wanted in (FEW, MORE, MANY)})
    rows = [
        [step, *(study.best_output(study.fitted(classifier.set_params(centers=count))) for count in counts)]
        for step, classifier in steps.items()
    ]
    note = (
        f"Class average by best output, with no rejection; mean and deviation of {REPEATS} repeats. "
        "Centres are per network; the paper's per-theme networks get at most one per two training cards."
        + _scaled_down(MANY, counts[-1])
    )
    columns = ["Classifier", *(f"{count} centres" for count in counts)]
    return Table("future-work", "The paper's future work", columns, rows, note)
