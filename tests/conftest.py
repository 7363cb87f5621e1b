import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import feldpost  # Switches telemetry off before a test imports MLflow or DVC.
from tests.commands import read_csv

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The longest file goes first, so that the other worker takes the rest meanwhile."""
    items.sort(key=lambda item: item.path.name != "test_project_life.py")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["FELDPOST_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ.pop("MLFLOW_TRACKING_URI", None)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the real postcards in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    """A small drawn collection: scans/, unseen/, labels.csv, themes.csv and truth.csv. Do not change it."""
    from feldpost.demo.drawn import write_collection

    folder = tmp_path_factory.mktemp("drawn")
    write_collection(folder, cards=36, unseen=5)
    return folder


@pytest.fixture(scope="session")
def colour_sorter(drawn):
    """A quick Sorter that needs no download."""
    rows = read_csv(drawn / "labels.csv")
    pictures = [drawn / "scans" / row["file"] for row in rows]
    return feldpost.Sorter(["color", "gabor"]).fit(pictures, [row["theme"] for row in rows])
