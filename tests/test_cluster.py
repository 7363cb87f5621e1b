"""A real scheduler and two real workers, on loopback."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import ExitStack, closing

import pytest

from tests.commands import SCRIPTS, free_port, read_csv, run, serving, wait_until

distributed = pytest.importorskip("distributed", reason="needs the `dask` extra")


def test_a_cluster_that_loses_a_worker_gives_the_table_of_a_local_run(drawn, colour_sorter, tmp_path):
    for copy in range(4):
        shutil.copytree(drawn / "scans", tmp_path / "scans" / str(copy))
        for path in (tmp_path / "scans" / str(copy)).iterdir():
            path.write_bytes(path.read_bytes() + bytes(copy))
    (tmp_path / "scans" / "broken.jpg").write_bytes(b"")
    colour_sorter.save(tmp_path / "model")
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        stack.enter_context(serving(tmp_path, port, "dask", "scheduler", "--port", port, *loopback))
        worker = ["dask", "worker", address, "--no-nanny", "--nthreads", 1, *loopback]
        workers = [
            stack.enter_context(serving(tmp_path, port, *worker, FELDPOST_CACHE=str(tmp_path / name)))
            for name in ("doomed", "spared")
        ]
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        command = ["sort", "scans", "--model", "model", "--out", "far", "--scheduler", address]
        environment = {**os.environ, "FELDPOST_CACHE": str(tmp_path / "client")}
        with subprocess.Popen([SCRIPTS / "feldpost", *command], cwd=tmp_path, env=environment) as sorting:
            wait_until((tmp_path / "doomed" / "cache.sqlite").exists)
            assert sorting.poll() is None
            workers[0].kill()
        assert sorting.returncode == 1

    run(tmp_path, "feldpost", "sort", "scans", "--model", "model", "--out", "near", code=1)
    assert len(read_csv(tmp_path / "far" / "cards.csv")) == 4 * 36 + 1
    assert (tmp_path / "far" / "cards.csv").read_bytes() == (tmp_path / "near" / "cards.csv").read_bytes()
    with closing(sqlite3.connect(tmp_path / "client" / "cache.sqlite")) as cache:
        assert all("thumbnail" in key for (key,) in cache.execute("SELECT key FROM arrays"))
