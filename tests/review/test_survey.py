import shutil

import numpy as np
import pytest
from PIL import Image

from feldpost.catalogue.decisions import Change
from feldpost.errors import UnreadableScanError
from feldpost.models.reader import Reader
from feldpost.pipeline.project import Project
from feldpost.pipeline.repro import change_settings
from feldpost.review.collection import Collection
from feldpost.review.survey import Survey
from feldpost.storage.cache import cache_folder


def surveyed(root):
    survey = Survey(Project(root))
    survey.update()
    return survey


def only(survey, name):
    (item,) = survey.seen()[name].items
    return item


def facts(survey):
    return [(item.path, item.verdict, item.read_as.turn, item.vector.tobytes()) for item in survey.items()]


def test_a_restart_has_every_card_without_reading_one(labelled, monkeypatch):
    first = surveyed(labelled)
    monkeypatch.setattr(Reader, "__call__", None)
    again = Survey(Project(labelled))
    assert len(again.items()) == 21
    again.update()
    assert facts(again) == facts(first)


def test_a_damaged_snapshot_or_other_settings_start_afresh(root):
    before = set((cache_folder() / "surveys").glob("*"))
    expected = facts(surveyed(root))
    (snapshot,) = set((cache_folder() / "surveys").glob("*")) - before
    snapshot.write_bytes(snapshot.read_bytes()[:5000])
    assert not Survey(Project(root)).items()
    assert facts(surveyed(root)) == expected
    change_settings(root / "params.yaml", {"cards.crop": False})
    assert not Survey(Project(root)).items()


def test_changed_added_renamed_and_removed_files_are_followed(drawn, root):
    survey, scans = surveyed(root), root / "scans"
    changed, renamed = only(survey, "card_0001.jpg"), only(survey, "card_0002.jpg")
    shutil.copy(drawn / "unseen" / "new_0001.jpg", scans / "card_0001.jpg")
    (scans / "card_0002.jpg").rename(scans / "Köln.jpg")
    (scans / "card_0003.jpg").unlink()
    (scans / "torn.jpg").write_bytes((scans / "card_0004.jpg").read_bytes()[:900])
    (scans / "notes.txt").write_text("no picture")
    assert not survey.is_current(changed)
    with pytest.raises(UnreadableScanError, match="has changed"):
        survey.card(changed, 0, whole=False)

    restarted = surveyed(root)
    survey.relist()
    survey.update()
    assert facts(survey) == facts(restarted)
    assert len(survey.items()) == 20
    assert only(survey, "card_0001.jpg").identity != changed.identity
    assert only(survey, "Köln.jpg").identity == renamed.identity
    failures = Collection(survey.seen(), survey.people).failures()
    assert list(failures) == ["torn.jpg"]
    assert "truncated" in failures["torn.jpg"]


@pytest.mark.parametrize("field", ["turn", "crop_rejected", "side"])
def test_a_ruling_and_its_undoing_give_the_card_its_vector_anew(root, field):
    survey = surveyed(root)
    before = only(survey, "card_0001.jpg")
    value = {"turn": (before.verdict.turn + 90) % 360, "crop_rejected": True, "side": "back"}[field]
    action = survey.people.decisions.record([Change(before.identity, **{field: value})])
    assert not np.array_equal(only(surveyed(root), "card_0001.jpg").vector, before.vector)
    survey.correct()
    assert not np.array_equal(only(survey, "card_0001.jpg").vector, before.vector)
    survey.people.decisions.undo(action)
    survey.correct()
    assert np.array_equal(only(survey, "card_0001.jpg").vector, before.vector)


def test_backs_and_duplicates_are_linked_and_a_labelled_copy_stands_for_its_twin(root):
    scans = root / "scans"
    (scans / "card_0002.jpg").rename(scans / "card_0001_back.jpg")
    shutil.copy(scans / "card_0003.jpg", scans / "copy.jpg")
    Image.open(scans / "card_0003.jpg").save(scans / "rescan.jpg", quality=60)
    (root / "labels.csv").write_text("file,theme\ncopy.jpg,ships\n")
    survey = surveyed(root)
    survey.people.decisions.record([Change(only(survey, "card_0001_back.jpg").identity, side="back")])
    survey.update()
    survey.group()

    survey = Survey(Project(root))
    collection = Collection(survey.seen(), survey.people)
    assert collection.other_side(only(survey, "card_0001.jpg")).verdict.file == "card_0001_back.jpg"
    shown = collection.get(only(survey, "card_0003.jpg").identity)
    assert shown.verdict.file == "copy.jpg"
    assert [item.verdict.file for item in collection.duplicates(shown)] == ["card_0003.jpg", "rescan.jpg"]
