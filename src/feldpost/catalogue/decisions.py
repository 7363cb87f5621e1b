"""What a person has decided about cards and themes. It always beats the label sheet and the model."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from feldpost.catalogue.actions import Action, ActionLog, Change
from feldpost.catalogue.labels import Label
from feldpost.catalogue.sheets import tidy
from feldpost.catalogue.themes import theme_key
from feldpost.errors import FeldpostError, UsageError

__all__ = ["Audit", "Change", "Decision", "Decisions"]

LONGEST_THEME = 200


@dataclass(frozen=True)
class Decision:
    """All that is decided about one card. None means not decided."""

    identity: str
    file: str = ""
    themes: tuple[str, ...] | None = None
    turn: int | None = None
    side: Literal["front", "back"] | None = None
    crop_rejected: bool = False
    date: str = ""
    """When the themes were last decided or, if they are not, anything else; ISO 8601 in UTC."""
    source: Literal["review", "sheet", ""] = ""
    """Where the themes come from."""
    adds_to_sheet: bool = False
    """Themes were only ever added, so those of the label sheet stand beside them."""
    confidence: float | None = None
    model: str = ""
    """Set, with `confidence`, when the person accepted that model's suggestion."""
    confirmed: bool = False


@dataclass(frozen=True)
class Audit:
    """A random sample of one model's suggestions. The mappings go by the themes' names of that day."""

    model: str
    labelled: dict[str, int]
    """How many cards had the theme from a person. They were not sampled."""
    sizes: dict[str, int]
    """How many of the other cards the model gave the theme."""
    samples: dict[str, list[str]]
    """Some of those, by identity, in random order."""
    date: str = ""


