"""The lines of the decision log."""

import json
import re
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, Field, TypeAdapter, ValidationError, model_validator

from feldpost.collection.anchors import Anchor
from feldpost.collection.annotations import Annotation, Theme
from feldpost.collection.themes import tidy
from feldpost.errors import FeldpostError

FORMAT = 2
_ID = re.compile(rb'"id":\s*"([^"]+)"')


def _in_utc(date: datetime) -> datetime:
    if not 1000 < date.year < 9000:
        raise ValueError(f"`date` is in the year {date.year}")
    return date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)


class _Action(BaseModel):
    format: int
    id: str
    date: Annotated[datetime, AfterValidator(_in_utc)]
    author: str = ""
    kind: str
    anchors: list[Anchor] = []
    files: dict[str, list[str]] = {}
    """The names that scans had by then, by digest. Like anchors, they are facts and outlast an undo."""

    def to_line(self) -> bytes:
        fields = self.model_dump(mode="json", exclude_defaults=True)
        return json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


class Annotate(_Action):
    kind: Literal["cards"]
    changes: list[Annotation]

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, line: Any) -> Any:
        if line.get("format") == 1 and isinstance(line.get("changes"), list):
            for change in (change for change in line["changes"] if isinstance(change, dict)):
                change |= {"card": change.pop("identity", None), "seen": None}
                if theme := change.pop("add_theme", None):
                    change["answers"] = {theme: True} if isinstance(theme, str) else theme
        return line

    @model_validator(mode="after")
    def _names_its_cards(self) -> "Annotate":
        if not all(change.card for change in self.changes):
            raise ValueError("a change names no `card`")
        return self

    @cached_property
    def signed(self) -> list[Annotation]:
        date = self.date.isoformat()
        return [replace(change, source="review", author=self.author, date=date) for change in self.changes]


class AddTheme(_Action):
    kind: Literal["add_theme"]
    name: Theme
    description: Annotated[str, AfterValidator(tidy)]


class RenameTheme(_Action):
    kind: Literal["rename_theme"]
    old: Theme
    new: Theme


class Audit(_Action):
    """A random sample of one model's suggestions. The mappings go by the themes' names of that day."""

    kind: Literal["audit"]
    model: str
    labelled: dict[str, int]
    """How many cards had the theme from a person. They were not sampled."""
    sizes: dict[str, int]
    """How many of the other cards the model gave the theme."""
    samples: dict[str, list[str]]
    """The ids of some of those, in random order."""
    given: dict[str, list[str]] = {}
    """By id, all the themes that a drawn card was given, unless that was just the one of its sample."""


class Undo(_Action):
    kind: Literal["undo"]
    action: str


class Follow(_Action):
    """Says only where decided cards are by now."""

    kind: Literal["follow"]


Action = Annotate | AddTheme | RenameTheme | Audit | Undo | Follow
ACTIONS: TypeAdapter[Action] = TypeAdapter(Annotated[Action, Field(discriminator="kind")])


class Damage(NamedTuple):
    cause: str
    id: str
    """Of the action, if that much can be read."""
    hides_a_decision: bool
    """False for a stray line, and for one that a kill cut short before it was confirmed."""


def parse(line: bytes) -> Action | Damage:
    named = _ID.search(line)
    action_id = named[1].decode(errors="replace") if named else ""
    try:
        fields = json.loads(line.decode())
        if isinstance(fields, dict) and isinstance(fields.get("format"), int) and fields["format"] > FORMAT:
            raise FeldpostError(
                f"The decisions were written by a newer feldpost (format {fields['format']}; this one reads "
                f"{FORMAT}). Upgrade feldpost to use them."
            )
        return ACTIONS.validate_python(fields)
    except ValidationError as error:
        return Damage(first_problem(error), action_id, b"{" in line)
    except (ValueError, RecursionError) as error:
        if b"{" not in line:
            return Damage("it is no action", action_id, False)
        if line.startswith(b"{") and b"\0" not in line.rstrip(b"\0") and _is_cut_short(line):
            return Damage("it is cut short", action_id, False)
        is_text = not isinstance(error, UnicodeError) and b"\0" not in line
        return Damage(f"it is no JSON ({error})" if is_text else "it was not saved as UTF-8", action_id, True)


def first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    message = problem["msg"].removeprefix("Value error, ").rstrip(".").replace("valid tuple", "list")
    place = [part for part in problem["loc"][1:] if isinstance(part, str)]
    if not place or problem["type"] == "value_error":
        return message
    value = "" if problem["type"] == "missing" else f" is {str(problem['input'])[:40]!r}"
    return f"`{place[-1]}`{value}: {message.replace('keyword argument', 'field')}"


def _is_cut_short(line: bytes) -> bool:
    try:
        ACTIONS.validate_json(line.rstrip(b"\0").decode(errors="ignore"))
    except ValidationError as error:
        return "EOF while parsing" in error.errors()[0]["msg"]
    return False
