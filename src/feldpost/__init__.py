"""Cut scanned postcards from their backdrop, turn them upright and sort them into themes."""

import importlib
import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from feldpost.errors import FeldpostError
    from feldpost.models.sorter import Sorter
    from feldpost.models.verdict import Verdict
    from feldpost.pipeline.choosing import load
    from feldpost.pipeline.sorting import sort_folders

__version__ = "0.1.0"
__all__ = ["FeldpostError", "Sorter", "Verdict", "load", "sort_folders"]
_HOMES = {
    "FeldpostError": "errors",
    "Sorter": "models.sorter",
    "Verdict": "models.verdict",
    "load": "pipeline.choosing",
    "sort_folders": "pipeline.sorting",
}

# Set before any of these libraries is imported, and inherited by every process that feldpost starts.
os.environ.update(
    MLFLOW_DISABLE_TELEMETRY="true",
    MLFLOW_MODEL_CATALOG_URI="",
    DVC_NO_ANALYTICS="1",
    HF_HUB_DISABLE_TELEMETRY="1",
)


def __getattr__(name: str) -> Any:
    """Imported on first use, so that `feldpost --help` does not wait for scikit-learn."""
    if name not in _HOMES:
        raise AttributeError(f"module 'feldpost' has no attribute {name!r}")
    return getattr(importlib.import_module(f"feldpost.{_HOMES[name]}"), name)