class Decisions:
    """The state that a log of actions leads to. Threads may share it.

    `cards` and `themes` are replaced and never changed, so they can be read while others record.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._log = ActionLog(path)
        self._lock = threading.RLock()
        self.cards: dict[str, Decision] = {}
        self.themes: dict[str, str] = {}
        self.revision = 0
        """Goes up with every action."""
        self.audit: Audit | None = None
        """The latest one."""
        self._renamed: dict[str, str] = {}
        self._forget()
        self.refresh()

    def __getstate__(self) -> dict[str, Any]:
        """A copy for another machine can tell what was said, and no more."""
        return {name: getattr(self, name) for name in ("cards", "themes", "_renamed")}

    def record(self, changes: Sequence[Change]) -> str:
        """Keep one action on any number of cards. It is on disk when its id is returned."""
        return self._append("cards", {"changes": [_as_logged(change) for change in changes]})

    def add_theme(self, name: str, description: str = "") -> str:
        fields = {"name": _valid_theme(name), "description": tidy(description)}
        return self._append("add_theme", fields, lambda: self._refuse_retired(name, unless_of=name))

    def rename_theme(self, old: str, new: str) -> str:
        """Rename a theme wherever it comes from. If `new` is a theme already, the two become one."""
        fields = {"old": _valid_theme(old), "new": _valid_theme(new)}
        return self._append("rename_theme", fields, lambda: self._refuse_retired(new, self.current_name(old)))

    def start_audit(self, audit: Audit) -> str:
        return self._append("audit", {name: held for name, held in vars(audit).items() if name != "date"})

    def undo(self, action_id: str) -> str:
        """Revoke that action alone; later ones stand. Undoing the returned id restores it."""
        return self._append("undo", {"action": action_id}, lambda: self._refuse_unknown(action_id))

    def current_name(self, theme: str) -> str:
        return self._renamed.get(theme_key(theme), theme)

    def said(self, identity: str, label: Label | None) -> Decision:
        """What a person said of a card: in review or else, field by field, in the label sheet."""
        decision = self.cards.get(identity) or Decision(identity)
        if label is None:
            return decision
        if label.themes and (decision.themes is None or decision.adds_to_sheet):
            themes = self._current_names([*label.themes, *(decision.themes or ())])
            decision = replace(decision, themes=themes, source=decision.source or "sheet")
        return replace(decision, file=label.file, turn=label.turn if decision.turn is None else decision.turn)

    @property
    def damaged_lines(self) -> list[int]:
        """Lines that are no action: what a kill or a full disk cut short, or a slip in an editor."""
        return self._log.damaged_lines

    def refresh(self) -> bool:
        """Pick up what other processes have appended, and say whether there was anything."""
        with self._lock:
            replaced, actions = self._log.read_on()
            if replaced:
                self._forget()
            fresh = {action["id"]: action for action in actions if action["id"] not in self._subjects}
            for action in fresh.values():
                self._index(action)
            if any(action["kind"] == "undo" for action in fresh.values()):
                self._replay_undos()
            affected = [self._subjects[action_id] for action_id in fresh]
            renamed = self._renamed
            if replaced or any(action["kind"] != "cards" for action in affected):
                self._replay_themes()
                self._replay_audits()
            if replaced or renamed != self._renamed:
                self.cards = self._replay_cards({}, self._histories)
            elif identities := [change.identity for action in affected for change in action["changes"]]:
                self.cards = self._replay_cards(self.cards.copy(), dict.fromkeys(identities))
            self.revision += replaced or bool(fresh)
            return replaced or bool(fresh)

    def _append(self, kind: str, fields: dict[str, Any], check: Callable[[], None] | None = None) -> str:
        with self._lock:
            try:
                with self._log.lock():
                    self.refresh()
                    if check:
                        check()
                    action_id = self._log.append(kind, fields)
            except OSError as error:
                raise FeldpostError(
                    f"The decision was not saved in {self.path}: {error.strerror or error}. Check that the "
                    "disk has room and the project is not read-only, then decide again."
                ) from error
            self.refresh()
            return action_id

    def _refuse_retired(self, name: str, unless_of: str) -> None:
        """A former name keeps leading to its theme, since sheets and older models still use it."""
        now = self.current_name(name)
        if theme_key(now) not in (theme_key(name), theme_key(unless_of)):
            raise UsageError(f"{name!r} was renamed to {now!r}. Rename that back, or choose another name.")

    def _refuse_unknown(self, action_id: str) -> None:
        if action_id not in self._subjects:
            raise UsageError(f"There is no action {action_id!r} to undo in {self.path}.")

    def _forget(self) -> None:
        self._subjects: dict[str, Action] = {}
        """By an action's id: that action or, for an undo, the one that it is about in the end."""
        self._theme_actions: list[Action] = []
        self._histories: defaultdict[str, list[tuple[Action, Change]]] = defaultdict(list)
        self._undos: list[Action] = []
        self._revoked: set[str] = set()
        self._audits: list[Action] = []

    def _index(self, action: Action) -> None:
        self._subjects[action["id"]] = action
        if action["kind"] == "undo":
            self._undos.append(action)
            self._subjects[action["id"]] = self._subjects.get(action["action"], action)
        elif action["kind"] == "audit":
            self._audits.append(action)
        elif action["kind"] != "cards":
            self._theme_actions.append(action)
        for change in action["changes"]:
            self._histories[change.identity].append((action, change))

    def _replay_undos(self) -> None:
        """Latest first, since an undo that was itself undone revokes nothing."""
        self._revoked.clear()
        for undo in reversed(self._undos):
            if undo["id"] not in self._revoked:
                self._revoked.add(undo["action"])

    def _replay_audits(self) -> None:
        latest = next(
            (action for action in reversed(self._audits) if action["id"] not in self._revoked), None
        )
        self.audit = Audit(*(latest[name] for name in Audit.__dataclass_fields__)) if latest else None

    def _replay_themes(self) -> None:
        standing = [action for action in self._theme_actions if action["id"] not in self._revoked]
        renamed: dict[str, str] = {}
        for action in standing:
            if action["kind"] == "rename_theme":
                old, new = theme_key(action["old"]), theme_key(action["new"])
                joined = {old, new, *(theme_key(renamed.get(key, key)) for key in (old, new))}
                joined |= {key for key, name in renamed.items() if theme_key(name) in joined}
                renamed |= dict.fromkeys(joined, str(action["new"]))
        added: dict[str, tuple[str, str]] = {}
        for action in standing:
            if action["kind"] == "add_theme":
                name = renamed.get(theme_key(action["name"]), str(action["name"]))
                name, description = added.get(theme_key(name), (name, ""))
                added[theme_key(name)] = name, action["description"] or description
        self._renamed, self.themes = renamed, dict(added.values())

    def _replay_cards(self, cards: dict[str, Decision], identities: Iterable[str]) -> dict[str, Decision]:
        for identity in identities:
            fields: dict[str, Any] = {}
            for action, change in self._histories[identity]:
                if action["id"] not in self._revoked:
                    self._apply(change, action["date"], fields)
            if fields:
                cards[identity] = Decision(identity, **fields)
            else:
                cards.pop(identity, None)
        return cards

    def _apply(self, change: Change, date: str, fields: dict[str, Any]) -> None:
        for name in ("file", "turn", "side", "crop_rejected"):
            if (value := getattr(change, name)) not in (None, ""):
                fields[name] = value
        if "themes" not in fields:
            fields["date"] = date
        if change.themes is None and not change.add_theme:
            return
        kept = fields.get("themes", ()) if change.themes is None else change.themes
        themes = self._current_names([*kept, change.add_theme] if change.add_theme else kept)
        accepted = theme_key(self.current_name(change.suggested)) in map(theme_key, themes)
        unchanged = themes == fields.get("themes")
        fields.update(themes=themes, date=date, source="review", confirmed=change.confirmed)
        fields["adds_to_sheet"] = change.themes is None and fields.get("adds_to_sheet", True)
        if accepted:
            fields.update(confidence=change.confidence, model=change.model)
        elif change.themes is not None and not unchanged:
            fields.update(confidence=None, model="")

    def _current_names(self, themes: Iterable[str]) -> tuple[str, ...]:
        names: dict[str, str] = {}
        for name in map(self.current_name, themes):
            names.setdefault(theme_key(name), name)
        return tuple(names.values())


def _valid_theme(name: str) -> str:
    name = tidy(name)
    if not name or ";" in name or len(name) > LONGEST_THEME:
        raise UsageError(
            f"{name[:40]!r} cannot be a theme: a name has 1 to {LONGEST_THEME} characters and no `;`, which "
            "separates themes in sheets and catalogues."
        )
    return name


def _as_logged(change: Change) -> dict[str, Any]:
    if not change.identity:
        raise UsageError(f"{change.file!r} gave no card, so nothing can be decided about it.")
    if change.turn not in (None, 0, 90, 180, 270) or change.side not in (None, "front", "back"):
        raise UsageError(
            f"A turn is 0, 90, 180 or 270 and a side is front or back, not {change.turn!r}, {change.side!r}."
        )
    fields = vars(change) | {
        "themes": None if change.themes is None else [_valid_theme(theme) for theme in change.themes],
        "add_theme": None if change.add_theme is None else _valid_theme(change.add_theme),
        "turn": None if change.turn is None else int(change.turn),
        "confidence": None if change.confidence is None else round(float(change.confidence), 4),
        "confirmed": change.confirmed or None,
    }
    return {name: value for name, value in fields.items() if value not in (None, "")}
