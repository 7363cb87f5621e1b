"""The exported model: under load on loopback, and in a new environment made from its own requirements."""

import base64
import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import numpy as np

import feldpost
from benchmarks.measuring import DATA, report
from benchmarks.processes import environment, new_project, run_parts, timed
from tests.commands import free_port, wait_until

PICTURES = sorted((DATA / "newberry" / "scans").iterdir())[:450]
_PREDICT = """
import importlib.util, json, pathlib, sys
import mlflow.pyfunc, pandas
assert importlib.util.find_spec("feldpost") is None
images = [pathlib.Path(path).read_bytes() for path in sys.argv[2:]]
answers = mlflow.pyfunc.load_model(sys.argv[1]).predict(pandas.DataFrame({"image": images}))
print(json.dumps(answers[["theme", "confidence"]].values.tolist()))
"""


def exported_model(folder: Path) -> None:
    project = new_project(folder / "p", "nine-themes", "--features", "siglip")
    timed(project, "feldpost", "train")
    timed(project, "feldpost", "model", "export", folder / "model")
    verdicts = {verdict.file: verdict for verdict in reversed(feldpost.load(folder / "model").sort(PICTURES))}
    expected = [[verdicts[path.as_posix()].theme, verdicts[path.as_posix()].confidence] for path in PICTURES]
    _under_load(folder, expected)
    _in_a_new_environment(folder, expected[:60])


def _under_load(folder: Path, expected: list[list[object]]) -> None:
    port = free_port()
    good = [(path.read_bytes(), answer) for path, answer in zip(PICTURES, expected, strict=True)]
    bad = [(content[:500] if at % 2 else b"junk", ["", None]) for at, (content, _) in enumerate(good[:50])]
    requests = [(good + bad)[at] for at in np.random.default_rng(0).permutation(500)]
    command = ["feldpost", "serve", "--model", "model", "--port", str(port)]
    with subprocess.Popen(command, cwd=folder, env=environment(), stderr=subprocess.PIPE) as server:
        assert server.stderr
        wait_until(lambda: b"Serving" in server.stderr.readline())

        def ask(request: tuple[bytes, list[object]]) -> tuple[bool, int]:
            body = {"dataframe_records": [{"image": base64.b64encode(request[0]).decode()}]}
            (row,) = client.post("/invocations", json=body).json()["predictions"]
            pages = int(Path(f"/proc/{server.pid}/statm").read_text().split()[1])
            return [row["theme"], row["confidence"]] == request[1], pages * 4096

        try:
            start = time.perf_counter()
            with (
                httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120) as client,
                ThreadPoolExecutor(8) as pool,
            ):
                right, memory = zip(*pool.map(ask, requests), strict=True)
            seconds = time.perf_counter() - start
        finally:
            server.terminate()
    report(
        "right answers of 500, from 8 clients", sum(right), at_least=500, note=f"{500 / seconds:.0f} a second"
    )
    early, late = max(memory[100:200]), max(memory[400:])
    report("memory, last hundred against second", late / early, at_most=1.1, note=f"{late / 1e9:.2f} GB")


def _in_a_new_environment(folder: Path, expected: list[list[object]]) -> None:
    timed(folder, sys.executable, "-m", "venv", "new")
    timed(folder, "uv", "pip", "install", "--python", "new/bin/python", "-r", "model/requirements.txt")
    empty = dict.fromkeys(("HF_HOME", "XDG_CACHE_HOME", "FELDPOST_CACHE"), folder / "empty")
    done = timed(
        folder,
        "new/bin/python",
        "-c",
        _PREDICT,
        "model",
        *PICTURES[: len(expected)],
        **empty,
        HF_HUB_OFFLINE=1,
    )
    same = sum(
        ours == theirs
        for ours, theirs in zip(expected, json.loads(done.output.splitlines()[-1]), strict=True)
    )
    report(f"same answers in a new environment, of {len(expected)}", same, at_least=len(expected))


if __name__ == "__main__":
    run_parts([exported_model])
