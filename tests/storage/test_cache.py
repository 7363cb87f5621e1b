import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from hypothesis.strategies import sampled_from

from feldpost.errors import FeldpostError
from feldpost.storage import cache
from feldpost.storage.atomic import replacing, write_atomically
from feldpost.storage.cache import DiskCache
from feldpost.storage.fingerprints import fingerprint


@given(arrays(sampled_from(["u1", "<f4", ">i8", "?"]), array_shapes(min_dims=0, min_side=0)))
def test_any_array_comes_back_as_it_went_in(array):
    DiskCache().put("any", array.T)
    np.testing.assert_array_equal(DiskCache().get("any"), array.T, strict=True)


def test_a_value_is_computed_once_for_each_cache_folder(tmp_path, monkeypatch):
    calls = []
    for folder in ("one", "one", "other"):
        monkeypatch.setenv("FELDPOST_CACHE", str(tmp_path / folder))
        DiskCache().remember("key", lambda folder=folder: calls.append(folder) or np.ones(2))
    assert calls == ["one", "other"]


def test_fingerprints_follow_values_and_shapes():
    assert fingerprint(np.arange(4), {"a": (1, 2)}) == fingerprint(np.arange(4), {"a": [1, 2]})
    assert (
        len({fingerprint(each) for each in (np.zeros(4), np.zeros((2, 2)), np.ones(4), np.zeros(4, int))})
        == 4
    )


def test_the_cache_keeps_to_its_limit_and_drops_what_was_used_longest_ago(tmp_path, monkeypatch):
    monkeypatch.setenv("FELDPOST_CACHE_GB", "0.002")
    kept = DiskCache(tmp_path)
    for day in range(60):
        monkeypatch.setattr(cache, "_today", lambda day=day: day)
        kept.put(f"day {day}", np.full(100_000, day, np.uint8))
        assert kept.get("day 0") is not None
    assert (kept.get("day 1"), kept.get("day 59")[0]) == (None, 59)
    assert (tmp_path / cache.FILE).stat().st_size <= 2_000_000


def test_the_cache_needs_no_memory_that_hosts_would_have_to_share(tmp_path):
    DiskCache(tmp_path).put("key", np.ones(2))
    assert (tmp_path / cache.FILE).read_bytes()[18:20] == b"\1\1"  # The header has 2, 2 for WAL.


def test_a_changed_value_is_computed_again_and_an_unusable_cache_names_its_own_file(tmp_path):
    DiskCache(tmp_path).put("key", np.frombuffer(b"the right value", np.uint8))
    with closing(sqlite3.connect(tmp_path / cache.FILE)) as database, database:
        database.execute("UPDATE arrays SET data = ?", [b"the wrong value"])
    assert DiskCache(tmp_path).get("key") is None
    (tmp_path / "network" / cache.FILE).mkdir(parents=True)
    with pytest.raises(FeldpostError, match=r"network.cache\.sqlite cannot be used"):
        DiskCache(tmp_path / "network").get("key")


KILLED = """
import os, pathlib, sys
from feldpost.storage.atomic import replacing, scratch_folder
with replacing(pathlib.Path(sys.argv[1], "cards.csv")) as file, scratch_folder(file.parent) as folder:
    file.write_text("half")
    pathlib.Path(folder, "model").write_text("half")
    os._exit(9)
"""


def test_the_next_run_removes_the_scratch_of_a_killed_one_and_not_of_a_living_one(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED, tmp_path], check=False)
    assert len(list(tmp_path.iterdir())) == 2
    with replacing(tmp_path / "cards.csv") as living:
        living.write_text("mine")
        subprocess.run([sys.executable, "-c", KILLED, tmp_path], check=False)
        assert len(list(tmp_path.iterdir())) == 3
    assert (tmp_path / "cards.csv").read_text() == "mine"


def test_a_failed_write_leaves_the_earlier_file_whole(tmp_path):
    write_atomically(tmp_path / "cards.csv", "earlier")
    with pytest.raises(OSError, match="No space"), replacing(tmp_path / "cards.csv") as scratch:
        scratch.write_text("half")
        raise OSError("No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
