import pytest

from tests.projects import small_project


@pytest.fixture
def root(tmp_path):
    """Four scans of one card, one of two, and a file whose first page has two cards and its second one."""
    scans = {f"{name}.jpg": [[seed]] for seed, name in enumerate("abcd", 1)}
    return small_project(tmp_path / "project", scans | {"two.jpg": [[5, 6]], "pages.tif": [[7, 8], [9]]})
