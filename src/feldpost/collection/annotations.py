"""What a person said of a card, in a sheet or in review, and how later words add to earlier ones."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field, with_config

from feldpost.collection.themes import theme_key, valid_theme
from feldpost.models.reader import Framing, Side

Theme = Annotated[str, AfterValidator(valid_theme)]


@with_config(ConfigDict(extra="forbid", revalidate_instances="always"))
@dataclass(frozen=True)
class Annotation:
    """Whatever is None or missing was not asked, and stays as it was."""

    card: str = ""
    file: str = ""
    themes: tuple[Theme, ...] | None = None
    """All of the card's themes; empty for "none of them"."""
    partial: bool = False
    """It may have further themes, for which nobody was asked."""
    answers: Mapping[Theme, bool] = field(default_factory=dict)
    """Yes or no to single themes."""
    turn: Literal[0, 90, 180, 270] | None = None
    side: Side | None = None
    crop_rejected: bool | None = None
    fields: Mapping[str, str] = field(default_factory=dict)
    """Text by its name, such as a sheet's `id` and `batch`."""
    suggested: str = ""
    """The theme that a model offered, with its `confidence` and the version of that `model`."""
    confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    model: str = ""
    confirmed: bool = False
    """The themes were given at a second look, so the model is not to dispute them again."""
    seen: tuple[str, ...] | None = ()
    """The actions on this card that its author knew of; None for all earlier ones."""
    discarded: bool = False
    """All that was said under this card's id before is given up."""
    source: Literal["review", "sheet", "folder"] = "review"
    """`folder` is also a sheet's row for a whole file of several cards: neither speaks of the backs."""
    author: str = ""
    date: str = ""

    @property
    def framing(self) -> Framing:
        # In review a person saw the very picture, while a sheet often gives both sides a theme.
        side = self.side or ("front" if self.themes and self.source == "review" else None)
        return Framing(self.turn, side, bool(self.crop_rejected))

    @property
    def topics(self) -> set[str]:
        """What it speaks of."""
        topics = {
            name for name in ("themes", "turn", "side", "crop_rejected") if getattr(self, name) is not None
        }
        return topics | ({"themes"} if self.answers else set())

    def in_words(self) -> str:
        parts = [
            *(self.themes or ["no theme"] * (self.themes == ())),
            *(f"{'also' if yes else 'not'} {theme}" for theme, yes in self.answers.items()),
            self.turn is not None and f"turn {self.turn}°",
            self.side and {"front": "picture side", "back": "address side"}[self.side],
            self.crop_rejected is not None and ("whole scan" if self.crop_rejected else "cropped"),
        ]
        return "; ".join(part for part in parts if part)


NOTHING = Annotation()


def combined(annotations: Iterable[Annotation], current_name: Callable[[str], str]) -> Annotation:
    """One annotation that says it all. Field by field, the last word stands.

    `source`, `author` and `date` are those of the last word on themes. `answers` keeps each no.
    """
    said: dict[str, Any] = {}
    for each in annotations:
        for name in ("turn", "side", "crop_rejected"):
            if (value := getattr(each, name)) is not None:
                said[name] = value
        said |= {"file": each.file, "fields": {**said.get("fields", {}), **each.fields}}
        about_themes = each.themes is not None or each.answers
        if about_themes or "themes" not in said:
            said |= {"source": each.source, "author": each.author, "date": each.date}
        if about_themes:
            said |= _with_themes(said, each, current_name)
        if (each.themes or any(each.answers.values())) and said.get("side") == "back" and not each.side:
            said["side"] = "front"
    return Annotation(**said)


def _with_themes(
    said: dict[str, Any], later: Annotation, current_name: Callable[[str], str]
) -> dict[str, Any]:
    kept = said.get("themes") if later.themes is None else later.themes
    answers = {current_name(theme): yes for theme, yes in later.answers.items()}
    names: dict[str, str] = {}
    for name in (*map(current_name, kept or ()), *answers):
        names.setdefault(theme_key(name), name)
    refused = {theme_key(theme) for theme, yes in answers.items() if not yes}
    themes = tuple(name for key, name in names.items() if key not in refused)
    earlier = said.get("answers", {}) if later.themes is None else {}
    changes: dict[str, Any] = {
        "themes": themes if themes or kept is not None else None,
        "answers": {theme: False for theme, yes in (earlier | answers).items() if not yes},
        "partial": (kept is None or said.get("partial", False)) if later.themes is None else later.partial,
        "confirmed": later.confirmed,
    }
    if later.suggested and theme_key(current_name(later.suggested)) in names.keys() - refused:
        return changes | {"confidence": later.confidence, "model": later.model}
    is_replaced = later.themes is not None and themes != said.get("themes")
    return changes | ({"confidence": None, "model": ""} if is_replaced else {})
