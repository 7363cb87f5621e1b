import threading
import time

import pytest

from feldpost.workers import map_in_order, watcher


def test_results_keep_their_order_however_long_each_takes():
    def slow_for_small(number):
        time.sleep(0.002 * (20 - number))
        return number * number

    assert list(map_in_order(slow_for_small, range(20))) == [number * number for number in range(20)]


def test_workers_run_side_by_side(monkeypatch):
    monkeypatch.setenv("FELDPOST_WORKERS", "3")
    meeting = threading.Barrier(3, timeout=30)
    assert sorted(map_in_order(lambda _: meeting.wait(), range(3))) == [0, 1, 2]


def test_work_stays_a_few_items_ahead_of_the_reader(monkeypatch):
    monkeypatch.setenv("FELDPOST_WORKERS", "2")
    begun = []
    results = iter(map_in_order(begun.append, range(10_000)))
    next(results)
    time.sleep(0.05)
    results.close()
    assert len(begun) < 120


def test_an_error_reaches_the_reader():
    with pytest.raises(ZeroDivisionError):
        list(map_in_order(lambda number: 1 / number, [2, 1, 0]))


def test_a_map_within_a_map_stays_on_its_thread():
    def threads_used(_):
        return {*map_in_order(lambda _: threading.get_ident(), range(5)), threading.get_ident()}

    assert [len(used) for used in map_in_order(threads_used, range(3))] == [1, 1, 1]


def test_a_watcher_sees_described_work_only():
    seen = []
    token = watcher.set(lambda results, total, description: seen.append((total, description)) or results)
    list(map_in_order(str, range(3), "Counting"))
    list(map_in_order(str, range(4)))
    watcher.reset(token)
    assert seen == [(3, "Counting")]
