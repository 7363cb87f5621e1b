"""The work behind the page: one thread surveys the scans, and another refreshes the suggestions."""

import logging
import sqlite3
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from feldpost import workers
from feldpost.catalogue.decisions import Decisions
from feldpost.catalogue.people import People
from feldpost.errors import FeldpostError
from feldpost.review import audit
from feldpost.review.collection import Collection
from feldpost.review.handover import sorted_by, with_suggestions
from feldpost.review.suggestions import Suggestions, suggest
from feldpost.review.survey import Survey
from feldpost.tracking.references import locate_champion

_REST_PER_WORK = 20
"""Unasked checks of the folder take no more than a twentieth of the time."""
_SHORTEST_REST = 10.0
_PATIENCE = 0.25
_HEAD_START_PER_SCAN = 1e-4


class _StoppedError(Exception):
    pass


@dataclass
class Progress:
    task: str
    done: int = 0
    total: int = 0
    seconds_left: int | None = None


class Desk:
    """`suggestions` is replaced whole, so a request that holds it sees one consistent moment."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self.suggestions: Suggestions | None = None
        self.refreshes = 0
        self.session = uuid.uuid4().hex[:8]
        self.progress: dict[str, Progress] = {}
        self.troubles: dict[str, str] = {}
        """Like `progress`, by the job: `survey`, `suggestions` or `audit`."""
        self.deciding = threading.Lock()
        """Held from checking what a tab has seen until its decision is on disk."""
        self._learned = self._collected = -1
        self._surveyed: int | None = None
        self._refreshed = threading.Condition()
        self._look, self._learn, self._stop = threading.Event(), threading.Event(), threading.Event()
        self._auditing = threading.Lock()
        self._threads: list[threading.Thread] = []

    @property
    def people(self) -> People:
        return self.survey.people

    @property
    def decisions(self) -> Decisions:
        return self.survey.people.decisions

    @property
    def is_fresh(self) -> bool:
        """Whether the suggestions know of every decision."""
        return self._learned == self.decisions.revision

    @property
    def shows_all(self) -> bool:
        """Whether every file has been read once, and the suggestions have caught up with that."""
        return self._surveyed is not None and self._collected >= self._surveyed

    def start(self, patience: float) -> None:
        """Wait that long for the first suggestions, so that a surveyed collection opens on its cards."""
        self._spawn(self._keep_learning)
        with self._refreshed:
            self._refreshed.wait_for(lambda: self.suggestions or self.troubles, patience)
        self._spawn(self._keep_looking)

    def stop(self) -> None:
        for event in (self._stop, self._look, self._learn):
            event.set()
        for thread in self._threads:
            thread.join(timeout=3)

    def look_again(self) -> None:
        self._look.set()

    def learn_again(self) -> None:
        self._learn.set()

    def wait_until_fresh(self) -> None:
        """Briefly: the next page is better shown at once than chosen a little better."""
        with self._refreshed:
            self._refreshed.wait_for(lambda: self.is_fresh, _PATIENCE)

    def start_audit(self) -> None:
        """Draw from the suggestions that an export would hand over: the champion's, or else the page's."""
        if not self.shows_all:
            raise FeldpostError("An audit speaks for the whole collection, so wait until all scans are read.")
        if self._auditing.acquire(blocking=False):
            self.troubles.pop("audit", None)
            self.progress["audit"] = Progress("Drawing the sample")
            self._spawn(self._draw_audit)

    def _spawn(self, work: Callable[[], None]) -> None:
        self._threads.append(threading.Thread(target=work, daemon=True))
        self._threads[-1].start()

    def _keep_looking(self) -> None:
        workers.scheduler.set(self.survey.project.settings.scheduler)
        self.progress["survey"] = Progress(
            "Checking the scans" if self.survey.seen() else "Preparing the network"
        )
        # The first screen checks its own files, and should not have to share the processor with the rest.
        self._look.wait(len(self.survey.seen()) * _HEAD_START_PER_SCAN)
        first = True
        while not self._stop.is_set():
            started, changes = time.monotonic(), self.survey.changes
            with self._job("survey"):
                if not first:
                    self.survey.relist()
                self.survey.update()
                self._surveyed = self.survey.changes if self._surveyed is None else self._surveyed
                self.learn_again()
                self.survey.group()
            self.learn_again()
            took = time.monotonic() - started
            rest = _REST_PER_WORK * (took if self.survey.changes == changes else min(took, 5))
            self._look.wait(max(_SHORTEST_REST, rest))
            self._look.clear()
            first = False

    def _keep_learning(self) -> None:
        while not self._stop.is_set():
            started = time.monotonic()
            with self._job("suggestions"):
                self.decisions.refresh()
                if not self.is_fresh or self._collected != self.survey.changes:
                    self._refresh()
            with self._refreshed:
                self._refreshed.notify_all()
            # A decision ends the wait at once; cards that the survey adds can wait their turn.
            self._learn.wait(max(1.0, _REST_PER_WORK / 2 * (time.monotonic() - started)))
            self._learn.clear()

    def _refresh(self) -> None:
        revision, earlier = self.decisions.revision, self.suggestions
        self.survey.correct()
        changes, people = self.survey.changes, self.people
        unchanged = earlier and changes == self._collected
        collection = earlier.collection if earlier and unchanged else Collection(self.survey.seen(), people)
        self.suggestions = suggest(collection, people, self.survey.project.network)
        self._learned, self._collected = revision, changes
        self.refreshes += 1

    def _draw_audit(self) -> None:
        with self._job("audit"):
            project = self.survey.project
            if champion := locate_champion(project.store):
                verdicts, model = sorted_by(champion, self.survey.files, self.people), champion.name
            else:
                now = suggest(Collection(self.survey.seen(), self.people), self.people, project.network)
                verdicts = with_suggestions([item.verdict for item in now.collection.items], now)
                model = now.model
            self.decisions.start_audit(audit.draw(verdicts, model, np.random.default_rng()))
        self._auditing.release()
        self.learn_again()

    @contextmanager
    def _job(self, job: str) -> Iterator[None]:
        """Show a job's progress on the page, and what stops it. The threads outlive any error."""
        workers.watcher.set(lambda *watched: self._watch(job, *watched))
        try:
            yield
        except _StoppedError:
            pass
        except (FeldpostError, OSError, sqlite3.Error) as error:
            self._report(job, str(error))
        except Exception as error:
            self._report(
                job, f"feldpost has a fault ({error!r}). Your decisions are safe; please report it.", error
            )
        else:
            self.troubles.pop(job, None)
        finally:
            self.progress.pop(job, None)

    def _report(self, job: str, message: str, fault: Exception | None = None) -> None:
        if self.troubles.get(job) != message and not self._stop.is_set():
            logging.getLogger("feldpost").error("%s", message, exc_info=fault)
        self.troubles[job] = message

    def _watch(self, job: str, results: Iterable[Any], total: int, task: str) -> Iterator[Any]:
        progress, started = Progress(task, total=total), time.monotonic()
        self.progress[job] = progress
        for result in results:
            if self._stop.is_set():
                raise _StoppedError
            progress.done += 1
            progress.seconds_left = round((time.monotonic() - started) * (total / progress.done - 1))
            yield result
