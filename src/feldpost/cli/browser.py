"""Run a local server, and show its page once it answers."""

import socket
import sys
import threading
import time
import webbrowser
from typing import Any

from feldpost.cli.console import say
from feldpost.tracking.servers import LOOPBACK


def run_server(application: Any, listening: socket.socket) -> None:
    import uvicorn

    uvicorn.Server(uvicorn.Config(application, log_level="warning", access_log=False)).run([listening])


def open_when_ready(name: str, port: int, page: str = "/") -> None:
    def wait() -> None:
        while not _answers(port):
            time.sleep(0.2)
        address = f"http://{LOOPBACK}:{port}{page}"
        say(f"{name} is at {address}. Ctrl+C stops it.")
        if sys.stdin and sys.stdin.isatty():
            webbrowser.open(address)

    threading.Thread(target=wait, daemon=True).start()


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
