"""The collection's cards for a catalogue, with the themes of people and, if wanted, of a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

from feldpost.catalogue.pairs import pair_sides
from feldpost.catalogue.people import People
from feldpost.catalogue.records import Record, build_records
from feldpost.errors import FeldpostError
from feldpost.models.reader import Reader
from feldpost.models.verdict import Verdict
from feldpost.orientation.base import Orienter
from feldpost.pipeline.project import Project
from feldpost.review.collection import Collection, strays
from feldpost.review.suggestions import Suggestions, suggest
from feldpost.review.survey import READING, Survey
from feldpost.scans.find import ScanFile
from feldpost.tracking.references import Located, locate_champion
from feldpost.workers import map_cards


@dataclass(frozen=True)
class Handover:
    records: list[Record]
    model: str
    """Whose suggestions they hold; empty for none."""
    problems: list[str]
    """Labels and decisions that are not in the records."""
    failures: list[str]


def gather(project: Project, *, include_suggested: bool) -> Handover:
    settings, model = project.settings, ""
    champion = locate_champion(project.store) if include_suggested else None
    if champion:
        people, model = project.people(), champion.name
        verdicts = sorted_by(champion, project.files, people)
    elif include_suggested or "siglip" in settings.features or settings.orientation == "network":
        survey = Survey(project)
        survey.update()
        people, verdicts = survey.people, _surveyed(survey)
        if include_suggested:
            suggestions = suggest(Collection(survey.seen(), people), people, project.network)
            verdicts, model = with_suggestions(verdicts, suggestions), suggestions.model
    else:
        people = project.people()
        verdicts = _without_the_network(project, people)
    verdicts = [replace(verdict, other_side="") for verdict in verdicts]
    pair_sides(verdicts, settings.pairs)
    cards_on_scans = {verdict.file: verdict.card for verdict in verdicts if verdict.card}
    identities = {verdict.identity for verdict in verdicts}
    return Handover(
        build_records(verdicts, people, model=model, include_suggested=include_suggested),
        model,
        [
            *people.sheet.problems,
            *people.sheet.unplaced(cards_on_scans),
            *strays(people.decisions, identities),
        ],
        [f"{verdict.file}: {verdict.message}" for verdict in verdicts if verdict.status == "failed"],
    )


def sorted_by(champion: Located, files: Sequence[ScanFile], people: People) -> list[Verdict]:
    """Only the best theme, which is what an audit measures."""
    verdicts = []
    for reading in champion.load().read([(file.name, file.path) for file in files], people):
        verdict = reading.verdict
        if verdict.source == "model":
            verdict.other_themes = ()
        verdicts.append(verdict)
    people.rename_themes(verdicts)
    return verdicts


def with_suggestions(verdicts: Sequence[Verdict], suggestions: Suggestions) -> list[Verdict]:
    """Copies of the verdicts, each front with a person's themes or else the likeliest one."""
    if not suggestions.model:
        raise FeldpostError("Suggestions need at least two themes. Add some in `feldpost review`.")
    themed = [replace(verdict) for verdict in verdicts]
    for verdict in (verdict for verdict in themed if verdict.side == "front"):
        row = suggestions.collection.rows[verdict.identity]
        ruling = suggestions.rulings[row]
        if ruling.themes:
            verdict.theme, verdict.other_themes = ruling.themes[0], ruling.themes[1:]
            verdict.source = ruling.source
        elif ruling.themes is None and (ranked := suggestions.ranked(row)):
            (verdict.theme, verdict.confidence), verdict.source = ranked[0], "model"
    return themed


def _surveyed(survey: Survey) -> list[Verdict]:
    failed = [
        Verdict(name, "failed", message=seen.failure) for name, seen in survey.seen().items() if seen.failure
    ]
    return [item.verdict for item in survey.items()] + failed


def _without_the_network(project: Project, people: People) -> list[Verdict]:
    """Cards are turned as the champion turns them, or else only as people said."""
    champion = locate_champion(project.store)
    orienter = champion.load().orienter_ if champion else Orienter()
    reader = Reader(project.settings.cards.long_side, project.settings.cards.crop, orienter, {}, people)
    readings = map_cards(reader, [(file.name, file.path) for file in project.files], READING)
    return [reading.verdict for reading in chain.from_iterable(readings)]
