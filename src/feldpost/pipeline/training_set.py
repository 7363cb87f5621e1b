"""The cards that a training run works on, as the stages hand them on."""

from collections.abc import Sequence

from pydantic import BaseModel

from feldpost.errors import FeldpostError
from feldpost.models.reader import Side
from feldpost.models.sorter import FEATURE_SAMPLE
from feldpost.pipeline.project import Project
from feldpost.scans.card import Card
from feldpost.scans.scan import Cutting
from feldpost.storage.documents import Document
from feldpost.storage.fingerprints import fingerprint


class Origin(BaseModel):
    """Which card of which content, cut how: enough to cut it again."""

    digest: str
    long_side: int
    crop: bool
    number: int


class Example(BaseModel):
    file: str
    identity: str
    """`<digest>:<number>`, by which scorecards know it."""
    origin: Origin
    corners: tuple[int, ...]
    themes: tuple[str, ...] = ()
    unasked: tuple[str, ...] | None = None
    """With several themes a card, those that have neither a yes nor a no; None if no theme has."""
    batch: str = ""
    turn: int | None = None
    """A person's, until the orient stage has filled in the rest."""
    side: Side | None = None
    sample_rank: int | None = None
    """Its scan's place in the sample, if it has one."""
    fits_no_theme: bool = False
    """As a person found, so it must not teach any theme."""
    is_copy: bool = False
    """Whether a labelled example shows the same card."""

    @property
    def is_labelled(self) -> bool:
        return bool(self.themes) or self.unasked is not None


class TrainingSet(Document):
    themes: dict[str, str]
    entries: list[Example]
    problems: list[str]
    several: bool = False

    @property
    def labelled(self) -> list[Example]:
        return [entry for entry in self.entries if entry.is_labelled]

    @property
    def sample(self) -> list[Example]:
        """The cards that features learn from: the start of the sample."""
        first = (
            each
            for each in self.entries
            if each.sample_rank is not None and each.sample_rank < FEATURE_SAMPLE
        )
        return sorted(first, key=lambda entry: entry.identity)

    @property
    def unlabelled(self) -> list[Example]:
        """The sample's cards that no split can test."""
        return [
            entry for entry in self.entries if not (entry.is_labelled or entry.is_copy or entry.fits_no_theme)
        ]

    @property
    def data_hash(self) -> str:
        cards = [(entry.identity, entry.themes, entry.batch, entry.turn) for entry in self.labelled]
        unasked = sorted((entry.identity, entry.unasked) for entry in self.labelled if entry.unasked)
        return fingerprint(sorted(cards), self.themes, *unasked)


def cards_of(project: Project, examples: Sequence[Example]) -> list[Card]:
    """Turned as far as is known."""
    paths, cards = {file.name: file.path for file in project.files}, []
    for example in examples:
        if example.file not in paths:
            raise FeldpostError(
                f"{example.file} is no longer in {project.scans}. Run `feldpost train` again."
            )
        origin = example.origin
        card = Cutting(origin.long_side, origin.crop).card(paths[example.file], origin.digest, origin.number)
        cards.append(card.turned(example.turn or 0))
    return cards
