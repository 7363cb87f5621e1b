"""Where a project's runs and models go: its own `mlruns/`, or the server that MLFLOW_TRACKING_URI names."""

import json
import logging
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote, urlparse
from urllib.request import url2pathname

from filelock import FileLock

from feldpost.errors import FeldpostError
from feldpost.storage.atomic import replacing, scratch_folder
from feldpost.storage.fingerprints import fingerprint

if TYPE_CHECKING:
    from mlflow import MlflowClient

NAME = "feldpost"
"""Of the experiment and of the registered model."""
CHAMPION, CHALLENGER = "champion", "challenger"
RUNS_PAGE = f"runs?workflowType=machine_learning&viewStateShareKey={NAME}"
_RUNS_VIEW = {
    "searchFilter": "tags.kind != 'trial'",  # Trials are scored on other cards.
    "orderByKey": "metrics.`class_average`",
    "orderByAsc": False,
    "selectedColumns": [
        *(f"metrics.`{name}`" for name in ("class_average", "class_average_std", "accuracy", "cost_ms")),
        *(f"params.`{name}`" for name in ("features", "codebook_size", "rbf_centers")),
        "tags.`kind`",
    ],
}
# Without these, the UI opens on its pages for language models, and shows no score beside a run.
_EXPERIMENT_TAGS = {
    "mlflow.experimentKind": "custom_model_development",
    f"mlflow.sharedViewState.{NAME}": json.dumps(_RUNS_VIEW),
}
_LOCATIONS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


def _address(database: Path) -> str:
    return f"sqlite:///{quote(database.as_posix(), safe='/:')}"


class Store:
    """MLflow itself is imported only when it is needed, since that takes seconds."""

    def __init__(self, root: Path) -> None:
        self.folder = root.resolve() / "mlruns"
        self.database = self.folder / "mlflow.db"
        own = _address(self.database)
        named = os.environ.get("MLFLOW_TRACKING_URI") or own
        self.is_local = named in (own, unquote(own), "sqlite:///mlruns/mlflow.db")
        self.uri = own if self.is_local else named
        # Not the address itself, which may hold a password.
        self.identity = "local" if self.is_local else fingerprint(self.uri)
        self._artifacts = (self.folder / "artifacts").as_uri()
        if self.is_local and self.database.exists():
            self._follow_move()

    def lock(self) -> FileLock:
        """Two processes that create the database at once can ruin it."""
        return FileLock(self.folder / "store.lock", is_singleton=True)

    @cached_property
    def client(self) -> "MlflowClient":
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
        os.environ.update(
            MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT="true", MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR="false"
        )
        import mlflow

        for name in ("mlflow", "alembic"):
            logging.getLogger(name).setLevel(logging.ERROR)
        mlflow.set_tracking_uri(self.uri)
        mlflow.set_registry_uri(self.uri)
        with self.lock(), self.explained():
            if self.is_local and not self.database.exists():
                self._create_database()
            client = mlflow.MlflowClient()
            if not client.get_experiment_by_name(NAME):
                client.create_experiment(NAME, self._artifacts if self.is_local else None, _EXPERIMENT_TAGS)
        return client

    @cached_property
    def experiment_id(self) -> str:
        experiment = self.client.get_experiment_by_name(NAME)
        assert experiment
        if experiment.lifecycle_stage != "active":
            self.client.restore_experiment(experiment.experiment_id)
        return experiment.experiment_id

    @contextmanager
    def explained(self) -> Iterator[None]:
        from mlflow.exceptions import MlflowException

        try:
            yield
        except MlflowException as error:
            place = "the project's store" if self.is_local else "the server in MLFLOW_TRACKING_URI"
            raise FeldpostError(f"MLflow, using {place}: {error.message}") from error

    def _create_database(self) -> None:
        """It is made elsewhere and moved in whole, since MLflow cannot recover from a kill halfway."""
        from mlflow import MlflowClient

        with scratch_folder() as folder, replacing(self.database) as scratch:
            MlflowClient(_address(Path(folder, "new.db"))).get_experiment_by_name(NAME)
            shutil.copyfile(Path(folder, "new.db"), scratch)

    def local_champion(self) -> tuple[int, Path] | None:
        """The champion's version and folder, straight from the database."""
        rows = self._query(
            "SELECT v.version, v.storage_location FROM model_versions v JOIN registered_model_aliases a "
            "ON a.name = v.name AND a.version = v.version WHERE a.name = ? AND a.alias = ?",
            (NAME, CHAMPION),
        )
        return (int(rows[0][0]), Path(url2pathname(urlparse(rows[0][1]).path))) if rows else None

    def _query(self, statement: str, values: tuple[str, ...]) -> list[tuple[str, ...]]:
        if not self.database.exists():
            return []
        with closing(sqlite3.connect(self.database, timeout=60)) as database:
            if not database.execute(
                "SELECT 1 FROM sqlite_master WHERE name = 'registered_model_aliases'"
            ).fetchone():
                return []
            return database.execute(statement, values).fetchall()

    def _follow_move(self) -> None:
        """MLflow stores absolute locations, so a moved or copied project would write to its old place."""
        rows = self._query("SELECT artifact_location FROM experiments WHERE name = ?", (NAME,))
        if not rows or rows[0][0] == self._artifacts or not rows[0][0].endswith("/mlruns/artifacts"):
            return
        places = {"old": rows[0][0], "new": self._artifacts}
        with self.lock(), closing(sqlite3.connect(self.database, timeout=60)) as database, database:
            for table, column in _LOCATIONS.items():
                database.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                    places,
                )
