"""Match the labels to the scans, and cut out the cards that training needs."""

from collections.abc import Sequence
from functools import partial

from feldpost.catalogue.people import People
from feldpost.errors import FeldpostError, NotAPictureError, UnreadableScanError
from feldpost.models.reader import cards_on
from feldpost.pipeline.deck import Deck, Entry
from feldpost.pipeline.project import Project
from feldpost.pipeline.settings import Cards
from feldpost.scans.find import ScanFile, pictures_among
from feldpost.scans.scan import Scan, digest_if_readable, digest_of, duplicate_signature
from feldpost.storage.atomic import write_atomically
from feldpost.storage.fingerprints import fingerprint
from feldpost.workers import map_cards, map_in_order

_MOST_TURNS = 1000
"""Cards with a turn and no theme teach only the orientation SVM, which takes no more."""


def run(project: Project) -> None:
    people = project.people()
    pictures = pictures_among(project.files)
    sample = _sample(project, pictures)
    wanted = set(sample) | {label.file for label in people.sheet.labels if label.themes}
    turned = [label.file for label in people.sheet.labels if label.turn is not None]
    wanted |= set(sorted(turned, key=fingerprint)[:_MOST_TURNS])
    wanted |= _decided_files(people, pictures)
    files = [file for file in pictures if file.name in wanted]
    deck = Deck(themes=people.themes(), entries=[], problems=people.sheet.problems)
    counts: dict[str, int] = {}
    cut = partial(_entries, project.settings.cards, people)
    for file, (entries, problem) in zip(files, map_cards(cut, files, "Cutting cards"), strict=True):
        deck.problems += [f"{file.name} is left out: {problem}"] if problem else []
        counts |= {file.name: len(entries)} if entries else {}
        for entry in entries:
            entry.sample_rank = sample.get(file.name)
            if entry.themes or entry.turn is not None or file.name in sample:
                deck.entries.append(entry)
    deck.problems += people.sheet.unplaced(counts)
    if not deck.entries:
        raise FeldpostError(f"No scan could be read. {deck.problems[-1]}")
    if len(deck.themes) < 2:
        raise FeldpostError(
            f"There is nothing to learn yet: training needs two themes, and has {len(deck.themes)}. "
            f"Label some cards with `feldpost review`, or fill in {project.settings.data.labels}."
        )
    deck.write(project.work / "cards.json")


def _entries(cutting: Cards, people: People, file: ScanFile) -> tuple[list[Entry], str]:
    try:
        cards = cards_on(Scan(file.path, cutting.long_side, cutting.crop), people)
    except (UnreadableScanError, NotAPictureError) as error:
        return [], str(error)
    entries = []
    for found in cards:
        duplicate_signature(found.card)  # While the scan is decoded anyway.
        label = people.label(file.path, found.number, len(cards))
        entries.append(
            Entry(
                file=file.name,
                identity=found.identity,
                origin=found.origin,
                corners=found.place.corners,
                themes=found.ruling.themes or (),
                batch=label.batch if label else "",
                turn=found.ruling.turn,
                side=found.ruling.side,
            )
        )
    return entries, ""


def _sample(project: Project, pictures: Sequence[ScanFile]) -> dict[str, int]:
    """The scans that are learned from without labels, each with its place.

    A new sample means a new codebook and so new vectors for every card. The earlier one is therefore kept
    for as long as it is over half as large as it could be.
    """
    names = {file.name for file in pictures}
    size = min(project.settings.data.sample, len(names))
    earlier = project.sample.read_text(encoding="utf-8").splitlines() if project.sample.exists() else []
    sample = [name for name in earlier if name in names]
    if not size / 2 < len(sample) <= size:
        sample = sorted(names, key=fingerprint)[:size]
    write_atomically(project.sample, "".join(f"{name}\n" for name in sample))
    return {name: rank for rank, name in enumerate(sample)}


def _decided_files(people: People, pictures: Sequence[ScanFile]) -> set[str]:
    """The scans with a theme from review. The whole collection is searched only for renamed ones."""
    decided = [card for card in people.decisions.cards.values() if card.themes]
    digests = {digest_of(card.identity) for card in decided}
    names = {card.file for card in decided}
    found: dict[str, str] = {}
    for files in ([file for file in pictures if file.name in names], pictures):
        if not digests <= set(found.values()):
            read = map_in_order(digest_if_readable, [file.path for file in files], "Finding scans")
            found |= zip((file.name for file in files), read, strict=True)
    return {name for name, digest in found.items() if digest in digests}
