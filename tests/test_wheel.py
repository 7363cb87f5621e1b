"""The wheel, outside the checkout, on the default network, with every outside connection refused."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx

from feldpost.pretrained.network import Network
from tests.commands import free_port, read_csv, run, serving

GUARD = """
import os, sys

def refuse(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"):
        address = arguments[1] if event in ("socket.connect", "socket.sendto") else arguments
        if isinstance(address, tuple) and address[0] not in ("127.0.0.1", "::1", "localhost", None):
            with open(os.environ["REFUSED"], "a") as log:
                print(event, address, file=log)
            raise OSError("no outside connections")

sys.addaudithook(refuse)
"""


def test_the_wheel_runs_a_project_from_no_labels_to_an_export_and_stays_on_this_machine(drawn, tmp_path):
    Network().prepare()
    Network().embed_text("the one download")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=Path(__file__).parents[1], check=True)
    site = tmp_path / "site"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    (site / "sitecustomize.py").write_text(GUARD)
    wheel = {"PYTHONPATH": str(site), "REFUSED": str(tmp_path / "refused")}
    where = run(tmp_path, "python", "-c", "import feldpost; print(feldpost.__file__)", **wheel)
    assert where.stdout.startswith(str(site))

    options = ["--scans", drawn / "unseen", "--themes", drawn / "themes.csv", "--features", "siglip"]
    run(tmp_path, "feldpost", "init", "p", *options, **wheel)
    project, port = tmp_path / "p", free_port()
    assert "nothing could be scored" in run(project, "feldpost", "train", **wheel).stderr
    assert json.loads((project / "metrics.json").read_text())["accuracy"] is None
    run(project, "feldpost", "sort", drawn / "unseen", "--out", "sorted", **wheel)
    with serving(project, port, "feldpost", "review", "--port", port, **wheel):
        assert "<title>" in httpx.get(f"http://127.0.0.1:{port}/", timeout=60).text
    run(project, "feldpost", "model", "export", tmp_path / "model", **wheel)

    # A later release, with other graph code, on a machine that never downloaded anything.
    with (site / "feldpost" / "pretrained" / "towers.py").open("a") as code:
        code.write("# changed\n")
    shutil.rmtree(project / "mlruns")
    bare = dict.fromkeys(("HF_HOME", "FELDPOST_CACHE", "FELDPOST_NETWORK_CACHE"), str(tmp_path / "empty"))
    run(tmp_path, "feldpost", "sort", drawn / "unseen", "--model", "model", "--out", "out", **wheel, **bare)
    assert read_csv(tmp_path / "out" / "cards.csv") == read_csv(project / "sorted" / "cards.csv")
    assert not (tmp_path / "refused").exists()

    no_weights = run(tmp_path, "feldpost", "sort", drawn / "unseen", "--out", "out", code=1, **wheel, **bare)
    assert "FELDPOST_WEIGHTS" in no_weights.stderr
    assert "huggingface.co" in (tmp_path / "refused").read_text()
