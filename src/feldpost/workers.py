"""Run one function over many items on all cores, in order, with flat memory.

Threads do: decoding, OpenCV, ONNX Runtime, BLAS and the Numba loops all release the GIL, and threads
share one copy of the network.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any, TypeVar

import cv2
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from feldpost.cluster import map_on_cluster
from feldpost.errors import UsageError

Item = TypeVar("Item")
Result = TypeVar("Result")

Watcher = Callable[[Iterable[Any], int, str], Iterable[Any]]
watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
"""Passes results through, given their count and a description; the CLI draws progress bars this way."""

scheduler: ContextVar[str | None] = ContextVar("scheduler", default=None)
"""The address of the Dask scheduler that `map_cards` sends its work to."""

_THREAD_NAME = "feldpost-worker"


def worker_count() -> int:
    count = os.environ.get("FELDPOST_WORKERS") or str(cpu_count())
    if not count.isdecimal() or not int(count):
        raise UsageError(f"FELDPOST_WORKERS is {count!r}; give a number of 1 or more.")
    return int(count)


def watched(results: Iterable[Result], total: int, description: str | None) -> Iterable[Result]:
    watch = watcher.get()
    return watch(results, total, description) if watch and description else results


def map_in_order(
    work: Callable[[Item], Result], items: Sequence[Item], description: str | None = None
) -> Iterable[Result]:
    """Yield `work(item)` for each item. Only a few results are ever held ahead of the reader."""
    if threading.current_thread().name.startswith(_THREAD_NAME):
        return map(work, items)
    return watched(_on_threads(work, items), len(items), description)


def map_cards(work: Callable[[Item], Result], items: Sequence[Item], description: str) -> Iterable[Result]:
    """`map_in_order` for the work on each card, which goes to the cluster if there is one."""
    if address := scheduler.get():
        return watched(map_on_cluster(work, items, address), len(items), description)
    return map_in_order(work, items, description)


def _on_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    workers = worker_count()
    cv2.setNumThreads(1)
    running: deque[Future[list[Result]]] = deque()
    # Of very many items most may be cached, and then a task for each would cost more than its work.
    size = min(1 + len(items) // 2000, 8)
    pool = ThreadPoolExecutor(workers, _THREAD_NAME)
    try:
        with threadpool_limits(1):
            for start in range(0, len(items), size):
                running.append(pool.submit(lambda some: [*map(work, some)], items[start : start + size]))
                if len(running) > 8 * workers:
                    yield from running.popleft().result()
            while running:
                yield from running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
