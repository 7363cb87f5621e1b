import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from hypothesis.strategies import sampled_from

from feldpost.storage.atomic import replacing, write_atomically
from feldpost.storage.cache import DiskCache
from feldpost.storage.fingerprints import PACKAGE, code_version, fingerprint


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


def test_a_code_version_covers_what_a_module_imports_and_no_more(monkeypatch):
    def version_with_edit(edited):
        read = type(PACKAGE).read_text
        with monkeypatch.context() as patch:
            patch.setattr(
                type(PACKAGE),
                "read_text",
                lambda path, **how: read(path, **how) + "#" * (path.name == edited),
            )
            return code_version.__wrapped__("feldpost.features.lbp")

    assert version_with_edit("binary_patterns.py") != code_version("feldpost.features.lbp")
    assert version_with_edit("dense_sift.py") == code_version("feldpost.features.lbp")


def test_a_failed_write_leaves_the_earlier_file_whole(tmp_path):
    write_atomically(tmp_path / "cards.csv", "earlier")
    with pytest.raises(OSError, match="No space"), replacing(tmp_path / "cards.csv") as scratch:
        scratch.write_text("half")
        raise OSError("No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
