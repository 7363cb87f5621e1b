"""What a list of actions comes to."""

from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from typing import NamedTuple

from feldpost.collection.actions import Action, AddTheme, Annotate, Audit, RenameTheme, Undo
from feldpost.collection.anchors import Anchor
from feldpost.collection.annotations import Annotation
from feldpost.collection.themes import theme_key


class Entry(NamedTuple):
    position: int
    action: str
    annotation: Annotation


class History:
    """It never changes, so any thread may read it. Cards go by their lasting ids."""

    def __init__(self, actions: Sequence[Action] = ()) -> None:
        self.actions = actions
        self.entries: dict[str, list[Entry]] = {}
        """Those that stand, the earliest first."""
        self.anchors: dict[str, list[Anchor]] = {}
        self.files: dict[str, list[str]] = {}
        """The names that each decided content had when it was last met."""
        self.audit: Audit | None = None
        self._renamed: dict[str, str] = {}
        self._added: list[tuple[str, str]] = []
        revoked = _revoked(actions)
        for position, action in enumerate(actions):
            self._apply(position, action, action.id in revoked)

    def extended(self, action: Action) -> "History":
        """With one more action at the end, without going through the others again."""
        if isinstance(action, Undo):
            return History([*self.actions, action])
        later = History()
        vars(later).update(
            {name: copy(held) for name, held in vars(self).items()}, actions=[*self.actions, action]
        )
        later._apply(len(self.actions), action, False)
        return later

    @property
    def themes(self) -> dict[str, str]:
        """Those that were added in review."""
        return self.merged(self._added)

    @property
    def has_renames(self) -> bool:
        return bool(self._renamed)

    def current_name(self, theme: str) -> str:
        """A former name keeps leading to its theme, since sheets and older models still use it."""
        return self._renamed.get(theme_key(theme), theme) if self._renamed else theme

    def merged(self, themes: Sequence[tuple[str, str]]) -> dict[str, str]:
        """Each theme once, by its current name as first spelled, with its last description."""
        spellings: dict[str, str] = {}
        merged: defaultdict[str, str] = defaultdict(str)
        for theme, description in themes:
            name = self.current_name(theme)
            name = spellings.setdefault(theme_key(name), name)
            merged[name] = description or merged[name]
        return dict(merged)

    def _apply(self, position: int, action: Action, is_revoked: bool) -> None:
        self.files |= action.files
        for anchor in action.anchors:
            self.anchors[anchor.card] = [*self.anchors.get(anchor.card, ()), anchor]
        if is_revoked:
            return
        if isinstance(action, Annotate):
            self._annotate(position, action)
        elif isinstance(action, RenameTheme):
            self._rename(action.old, action.new)
        elif isinstance(action, AddTheme):
            self._added.append((action.name, action.description))
        elif isinstance(action, Audit):
            self.audit = action

    def _annotate(self, position: int, action: Annotate) -> None:
        for annotation in action.signed:
            entries = self.entries.pop(annotation.card, [])
            if annotation.discarded:
                entries = [entry for entry in entries if entry.action not in (annotation.seen or ())]
            else:
                entries = [*entries, Entry(position, action.id, annotation)]
            if entries:
                self.entries[annotation.card] = entries

    def _rename(self, old: str, new: str) -> None:
        keys = [theme_key(old), theme_key(new)]
        joined = {*keys, *(theme_key(self._renamed.get(key, key)) for key in keys)}
        joined |= {key for key, name in self._renamed.items() if theme_key(name) in joined}
        self._renamed |= dict.fromkeys(joined, new)


def _revoked(actions: Sequence[Action]) -> set[str]:
    """Latest first, since an undo that was itself undone revokes nothing."""
    revoked: set[str] = set()
    for action in reversed(actions):
        if isinstance(action, Undo) and action.id not in revoked:
            revoked.add(action.action)
    return revoked
