"""Messages and progress bars on stderr, results on stdout. Users' text is never taken for markup."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Table

from feldpost.workers import watcher

_LINES_WITHOUT_A_TERMINAL = 10
_MANY = 500
errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str = "") -> None:
    errors.print(message)


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def show_table(columns: Sequence[str], rows: Iterable[Sequence[object]], *, is_result: bool = False) -> None:
    table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for row in rows:
        table.add_row(*map(str, row))
    console = Console(stderr=not is_result, markup=False, highlight=False, emoji=False)
    console.width = console.width if console.is_terminal else 200
    console.print(table)


def attach() -> None:
    """Show the library's messages and progress from here on."""
    logger = logging.getLogger("feldpost")
    logger.handlers, logger.propagate = [_Messages()], False
    logger.setLevel(logging.INFO)
    watcher.set(_with_bar if sys.stderr.isatty() else _with_lines)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@cache
def _bars() -> Progress:
    columns = TextColumn("{task.description:<28}"), BarColumn(), MofNCompleteColumn()
    return Progress(*columns, TimeRemainingColumn(elapsed_when_finished=True), console=errors, transient=True)


def _with_bar(results: Iterable[Any], total: int, description: str) -> Iterator[Any]:
    bars = _bars()
    task = bars.add_task(description, total=total)
    bars.start()
    try:
        for result in results:
            bars.advance(task)
            yield result
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()


def _with_lines(results: Iterable[Any], total: int, description: str) -> Iterator[Any]:
    if total:
        say(f"{description} ({total:,})")
    for done, result in enumerate(results, 1):
        if total >= _MANY and done % (total // _LINES_WITHOUT_A_TERMINAL) == 0:
            say(f"  {done:,} of {total:,}")
        yield result
