"""Run one function over many items on an existing Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import cv2
from threadpoolctl import threadpool_limits

from feldpost.errors import FeldpostError

_ITEMS_PER_TASK = 8
_WAIT_SECONDS = 30


def map_on_cluster(work: Callable[[Any], Any], items: Sequence[Any], address: str) -> Iterator[Any]:
    """Yield `work(item)` in order. Dask repeats the tasks of a worker that dies."""
    with _connect(address) as client:
        # A task, not scattered data: the scheduler can then make it again for a new worker.
        shared_work = client.submit(_hold, work, pure=False)
        running: deque[Any] = deque()
        for start in range(0, len(items), _ITEMS_PER_TASK):
            batch = _Batch(items[start : start + _ITEMS_PER_TASK])
            running.append(client.submit(batch.run, shared_work, pure=False))
            if len(running) > 4 * max(1, sum(client.nthreads().values())):
                yield from running.popleft().result()
        while running:
            yield from running.popleft().result()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise FeldpostError("A scheduler needs Dask: install feldpost with its `dask` extra.") from error
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FeldpostError(f"No Dask scheduler answers at {address!r}: {error}") from error
    try:
        client.wait_for_workers(1, timeout=_WAIT_SECONDS)
    except TimeoutError as error:
        client.close()
        raise FeldpostError(f"The scheduler at {address} has no workers; start `dask worker`.") from error
    return client


def _hold(work: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return work


class _Batch:
    """Keeps its items opaque, since Dask would take lists and dataclasses apart."""

    def __init__(self, items: Sequence[Any]) -> None:
        self.items = items

    def run(self, work: Callable[[Any], Any]) -> list[Any]:
        cv2.setNumThreads(1)
        threadpool_limits(1)
        return [work(item) for item in self.items]
