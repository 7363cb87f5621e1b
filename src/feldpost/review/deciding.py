"""From what a tab asks for to the changes that are recorded."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, Field

from feldpost.catalogue.decisions import Change
from feldpost.catalogue.people import People
from feldpost.catalogue.sheets import tidy
from feldpost.catalogue.themes import theme_key
from feldpost.errors import FeldpostError
from feldpost.review.collection import Collection


class Wish(BaseModel):
    """A `Change` as the page sends it."""

    id: str
    seen: list[str] | None = None
    """The themes that the tab showed as decided."""
    themes: list[str] | None = Field(default=None, max_length=100)
    add_theme: str | None = None
    turn: Literal[0, 90, 180, 270] | None = None
    side: Literal["front", "back"] | None = None
    crop_rejected: bool | None = None
    suggested: str = ""
    confidence: float | None = Field(default=None, ge=0, le=1)
    model: str = ""
    confirmed: bool = False


def changes_for(wishes: Sequence[Wish], collection: Collection, people: People) -> tuple[list[Change], int]:
    """The changes, and how many wishes were dropped because they would replace themes unseen."""
    spellings = {theme_key(theme): theme for theme in people.themes()}

    def spelled(theme: str) -> str:
        name = people.decisions.current_name(tidy(theme))
        return spellings.get(theme_key(name), name)

    changes = []
    for wish in wishes:
        if not (item := collection.get(wish.id)):
            raise FeldpostError("That card's scan was moved or changed. Nothing was saved; reload the page.")
        ruling = item.ruling(people)
        themes = None if wish.themes is None else tuple(map(spelled, wish.themes))
        seen = None if wish.seen is None else tuple(map(spelled, wish.seen))
        if (
            themes is not None
            and ruling.themes is not None
            and tuple(map(spelled, ruling.themes)) not in (seen, themes)
        ):
            continue
        fields = wish.model_dump(exclude={"id", "seen"})
        fields |= {"themes": themes, "add_theme": wish.add_theme and spelled(wish.add_theme)}
        if ruling.side == "back" and (themes or wish.add_theme):
            fields["side"] = "front"
        changes.append(Change(item.identity, item.verdict.file, **fields))
    return changes, len(wishes) - len(changes)
