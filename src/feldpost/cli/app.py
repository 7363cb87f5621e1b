"""The `feldpost` command: how it starts, and how it ends when something stops it."""

import errno
import gc
import signal
import sqlite3
import sys
from typing import Any, NoReturn

from feldpost.errors import FeldpostError

INTERRUPTED = 130


def main() -> None:
    interrupts: list[int] = []

    def interrupt(number: int, _: Any) -> None:
        interrupts.append(number)
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # A second one does not wait for the clearing up.
        sys.unraisablehook = lambda _: None
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        # A stage ends at once and in silence: `train` says what happened, and all its writes are atomic.
        signal.signal(signal.SIGINT, signal.SIG_DFL if sys.argv[1:2] == ["stage"] else interrupt)
    gc.set_threshold(50_000)  # A large collection is many small objects that stay.
    try:
        from feldpost.cli.commands import app

        app(prog_name="feldpost")
    except BaseException as error:
        code = error.code if isinstance(error, SystemExit) else None
        # Libraries turn an interrupt into errors of their own.
        if code == INTERRUPTED or (interrupts and code != 0):
            _stop("Stopped. Finished work is kept for the next run.", INTERRUPTED)
        if isinstance(error, FeldpostError):
            _stop(f"Error: {error}", error.exit_code)
        if isinstance(error, OSError):
            advice = " Make room and run this again; finished work is kept." * (error.errno == errno.ENOSPC)
            cause = ": ".join(map(str, filter(None, (error.filename, error.strerror or error))))
            _stop(f"Error: {cause}.{advice}", 1)
        if isinstance(error, sqlite3.Error):  # feldpost's own databases explain themselves.
            _stop(f"Error: a database of DVC or MLflow reports: {error}. Check that the disk has room.", 1)
        raise


def _stop(message: str, exit_code: int) -> NoReturn:
    sys.stderr.write(f"{message}\n")
    sys.exit(exit_code)
