"""A saved Sorter as an MLflow model. It carries feldpost's code, so it runs where that is not installed."""

import os
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import Any

from feldpost.storage.atomic import scratch_folder
from feldpost.tracking.store import Store

CARD = "MODEL_CARD.md"
SORTER = "artifacts/model"
"""Where the saved Sorter lies within the MLflow model's folder."""
_NEEDED_TO_PREDICT = (
    *("mlflow", "numpy", "scipy", "pandas", "scikit-learn", "numba", "onnxruntime", "annotated-types"),
    *("opencv-python-headless", "pillow", "tifffile", "imagecodecs"),
    *("filelock", "joblib", "platformdirs", "psutil", "threadpoolctl"),
)
_ANSWER = {
    "status": "string",
    "theme": "string",
    "confidence": "double",
    "turn": "long",
    "corners": "string",
    "side": "string",
    "message": "string",
    "other_themes": "string",
    "cards": "string",
    "themes": "string",
    "unsure_themes": "string",
}


def log_sorter(store: Store, run_id: str, sorter: Path, card: str) -> Any:
    import mlflow
    from mlflow.types import ColSpec, Schema

    # Otherwise a `uv.lock` in the working folder would be copied into the model.
    os.environ.update(MLFLOW_UV_AUTO_DETECT="false", MLFLOW_LOG_UV_FILES="false")
    os.environ["MLFLOW_RECORD_ENV_VARS_IN_MODEL_LOGGING"] = "false"
    signature = mlflow.models.ModelSignature(
        Schema([ColSpec("binary", "image")]), Schema([ColSpec(kind, name) for name, kind in _ANSWER.items()])
    )
    with (
        scratch_folder() as folder,
        mlflow.start_run(run_id, store.experiment_id),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", ".*input example")
        (Path(folder) / CARD).write_text(card, encoding="utf-8")
        return mlflow.pyfunc.log_model(
            name="sorter",
            python_model=str(Path(__file__).with_name("served_model.py")),
            artifacts={"sorter": sorter.as_uri(), "card": (Path(folder) / CARD).as_uri()},
            code_paths=[str(Path(__file__).parents[1])],
            pip_requirements=[f"{name}=={version(name)}" for name in _NEEDED_TO_PREDICT],
            signature=signature,
        )
