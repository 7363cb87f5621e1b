import errno
import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from feldpost.errors import FeldpostError, UsageError
from feldpost.storage import outputs as module
from feldpost.storage.outputs import LEDGER, Outputs, safe_name


def test_our_own_file_is_replaced_by_a_later_run(tmp_path):
    Outputs(tmp_path).write("a/cards.csv", "one")
    assert Outputs(tmp_path).write("a/cards.csv", b"two").read_text() == "two"


@pytest.mark.parametrize(("ours", "cause"), [(True, "was edited"), (False, "not written by feldpost")])
def test_a_persons_file_is_refused(tmp_path, ours, cause):
    if ours:
        Outputs(tmp_path).write("cards.csv", "one")
    (tmp_path / "cards.csv").write_text("mine")
    with pytest.raises(FeldpostError, match=cause):
        Outputs(tmp_path).check("cards.csv")
    with pytest.raises(FeldpostError, match=cause):
        Outputs(tmp_path).write("cards.csv", "two")
    assert (tmp_path / "cards.csv").read_text() == "mine"


@pytest.mark.parametrize("reached_the_disk", [False, True])
def test_an_interrupted_write_leaves_the_file_ours(tmp_path, monkeypatch, reached_the_disk):
    def interrupted(path, content, durable):
        if reached_the_disk:
            path.write_bytes(content)
        raise OSError(errno.ENOSPC, "No space left on device")

    Outputs(tmp_path).write("cards.csv", "one")
    with monkeypatch.context() as patch, pytest.raises(FeldpostError, match="No space left"):
        patch.setattr(module, "write_atomically", interrupted)
        Outputs(tmp_path).write("cards.csv", "two")
    with (tmp_path / LEDGER).open("a") as ledger:
        ledger.write('["torn')
    Outputs(tmp_path).write("cards.csv", "three")
    assert Outputs(tmp_path).is_ours("cards.csv")


def test_only_our_unedited_leftovers_are_removed(tmp_path):
    first = Outputs(tmp_path)
    for name in ("cards/a/kept", "cards/a/edited", "cards/b/stale", "cards2/elsewhere"):
        first.write(name, name)
    (tmp_path / "cards/a/edited").write_text("retouched")
    (tmp_path / "cards/a/foreign").write_text("mine")
    second = Outputs(tmp_path)
    second.write("cards/a/kept", "cards/a/kept")
    assert second.remove_stale("cards") == 1
    assert {path.name for path in tmp_path.glob("cards*/**/*")} == {
        "a",
        "kept",
        "edited",
        "foreign",
        "elsewhere",
    }


def test_a_file_reached_under_another_spelling_is_not_stale(tmp_path):
    Outputs(tmp_path).write("cards/Love/1.jpg", "picture")
    if not (tmp_path / "cards/love").exists():
        (tmp_path / "cards/love").symlink_to("Love")  # as on a disk that ignores case
    later = Outputs(tmp_path)
    path = later.write("cards/love/1.jpg", "picture")
    assert later.remove_stale("cards") == 0
    assert path.read_text() == "picture"


def test_threads_share_one_ledger(tmp_path):
    outputs, names = Outputs(tmp_path), [f"cards/{number}" for number in range(40)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(outputs.write, names, names))
    assert Outputs(tmp_path).remove_stale("cards") == 40


def test_nothing_outside_the_folder_is_reached(tmp_path):
    out = tmp_path / "out"
    Outputs(out).write("x", "same")
    (tmp_path / "x").write_text("same")
    digest = json.loads((out / LEDGER).read_text())[1]
    (out / LEDGER).write_text(json.dumps(["cards/../../x", digest]))
    assert Outputs(out).remove_stale("cards") == 0
    with pytest.raises(UsageError, match="inside"):
        Outputs(out).write("../y", "")
    with pytest.raises(UsageError, match="a file is in the way"):
        Outputs(tmp_path / "x" / "out")


@given(st.text())
@example("..")
@example("CON.txt")
@example("ü" * 300)
@example("a/b\\c: ")
def test_safe_names_work_on_any_system(text):
    name = safe_name(text)
    assert 0 < len(name.encode()) < 120
    assert name == name.strip(" .")
    assert not re.search(r'[<>:"/\\|?*\x00-\x1f]', name)
    assert name.split(".")[0].upper() != "CON"


def test_safe_names_keep_plain_text_and_keep_themes_apart():
    assert safe_name("Grüße aus Köln") == "Grüße aus Köln"
    assert len({safe_name(text) for text in ("a/b", "a:b", "a_b")}) == 3
