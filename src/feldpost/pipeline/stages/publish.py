"""Log a training run to MLflow and register its model. Doing it again logs nothing twice."""

import logging
import os
from pathlib import Path

from feldpost.experiments.results import Results, SearchResults
from feldpost.pipeline.project import Project
from feldpost.pipeline.receipt import Receipt
from feldpost.pipeline.versioning import git_commit
from feldpost.storage.fingerprints import fingerprint
from feldpost.tracking.registry import Registry
from feldpost.tracking.runs import Logbook
from feldpost.tracking.store import Store


def run(project: Project) -> None:
    results = Results.read(project.work / "results.json")
    search = SearchResults.read(project.work / "search.json")
    model = project.work / "model"
    key = fingerprint(results.model_dump(), (model / "manifest.json").read_text(encoding="utf-8"))
    # `dvc exp run --temp` works in a copy that it deletes; DVC_ROOT is the project itself.
    home = Path(os.environ.get("DVC_ROOT") or project.root)
    store = Store(home)
    with store.lock(), store.explained():
        logbook = Logbook(store, git_commit(home), results.data_hash)
        logbook.log_search(search, results.settings, project.reports / "search")
        run_id = logbook.log_training(key, results, project.reports)
        registry = Registry(store)
        version = registry.register(key, run_id, results, model, logbook.commit)
        earlier = Receipt.read(project.receipt) if project.receipt.exists() else None
        if earlier and (earlier.store, earlier.key) == (store.identity, key) and registry.champion():
            return  # Publishing the same model again must not undo a rollback.
        standing = registry.contest(version, os.environ.get("DVC_EXP_NAME"))
        logging.getLogger("feldpost").info(standing)
        Receipt(
            store=store.identity, key=key, version=version, champion=registry.champion(), standing=standing
        ).write(project.receipt)
