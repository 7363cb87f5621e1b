"""Where decisions are kept: a journal that git and DVC never touch, and a tracked file that travels.

An action is confirmed once it is in the journal. The tracked file follows as soon as that is safe, and gets
back whatever a checkout, a reset or an experiment took from it. Stages read it alone, so a commit has the
decisions of its day.
"""

import codecs
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from filelock import FileLock

from feldpost.collection.actions import Action, Damage, parse
from feldpost.errors import FeldpostError
from feldpost.storage.journal import append_lines

_QUIET_SECONDS = 5
Stamp = tuple[int, int, int, int] | None


class _File:
    """Each line is parsed once, however the file is rewritten."""

    def __init__(self, path: Path | None, parsed: dict[bytes, Action | Damage], is_tracked: bool) -> None:
        """In the journal, a later line with the same id is a person's edit of the earlier one."""
        self.path, self._parsed, self._is_tracked = path, parsed, is_tracked
        self.lines: dict[str, bytes] = {}
        """By the action's id."""
        self.damage: dict[int, Damage] = {}
        self.changed_at, self.reads = 0.0, 0
        self._stamp: Stamp = None

    def refresh(self) -> bool:
        if (stamp := self._stamp_now()) == self._stamp:
            return False
        content = b""
        with suppress(FileNotFoundError):
            content = self.path.read_bytes() if self.path else b""
        self.lines, self.damage = {}, {}
        self.reads += 1
        self._take(content.split(b"\n"), stamp)
        return True

    def append(self, lines: list[bytes], *, durable: bool) -> None:
        """The rest is read again only if someone else has touched it too."""
        assert self.path
        before, size = self._stamp_now(), sum(len(line) + 1 for line in lines)
        append_lines(self.path, lines, durable=durable)
        after = self._stamp_now()
        if before and after and before == self._stamp and after[:2] == (before[0], before[1] + size):
            self._take(lines, after)
        else:
            self.refresh()

    def _take(self, lines: list[bytes], stamp: Stamp) -> None:
        for number, written in enumerate(lines, 1):
            if line := written.removeprefix(codecs.BOM_UTF8).strip():
                found = self._parsed.get(line) or self._parsed.setdefault(line, parse(line))
                if isinstance(found, Damage):
                    self.damage[number] = found
                elif self._is_tracked and not _is_same(self._parsed[self.lines.get(found.id, line)], found):
                    self.damage[number] = Damage("another line has the same `id`", "", True)
                else:
                    self.lines[found.id] = line
        self._stamp, self.changed_at = stamp, time.monotonic()

    def _stamp_now(self) -> Stamp:
        try:
            status = self.path.stat() if self.path else None
        except FileNotFoundError:
            return None
        return status and (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _is_same(first: Action | Damage, second: Action) -> bool:
    return first is second or (not isinstance(first, Damage) and first.to_line() == second.to_line())


class DecisionLog:
    """For one thread at a time. `may_write_tracked` tells whether git or DVC are using that file."""

    def __init__(
        self,
        tracked: Path | None = None,
        journal: Path | None = None,
        may_write_tracked: Callable[[], bool] = lambda: True,
    ) -> None:
        self._parsed: dict[bytes, Action | Damage] = {}
        self.tracked, self.journal = _File(tracked, self._parsed, True), _File(journal, self._parsed, False)
        self._may_write_tracked = may_write_tracked

    def refresh(self) -> bool:
        """Read what has changed, and say whether anything has."""
        return any([self.tracked.refresh(), self.journal.refresh()])

    @property
    def reads(self) -> int:
        """Goes up whenever a file is read again because something else changed it."""
        return self.tracked.reads + self.journal.reads

    def actions(self) -> list[Action]:
        """In an order that is the same in every clone. A line that a person edited counts as edited."""
        found = (self._parsed[line] for line in (self.journal.lines | self.tracked.lines).values())
        actions = [action for action in found if not isinstance(action, Damage)]
        # Format 1 has whole seconds, within which the lines' order counts.
        return sorted(actions, key=lambda action: (action.date, action.id if action.format > 1 else ""))

    @property
    def untracked(self) -> list[bytes]:
        missing = self.journal.lines.keys() - self.tracked.lines.keys()
        latest_first = (line for action, line in reversed(self.journal.lines.items()) if action in missing)
        return [*islice(latest_first, len(missing))][::-1]

    def problems(self) -> list[tuple[str, bool]]:
        """What to say of each damaged line, and whether a decision is missing because of it."""
        problems = []
        for file in (self.tracked, self.journal):
            for number, damage in file.damage.items():
                has_copy = damage.id in self.journal.lines or damage.id in self.tracked.lines
                is_lost = damage.hides_a_decision and not has_copy
                if file.path and (file is self.tracked or is_lost):
                    advice = "It is not used. Delete it if a crash or git left it, or else mend it."
                    if has_copy or is_lost:
                        advice = "Mend or delete it." if is_lost else "A sound copy is used; delete this one."
                    name = file.path.name if file is self.tracked else file.path
                    problems.append((f"{name}, line {number}: {damage.cause}. {advice}", is_lost))
        return problems

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Held from reading the latest actions until a new one is on disk."""
        first = self.journal.path or self.tracked.path
        assert first
        try:
            first.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(first.with_name(f".{first.name}.lock"), timeout=60):
                yield
        except OSError as error:
            raise FeldpostError(
                f"The decision was not saved in {first}: {error.strerror or error}. Check that the "
                "disk has room and the project is not read-only, then decide again."
            ) from error

    def append(self, action: Action) -> None:
        """Call it while `writing`."""
        line = action.to_line()
        self._parsed[line] = action
        self._keep_tracked_lines()
        (self.journal if self.journal.path else self.tracked).append([line], durable=True)
        self._update_tracked(action.id)

    def synchronise(self, *, patiently: bool = False) -> None:
        """Give each file the lines that it lacks. `patiently` waits for git to finish what it has begun."""
        if not self.journal.path or self.tracked.lines.items() == self.journal.lines.items():
            return
        try:
            with self.writing():
                self.refresh()
                self._keep_tracked_lines()
                if not patiently or time.monotonic() - self.tracked.changed_at > _QUIET_SECONDS:
                    self._update_tracked()
        except FeldpostError:
            pass  # In a read-only project both files are still read.

    def _keep_tracked_lines(self) -> None:
        if self.tracked.lines.items() <= self.journal.lines.items():
            return
        new = [line for action, line in self.tracked.lines.items() if self.journal.lines.get(action) != line]
        if new and self.journal.path:
            self.journal.append(new, durable=True)

    def _update_tracked(self, new: str = "") -> None:
        if not (self.tracked.path and (lines := self.untracked) and self._may_write_tracked()):
            return
        log, name = logging.getLogger("feldpost"), self.tracked.path.name
        try:
            self.tracked.append(lines, durable=False)
        except OSError as error:
            if new:
                log.warning("The decision is saved, but is not yet in %s: %s.", name, error.strerror)
            return
        if restored := len(lines) - bool(new):
            log.warning(
                "%s lacked %d of this project's decisions, as after a checkout, a reset or an experiment. "
                "They are back in it; commit it to share them.",
                name,
                restored,
            )
