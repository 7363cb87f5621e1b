"""Cut scanned postcards from their backdrop, turn them upright and sort them into themes."""

import os

__version__ = "0.1.0"

# Set before any of these libraries is imported, and inherited by every process that feldpost starts.
os.environ.update(
    MLFLOW_DISABLE_TELEMETRY="true",
    MLFLOW_MODEL_CATALOG_URI="",
    DVC_NO_ANALYTICS="1",
    HF_HUB_DISABLE_TELEMETRY="1",
)
