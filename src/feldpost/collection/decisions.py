"""Taking decisions, and keeping up with those that others take."""

import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic import ValidationError

from feldpost.collection.actions import ACTIONS, FORMAT, first_problem
from feldpost.collection.history import History
from feldpost.collection.log import DecisionLog
from feldpost.collection.themes import theme_key
from feldpost.errors import FeldpostError, UsageError


class Decisions:
    """Threads may share it. `history` is replaced whenever there is a new action."""

    def __init__(self, log: DecisionLog | None = None, author: Callable[[], str] = str) -> None:
        self.log = log or DecisionLog()
        self.history = History()
        self.problems: list[tuple[str, bool]] = []
        self._author = author
        self._lock = threading.RLock()
        self._is_writing = False
        self.refresh()

    def refresh(self) -> bool:
        """Pick up what other processes have written, and say whether there was anything."""
        with self._lock:
            return self.log.refresh() and self._replay()

    def synchronise(self, *, patiently: bool = False) -> None:
        with self._lock:
            self.refresh()
            reads = self.log.reads
            self.log.synchronise(patiently=patiently)
            if self.log.reads != reads or self.problems:
                self._replay()

    def require_whole(self) -> None:
        """No result is made while a decision is known to be missing from it."""
        if lost := [message for message, is_lost in self.problems if is_lost]:
            more = [f"{len(lost) - 5} more lines are damaged."] * (len(lost) > 5)
            raise FeldpostError("\n".join(["Some decisions cannot be read.", *lost[:5], *more]))

    @contextmanager
    def deciding(self) -> Iterator[None]:
        """Within it `history` is up to date, and nobody else decides."""
        with self._lock:
            if self._is_writing:
                yield
                return
            with self.log.writing():
                self._is_writing = True
                try:
                    self.refresh()
                    yield
                finally:
                    self._is_writing = False

    def add(self, kind: str, **fields: Any) -> str:
        """Keep an action. It is on disk when its id is returned."""
        with self.deciding():
            # It comes after all that its author could know of, even if their clock is slow.
            latest = [action.date + timedelta(microseconds=1) for action in self.history.actions[-1:]]
            head = {"id": uuid.uuid4().hex[:16], "date": max([datetime.now(UTC), *latest]), "kind": kind}
            try:
                action = ACTIONS.validate_python(
                    {"format": FORMAT, "author": self._author(), **head, **fields}
                )
            except ValidationError as error:
                raise UsageError(f"{first_problem(error)}.") from None
            reads = self.log.reads
            self.log.append(action)
            self.history = self.history.extended(action)
            if self.log.reads != reads:
                self._replay()
            return action.id

    def add_theme(self, name: str, description: str = "") -> str:
        with self.deciding():
            self._refuse_retired(name, unless_of=name)
            return self.add("add_theme", name=name, description=description)

    def rename_theme(self, old: str, new: str) -> str:
        """Rename a theme wherever it comes from. If `new` is a theme already, the two become one."""
        with self.deciding():
            self._refuse_retired(new, unless_of=self.history.current_name(old))
            return self.add("rename_theme", old=old, new=new)

    def undo(self, action_id: str) -> str:
        """Revoke that action alone; later ones stand. Undoing the returned id restores it."""
        with self.deciding():
            if all(action.id != action_id for action in reversed(self.history.actions)):
                raise UsageError(f"There is no action {action_id!r} to undo.")
            return self.add("undo", action=action_id)

    def _replay(self) -> bool:
        self.problems, actions, earlier = self.log.problems(), self.log.actions(), self.history
        if actions != earlier.actions:
            self.history = History(actions)
        return self.history is not earlier

    def _refuse_retired(self, name: str, unless_of: str) -> None:
        now = self.history.current_name(name)
        if theme_key(now) not in (theme_key(name), theme_key(unless_of)):
            raise UsageError(f"{name!r} was renamed to {now!r}. Rename that back, or choose another name.")
