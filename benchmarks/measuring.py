"""What the benchmarks share: where the real cards are, fair timing and one way to report."""

import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
from threadpoolctl import threadpool_limits

DATA = Path(os.environ.get("FELDPOST_BENCHMARK_DATA") or Path(__file__).parents[2] / "shared" / "data")


def milliseconds_each(work: Callable[[Any], Any], items: Sequence[Any], repeats: int = 3) -> float:
    """Processor time per item on one thread: the best of some passes, after one warm-up call."""
    cv2.setNumThreads(1)
    passes = []
    with threadpool_limits(1):
        work(items[0])
        time.sleep(0.3)  # BLAS threads that are still spinning from earlier work would be counted.
        for _ in range(repeats):
            start = time.process_time()
            for item in items:
                work(item)
            passes.append(time.process_time() - start)
    return 1000 * min(passes) / len(items)


def report(
    name: str, value: float, *, at_least: float | None = None, at_most: float | None = None, note: str = ""
) -> None:
    """Print one figure, and whether it meets its target."""
    target = ""
    if at_least is not None:
        target = f"{'met' if value >= at_least else 'MISSED'} (at least {at_least:g})"
    elif at_most is not None:
        target = f"{'met' if value <= at_most else 'MISSED'} (at most {at_most:g})"
    print(f"{name:<64} {value:>9.4g}  {target:<26} {note}", flush=True)
