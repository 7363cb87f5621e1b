import csv
import shutil
import socket
import subprocess
import sys
import time

import httpx
import pytest
from fastapi.testclient import TestClient

from feldpost.demo.drawn import write_collection
from feldpost.labelling.state import ReviewState
from feldpost.pipeline.project import Project
from feldpost.pipeline.setup import create_project
from feldpost.review.server import make_app

CARDS = 21


def until(condition, seconds=120):
    """The condition's first true value. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


@pytest.fixture(name="until", scope="session")
def _until():
    return until


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    """Drawn scans with their sheets, and a project that has the scans but no labels and no themes."""
    folder = tmp_path_factory.mktemp("drawn")
    write_collection(folder, cards=CARDS, unseen=1)
    shutil.copytree(folder / "scans", folder / "project" / "scans")
    create_project(folder / "project", folder / "project" / "scans", features=["siglip"])
    return folder


@pytest.fixture
def truth(drawn):
    return {
        row["file"]: row["theme"] for row in csv.DictReader((drawn / "labels.csv").read_text().splitlines())
    }


@pytest.fixture
def root(drawn, tmp_path):
    return shutil.copytree(drawn / "project", tmp_path / "project")


@pytest.fixture
def themed(drawn, root):
    shutil.copy(drawn / "themes.csv", root)
    return root


@pytest.fixture
def labelled(drawn, themed):
    shutil.copy(drawn / "labels.csv", themed)
    return themed


class Tab(TestClient):
    """Asks as the page does."""

    def __init__(self, state):
        super().__init__(
            make_app(state), "http://127.0.0.1:8714", headers={"Origin": "http://127.0.0.1:8714"}
        )
        self.review = state

    def ask(self, path, **body):
        response = self.post(f"/api/{path}", json=body) if body else self.get(f"/api/{path}")
        assert response.status_code == 200, response.text
        return response.json()

    def settled(self):
        state = until(lambda: (now := self.ask("state"))["fresh"] and now["allRead"] and now)
        assert not state["troubles"]
        return state["overview"]

    def cards(self, kind, passed=(), size=200, **view):
        return self.ask("page", view={"kind": kind, **view}, passed=list(passed), size=size)["cards"]

    def decide(self, card, **fields):
        return self.ask(
            "decide", annotations=[{"card": card["id"], **fields}], shown={card["id"]: card["themes"]}
        )


@pytest.fixture
def open_tab():
    states = []

    def open_tab(root):
        states.append(ReviewState(Project(root)))
        states[-1].start(0)
        tab = Tab(states[-1])
        tab.settled()
        return tab

    yield open_tab
    for state in states:
        state.stop()


class Server:
    """The real `feldpost review` process."""

    def __init__(self, root):
        self.root = root
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.address = f"http://127.0.0.1:{self.port}/"

    def start(self):
        command = [sys.executable, "-m", "feldpost", "review", "--port", str(self.port)]
        self.process = subprocess.Popen(command, cwd=self.root, stdin=subprocess.DEVNULL)
        until(self._has_read_all)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _has_read_all(self):
        assert self.process.poll() is None
        try:
            return httpx.get(f"{self.address}api/state", timeout=60, trust_env=False).json()["allRead"]
        except httpx.ConnectError:
            return False


@pytest.fixture
def server(root):
    server = Server(root)
    yield server
    server.kill()
