"""The work behind the page: one thread reads the scans, and another refreshes the suggestions."""

import logging
import sqlite3
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from feldpost import workers
from feldpost.collection import annotating
from feldpost.collection.decisions import Decisions
from feldpost.collection.history import History
from feldpost.collection.search import Index
from feldpost.errors import FeldpostError
from feldpost.labelling import audit
from feldpost.labelling.handover import gather
from feldpost.labelling.suggestions import Suggestions, suggest
from feldpost.pipeline.project import Project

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


class ReviewState:
    """`suggestions` is replaced whole, so a request that holds it sees one consistent moment."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.collection = project.collection(project.reader(embeddings=True))
        self.suggestions: Suggestions | None = None
        self.refreshes = 0
        self.session = uuid.uuid4().hex[:8]
        self.progress: dict[str, Progress] = {}
        self.troubles: dict[str, str] = {}
        """Like `progress`, by the job: `scans`, `suggestions` or `audit`."""
        self._learned: History | None = None
        self._collected = -1
        self._all_read: int | None = None
        self._refreshed = threading.Condition()
        self._look, self._learn, self._stop = threading.Event(), threading.Event(), threading.Event()
        self._auditing = threading.Lock()
        self._threads: list[threading.Thread] = []

    @property
    def decisions(self) -> Decisions:
        return self.collection.decisions

    @property
    def is_fresh(self) -> bool:
        """Whether the suggestions know of every decision."""
        return self._learned is self.decisions.history

    @property
    def shows_all(self) -> bool:
        """Whether every file has been read once, and the suggestions have caught up with that."""
        return self._all_read is not None and self._collected >= self._all_read

    def start(self, patience: float) -> None:
        """Wait that long for the first suggestions, so that a known collection opens on its cards."""
        self._spawn(self._keep_learning)
        with self._refreshed:
            self._refreshed.wait_for(lambda: self.suggestions or self.troubles, patience)
        self._spawn(self._keep_looking)

    def stop(self) -> None:
        for event in (self._stop, self._look, self._learn):
            event.set()
        for thread in self._threads:
            thread.join(timeout=3)
        self.decisions.synchronise()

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
        collection = self.collection
        workers.scheduler.set(self.project.settings.scheduler)
        self.progress["scans"] = Progress(
            "Checking the scans" if len(collection) else "Preparing the network"
        )
        # The first screen checks its own files, and should not have to share the processor with the rest.
        self._look.wait(len(collection) * _HEAD_START_PER_SCAN)
        first, noted = True, -1
        while not self._stop.is_set():
            started, changes = time.monotonic(), collection.changes
            with self._job("scans"):
                if not first:
                    fresh = Project(self.project.root)
                    fresh.settings = self.project.settings
                    collection.relist(replace(fresh.sources(), cropping=collection.sources.cropping))
                elif not len(collection):
                    self.project.encoder.prepare()
                collection.ingest()
                self._all_read = collection.changes if self._all_read is None else self._all_read
                if noted != collection.changes:
                    collection.note_whereabouts()
                self.learn_again()
                collection.group_duplicates()
                noted = collection.changes
            self.learn_again()
            took = time.monotonic() - started
            rest = _REST_PER_WORK * (took if collection.changes == changes else min(took, 5))
            self._look.wait(max(_SHORTEST_REST, rest))
            self._look.clear()
            first = False

    def _keep_learning(self) -> None:
        while not self._stop.is_set():
            started = time.monotonic()
            with self._job("suggestions"):
                self.decisions.synchronise(patiently=True)
                if not self.is_fresh or self._collected != self.collection.changes:
                    self._refresh()
            with self._refreshed:
                self._refreshed.notify_all()
            if self.suggestions:
                self.suggestions.index.holdings.pages.prepare()
            # A decision ends the wait at once; cards that are still being read can wait their turn.
            self._learn.wait(max(1.0, _REST_PER_WORK / 2 * (time.monotonic() - started)))
            self._learn.clear()

    def _refresh(self) -> None:
        collection, history, earlier = self.collection, self.decisions.history, self.suggestions
        collection.reframe()
        changes, catalogue = collection.changes, collection.catalogue()
        is_same = earlier and earlier.index.holdings is catalogue.holdings
        index = earlier.index if earlier and is_same else Index(collection, catalogue)
        self.suggestions = suggest(collection, index, catalogue)
        self._learned, self._collected = history, changes
        self.refreshes += 1

    def _draw_audit(self) -> None:
        with self._job("audit"):
            project = Project(self.project.root)
            project.settings, project.decisions = self.project.settings, self.decisions
            handover = gather(project, include_suggested=True)
            drawn, catalogue = (
                audit.draw(handover.cards, np.random.default_rng()),
                handover.collection.catalogue(),
            )
            keys = [key for sample in drawn["samples"].values() for key in sample]
            ids = {
                theme: [annotating.lasting_id(catalogue, key)[0] for key in sample]
                for theme, sample in drawn["samples"].items()
            }
            places = annotating.whereabouts_of(catalogue, keys)
            given = {annotating.lasting_id(catalogue, key)[0]: each for key, each in drawn["given"].items()}
            drawn |= {"samples": ids, "given": given}
            self.decisions.add("audit", model=handover.model, **drawn, **places)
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
