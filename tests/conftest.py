import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import feldpost  # noqa: F401  (switches telemetry off before a test imports MLflow or DVC)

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


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    os.environ["FELDPOST_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ.pop("MLFLOW_TRACKING_URI", None)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the real postcards in ../shared/data")
    return SHARED_DATA
