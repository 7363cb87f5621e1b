"""The collection's cards for a catalogue, with the themes of people and, if wanted, of a model."""

from dataclasses import dataclass

from feldpost.collection.collection import Collection
from feldpost.collection.records import Record
from feldpost.collection.search import Index
from feldpost.errors import FeldpostError
from feldpost.labelling.suggestions import suggest
from feldpost.pipeline.project import Project
from feldpost.pipeline.reading import read_all
from feldpost.tracking.references import locate_champion


@dataclass(frozen=True)
class Handover:
    collection: Collection
    cards: list[Record]
    model: str
    """Whose suggestions they hold; empty for none."""
    failures: list[str]

    @property
    def is_whole(self) -> bool:
        """Whether every card that is known of was met."""
        collection = self.collection
        unplaced = collection.sources.sheet.unmatched or collection.catalogue().waiting
        return not (self.failures or unplaced or collection.reach().empty_folders)


def gather(project: Project, *, include_suggested: bool) -> Handover:
    """Suggestions are the champion's, or else the page's."""
    champion = locate_champion(project.store) if include_suggested else None
    sorter, model = (champion.load(), champion.name) if champion else (None, "")
    collection = project.collection(sorter.reader if sorter else project.reader(embeddings=include_suggested))
    read_all(collection)
    collection.reach().require_all()
    if include_suggested and not sorter:
        catalogue = collection.catalogue()
        suggestions = suggest(collection, Index(collection, catalogue), catalogue)
        if not (sorter := suggestions.sorter):
            raise FeldpostError("Suggestions need at least two themes. Add some in `feldpost review`.")
        model = suggestions.model
    if sorter:
        collection.group_duplicates()
    records = collection.records(sorter, model)
    failures = [f"{each.file}: {each.message}" for each in records if each.status == "failed"]
    return Handover(collection, [each for each in records if each.card], model, failures)
