import shutil

import numpy as np
import pytest
from PIL import Image

from feldpost.collection.search import Index
from feldpost.errors import UnreadableScanError
from feldpost.features.gabor import Gabor
from feldpost.models.reader import Reader
from feldpost.orientation.base import Orienter
from feldpost.pipeline.project import Project
from feldpost.pipeline.repro import change_settings
from tests.projects import card_of, decide, picture


def collection_of(root):
    project = Project(root)
    return project.collection(Reader(project.cutting, Orienter(), [Gabor()]))


def read(root):
    collection = collection_of(root)
    collection.ingest()
    return collection


def facts(collection):
    return collection.records(), collection.vectors(collection.holdings().cards, "gabor").tobytes()


def test_a_restart_has_every_card_without_reading_one(root, monkeypatch):
    first = read(root)
    monkeypatch.setattr(Reader, "read", None)
    monkeypatch.setattr(Reader, "describe", None)
    again = collection_of(root)
    assert len(again.holdings().cards) == 9
    again.ingest()
    assert facts(again) == facts(first)


def test_a_damaged_store_or_other_settings_start_afresh(root):
    expected = facts(read(root))
    store = root / ".feldpost" / "collection.sqlite"
    store.write_bytes(store.read_bytes()[:20_000])
    assert not collection_of(root).holdings().cards
    assert facts(read(root)) == expected
    change_settings(root / "params.yaml", {"cards.crop": False})
    assert not collection_of(root).holdings().cards


def test_vectors_that_another_process_cleared_away_are_made_again(root):
    running = read(root)
    expected = facts(running)
    for long_side in (100, 110, 120):
        change_settings(root / "params.yaml", {"cards.long_side": long_side})
        read(root)
    assert facts(running) == expected


def test_changed_added_renamed_and_removed_files_are_followed(root):
    running, scans = read(root), root / "scans"
    changed, renamed = card_of(running, "a.jpg"), card_of(running, "b.jpg")
    picture(20).save(scans / "a.jpg")
    (scans / "b.jpg").rename(scans / "Köln.jpg")
    (scans / "c.jpg").unlink()
    (scans / "torn.jpg").write_bytes((scans / "d.jpg").read_bytes()[:900])
    (scans / "notes.txt").write_text("no picture")
    assert not running.is_current(changed)
    with pytest.raises(UnreadableScanError, match="has changed"):
        _ = running.picture(changed).pixels

    restarted = read(root)
    running.relist(Project(root).sources())
    running.ingest()
    assert facts(running) == facts(restarted)
    assert len(running.holdings().cards) == 8
    assert card_of(running, "a.jpg").key != changed.key
    assert card_of(running, "Köln.jpg").key == renamed.key
    ((file, cause),) = running.holdings().failures.items()
    assert (file, "truncated" in cause) == ("torn.jpg", True)


@pytest.mark.parametrize("fields", [{"turn": 90}, {"crop_rejected": True}, {"side": "back"}])
def test_a_decision_and_its_undoing_give_the_card_its_vector_anew(root, fields):
    def vector(collection):
        return collection.vectors([card_of(collection, "two.jpg")], "gabor")

    running = read(root)
    before, action = vector(running), decide(root, "two.jpg", **fields)
    assert not np.array_equal(vector(read(root)), before)
    running.decisions.refresh()
    running.reframe()
    assert not np.array_equal(vector(running), before)
    running.decisions.undo(action)
    running.reframe()
    assert np.array_equal(vector(running), before)


def test_a_copy_neither_takes_a_cards_back_nor_its_label(root, monkeypatch):
    scans = root / "scans"
    (scans / "b.jpg").rename(scans / "a_back.jpg")
    (scans / "0 earlier").mkdir()
    for name in ("a.jpg", "c.jpg"):
        shutil.copy(scans / name, scans / "0 earlier")
    Image.open(scans / "c.jpg").save(scans / "rescan.jpg", quality=60)
    (root / "labels.csv").write_text("file,theme\nc.jpg,ships\n")
    decide(root, "a_back.jpg", side="back")
    read(root).group_duplicates()

    restarted = collection_of(root)
    monkeypatch.setattr(restarted, "vectors", lambda cards: None)
    index = Index(restarted, restarted.catalogue())
    front, labelled = (index.get(card_of(restarted, name).key) for name in ("a.jpg", "c.jpg"))
    assert index.holdings.other_sides[front].file == "a_back.jpg"
    assert labelled.file == "c.jpg"
    assert [card.file for card in index.holdings.duplicates_of(labelled)] == ["0 earlier/c.jpg", "rescan.jpg"]
