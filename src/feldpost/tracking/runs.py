"""Training runs, searches and the papers' tables as MLflow runs that a person can read and compare."""

import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from feldpost.experiments.results import Results, Run, SearchResults
from feldpost.experiments.table import Table
from feldpost.storage.atomic import scratch_folder
from feldpost.storage.fingerprints import fingerprint
from feldpost.tracking.store import Store
from feldpost.workers import watched

KEY = "feldpost.key"
_PARENT = "mlflow.parentRunId"


def flattened(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in tree.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


class Logbook:
    """Each parent run has a key, and is finished last. Logging it again adds only what a kill left out."""

    def __init__(self, store: Store, commit: str, data_hash: str) -> None:
        self.store, self.client, self.commit, self.data_hash = store, store.client, commit, data_hash

    def log_training(self, key: str, results: Results, reports: Path) -> str:
        cards = results.metrics["cards_labelled"]
        parent = self._parent(
            key, "training", f"training {{}}: {results.chosen['features']} on {cards} cards"
        )
        if parent.info.status != "FINISHED":
            settings = _parameters(results.settings)
            children = {str(run.parameters["features"]): run for run in results.combinations}
            self._log_children(parent, "combination", children, settings, "Logging combinations")
            # Batches are named by users, and MLflow takes few characters in a metric's name.
            figures = {name: value for name, value in flattened(results.metrics) if "by_batch" not in name}
            self._log(
                parent,
                {f"chosen.{name}": value for name, value in results.chosen.items()} | settings,
                figures,
            )
            self.client.log_artifacts(parent.info.run_id, str(reports / "scores"))
            self.client.log_artifact(parent.info.run_id, str(reports / "labels.txt"))
            self.client.log_dict(parent.info.run_id, results.metrics, "metrics.json")
            self.client.log_dict(parent.info.run_id, results.scorecard.model_dump(), "scorecard.json")
            self.client.set_terminated(parent.info.run_id)
        return parent.info.run_id

    def log_search(self, search: SearchResults, settings: Mapping[str, Any], reports: Path) -> None:
        """A longer search of the same space adds its further trials to the same parent."""
        if not search.trials:
            return
        parent = self._parent(search.key, "search", "search {}")
        if parent.data.metrics.get("trials", 0) < len(search.trials) or parent.info.status != "FINISHED":
            children = {
                f"trial {at}: {run.parameters['features']}": run for at, run in enumerate(search.trials, 1)
            }
            self._log_children(parent, "trial", children, {}, "Logging trials")
            self.client.log_artifacts(parent.info.run_id, str(reports))
            best = {
                f"best_trial_{name}": max(run.metrics[name] for run in search.trials)
                for name in ("class_average", "micro_f1")
            }
            space = {name: value for name, value in _parameters(settings).items() if name.startswith("tune.")}
            del space["tune.trials"]
            self._log(
                parent,
                {} if parent.data.params else space,
                {**best, "trials": len(children)},
            )
            self.client.set_terminated(parent.info.run_id)

    def log_tables(self, paper: str, tables: Sequence[Table]) -> None:
        text = "\n".join(table.markdown() for table in tables)
        parent = self._parent(fingerprint(text, self.data_hash), "paper", f"paper {{}}: {paper}")
        if parent.info.status != "FINISHED":
            with scratch_folder() as folder:
                (Path(folder) / "tables.md").write_text(text, encoding="utf-8")
                for table in tables:
                    columns = dict(zip(table.columns, map(list, zip(*table.rows, strict=True)), strict=False))
                    self.client.log_table(parent.info.run_id, columns, f"{table.name}.json")
                    if table.figure:
                        (Path(folder) / f"{table.name}.png").write_bytes(table.figure)
                self.client.log_artifacts(parent.info.run_id, folder)
            self.client.set_terminated(parent.info.run_id)

    def _parent(self, key: str, kind: str, name: str) -> Any:
        if found := self._find(f"tags.`{KEY}` = '{key}'"):
            return found[0]
        number = len(self._find(f"tags.kind = '{kind}'")) + 1
        return self._start(name.replace("{}", str(number), 1), kind, {KEY: key})

    def _log_children(
        self, parent: Any, kind: str, runs: Mapping[str, Run], shared: Mapping[str, Any], description: str
    ) -> None:
        begun = {run.info.run_name: run for run in self._find(f"tags.`{_PARENT}` = '{parent.info.run_id}'")}
        missing = [name for name in runs if name not in begun or begun[name].info.status != "FINISHED"]
        for name in watched(missing, len(missing), description):
            child = begun.get(name) or self._start(name, kind, {_PARENT: parent.info.run_id})
            figures = {key: round(value, 4) for key, value in runs[name].metrics.items()}
            self._log(child, {**shared, **runs[name].parameters}, figures)
            self.client.set_terminated(child.info.run_id)

    def _start(self, name: str, kind: str, tags: Mapping[str, str]) -> Any:
        provenance = {"kind": kind, "mlflow.source.git.commit": self.commit, "data_hash": self.data_hash}
        provenance |= {"mlflow.source.name": "feldpost", "mlflow.source.type": "LOCAL"}
        return self.client.create_run(self.store.experiment_id, run_name=name, tags={**provenance, **tags})

    def _log(self, run: Any, parameters: Mapping[str, Any], figures: Mapping[str, Any]) -> None:
        from mlflow.entities import Metric, Param

        now = int(1000 * time.time())
        metrics = [Metric(name, value, now, 0) for name, value in figures.items() if value is not None]
        self.client.log_batch(
            run.info.run_id, metrics, [Param(name, str(v)) for name, v in parameters.items()]
        )

    def _find(self, condition: str) -> list[Any]:
        return self.client.search_runs([self.store.experiment_id], condition, max_results=50_000)


def _parameters(settings: Mapping[str, Any]) -> dict[str, Any]:
    """`features` and `classifiers` name a run's own combination, and a folder differs between machines."""
    left_out = ("features", "classifiers", "network.folder")
    return {name: value for name, value in flattened(settings) if not name.startswith(left_out)}
