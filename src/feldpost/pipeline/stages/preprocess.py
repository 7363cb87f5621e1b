"""Match the labels and decisions to the scans, and cut out the cards that training needs."""

from collections.abc import Sequence

from feldpost.collection.asked import Asked
from feldpost.collection.collection import Collection
from feldpost.collection.decisions import Decisions
from feldpost.collection.following import last_names
from feldpost.errors import FeldpostError
from feldpost.models.reader import Reader
from feldpost.orientation.base import Orienter
from feldpost.pipeline.project import Project
from feldpost.pipeline.training_set import Example, Origin, TrainingSet
from feldpost.scans.find import ScanFile, pictures_among
from feldpost.storage.atomic import write_atomically
from feldpost.storage.fingerprints import fingerprint

_MOST_TURNS = 1000
"""Cards with a turn and no theme teach only the orientation SVM, which takes no more."""


def run(project: Project) -> None:
    collection, sample, wanted = cut_for_training(project, project.tracked_decisions())
    write_atomically(project.sample, "".join(f"{name}\n" for name in sample))
    catalogue = collection.catalogue()
    holdings, examples = catalogue.holdings, []
    problems = [message for message, _ in collection.decisions.problems]
    problems += [*catalogue.remarks(), *holdings.sources.sheet.problems, *holdings.label_problems]
    several, asked = catalogue.takes_several, Asked(catalogue)
    for name, scan in holdings.scans.items():
        problems += [f"{name} is left out: {scan.message}"] if scan.message and name in wanted else []
        for card in scan.cards:
            said, place, cutting = catalogue.annotation(card), card.place, project.cutting
            answers = asked.of(card) if several else {}
            unasked = tuple(each for each in catalogue.themes if each not in answers) if answers else None
            if said.themes or answers or name in sample or (said.turn is not None and name in wanted):
                number, crop = (place.page, False) if card.whole else (card.number, cutting.crop)
                examples.append(
                    Example(
                        file=name,
                        identity=f"{card.digest}:{card.number}",
                        origin=Origin(
                            digest=card.digest, long_side=cutting.long_side, crop=crop, number=number
                        ),
                        corners=place.page_corners if card.whole else place.corners,
                        themes=said.themes or (),
                        unasked=unasked,
                        fits_no_theme=said.themes == (),
                        batch=said.fields.get("batch", ""),
                        turn=said.turn,
                        side=said.framing.side,
                        sample_rank=sample.get(name),
                    )
                )
    if not examples:
        raise FeldpostError(f"No scan could be read. {problems[-1]}")
    if len(catalogue.themes) < 2:
        raise FeldpostError(
            f"There is nothing to learn yet: training needs two themes, and has {len(catalogue.themes)}. "
            f"Label some cards with `feldpost review`, or fill in {project.settings.data.labels}."
        )
    TrainingSet(themes=catalogue.themes, entries=examples, problems=problems, several=several).write(
        project.work / "cards.json"
    )


def cut_for_training(project: Project, decisions: Decisions) -> tuple[Collection, dict[str, int], set[str]]:
    """The collection, the sample and the files that were asked for. All are read only to find a lost card."""
    decisions.require_whole()
    collection = project.collection(Reader(project.cutting, Orienter()), decisions=decisions)
    labels, history = collection.sources.sheet.labels, decisions.history
    sample = _sample(project, pictures_among(project.files))
    turned = sorted((label.file for label in labels if label.turn is not None), key=fingerprint)
    wanted = {*sample, *turned[:_MOST_TURNS], *(label.file for label in labels if label.themes)}
    collection.ingest(
        wanted | {name for card in history.entries for name in last_names(card, history)}, "Cutting cards"
    )
    if collection.catalogue().has_lost_cards or collection.reach().problem:
        collection.ingest(description="Looking for missing cards")
    collection.reach().require_all(to_learn=True)
    return collection, sample, wanted


def _sample(project: Project, pictures: Sequence[ScanFile]) -> dict[str, int]:
    """The scans that are learned from without labels, each with its place.

    A new sample means a new codebook and so new vectors for every card. The earlier one is therefore kept
    for as long as it is over half as large as it could be.
    """
    names = {file.name for file in pictures}
    size = min(project.settings.data.sample, len(names))
    sample = [name for name in project.sampled() if name in names]
    if not size / 2 < len(sample) <= size:
        sample = sorted(names, key=fingerprint)[:size]
    return {name: rank for rank, name in enumerate(sample)}
