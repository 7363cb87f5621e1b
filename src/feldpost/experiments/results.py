"""What a search and a training run found, in the form that is stored, logged and summarised."""

from typing import Any

from pydantic import Field

from feldpost.experiments.scores import measure_for
from feldpost.experiments.workbench import Recipe
from feldpost.storage.documents import Document


class Run(Document):
    """One combination or one trial."""

    parameters: dict[str, str | int]
    metrics: dict[str, float]


class SearchResults(Document):
    key: str = ""
    """The same for searches that differ only in their budget."""
    recipes: dict[str, list[Recipe]]
    """For each split by name, the member that its own search found for each feature."""
    trials: list[Run]
    """Of the search on all cards."""


class Scorecard(Document):
    """What is needed to compare two models fairly, long after they were trained."""

    themes: list[str]
    cards: dict[str, tuple[list[str], float]]
    """For each card that was tested: its label, and how many of those themes fits that never saw it gave."""
    given: dict[str, float] = Field(default_factory=dict)
    """With several themes a card: how many those fits gave it in all. Otherwise that is one."""
    places: dict[str, str] = Field(default_factory=dict)
    """The file and number of every labelled card, by which one is known when its scan was saved anew."""


class Results(Document):
    metrics: dict[str, Any]
    chosen: dict[str, str | int]
    combinations: list[Run]
    themes: list[dict[str, Any]]
    scorecard: Scorecard
    settings: dict[str, Any]
    data_hash: str
    several: bool = False

    @property
    def measure(self) -> str:
        return measure_for(self.several)
