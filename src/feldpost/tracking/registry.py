"""The registered model's versions, and which of them is the champion."""

import shutil
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from feldpost.errors import FeldpostError, UsageError
from feldpost.experiments.contest import contest
from feldpost.experiments.results import Results, Scorecard
from feldpost.experiments.scores import NAMES
from feldpost.storage.atomic import scratch_folder
from feldpost.tracking.model_card import model_card, score_line
from feldpost.tracking.packaging import CARD, log_sorter
from feldpost.tracking.runs import KEY
from feldpost.tracking.store import CHALLENGER, CHAMPION, NAME, Store


@dataclass(frozen=True)
class Version:
    number: int
    aliases: list[str]
    created: datetime
    features: str
    cards: str
    class_average: str
    micro_f1: str


class Registry:
    def __init__(self, store: Store) -> None:
        self.store, self.client = store, store.client

    def register(self, key: str, run_id: str, results: Results, sorter: Path, commit: str) -> int:
        """The version with this key, which is made if there is none."""
        if found := [version for version in self._versions() if version.tags.get(KEY) == key]:
            return int(found[0].version)
        model = log_sorter(self.store, run_id, sorter, model_card(results, commit))
        if not self._model():
            self.client.create_registered_model(NAME, description="Sorts scanned postcards into themes.")
        tags = {
            KEY: key,
            "features": results.chosen["features"],
            "cards": results.metrics["cards_labelled"],
            "class_average": score_line(results.metrics, "class_average"),
            "micro_f1": score_line(results.metrics, "micro_f1"),
            "data_hash": results.data_hash,
            "commit": commit,
        }
        summary = (
            f"{len(results.themes)} themes, {NAMES[results.measure]} {tags[results.measure]}. See {CARD}."
        )
        version = self.client.create_model_version(
            NAME, model.model_uri, run_id, tags, description=summary, model_id=model.model_id
        )
        return int(version.version)

    def contest(self, version: int, experiment: str | None) -> str:
        """Make a version the champion unless it is worse or from an experiment. Returns what happened."""
        champion = self.champion()
        if champion == version or not (champion or experiment):
            self.promote(version)
            return f"Version {version} is the champion."
        reason = f"it comes from the experiment {experiment}"
        if champion:
            wins, figures = contest(self._scorecard(version), self._scorecard(champion))
            if wins and not experiment:
                self.promote(version)
                return f"Version {version} takes over from version {champion} as the champion: {figures}."
            reason = f"{reason} ({figures})" if experiment else figures
        self.client.set_registered_model_alias(NAME, CHALLENGER, str(version))
        stays = f"Version {champion} stays the champion." if champion else "There is no champion yet."
        return (
            f"{stays} Version {version} is the challenger, since {reason}. "
            f"To use it all the same: feldpost model promote {version}"
        )

    def champion(self) -> int | None:
        return self._aliases().get(CHAMPION)

    def promote(self, version: int) -> None:
        self._require(version)
        self.client.set_registered_model_alias(NAME, CHAMPION, str(version))
        if self._aliases().get(CHALLENGER) == version:
            self.client.delete_registered_model_alias(NAME, CHALLENGER)

    def versions(self) -> list[Version]:
        aliases = self._aliases()
        return [
            Version(
                int(version.version),
                [alias for alias, number in aliases.items() if number == int(version.version)],
                datetime.fromtimestamp(version.creation_timestamp / 1000),
                *(version.tags.get(name, "") for name in ("features", "cards", "class_average", "micro_f1")),
            )
            for version in sorted(self._versions(), key=lambda version: int(version.version))
        ]

    def export(self, folder: Path, version: int | None = None) -> int:
        """Copy a version, by default the champion, into a new folder. It is there whole or not at all."""
        from mlflow.artifacts import download_artifacts

        version = self._require(version or self.champion())
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise UsageError(f"{folder} is not empty, and stays as it is. Name a new folder for the model.")
        folder.absolute().parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(folder.absolute().parent) as scratch:
            copy = Path(download_artifacts(f"models:/{NAME}/{version}", dst_path=f"{scratch}/model"))
            shutil.copyfile(copy / "artifacts" / CARD, copy / CARD)
            for compiled in list(copy.rglob("__pycache__")):  # Left by serving the model where it lay.
                shutil.rmtree(compiled)
            if folder.exists():
                folder.rmdir()
            copy.rename(folder)
        return version

    def _require(self, version: int | None) -> int:
        numbers = sorted(int(each.version) for each in self._versions())
        if not numbers or version is None:
            raise FeldpostError("This project has no model yet. Run `feldpost train` first.")
        if version not in numbers:
            raise UsageError(
                f"There is no version {version}. The versions are: {', '.join(map(str, numbers))}."
            )
        return version

    def _scorecard(self, version: int) -> Scorecard:
        run_id = self.client.get_model_version(NAME, str(version)).run_id
        with scratch_folder() as folder:
            return Scorecard.read(Path(self.client.download_artifacts(str(run_id), "scorecard.json", folder)))

    def _versions(self) -> list[Any]:
        return self.client.search_model_versions(f"name = '{NAME}'")

    def _model(self) -> Any:
        return next(iter(self.client.search_registered_models(f"name = '{NAME}'")), None)

    def _aliases(self) -> dict[str, int]:
        aliases = self.client.get_registered_model(NAME).aliases if self._model() else {}
        return {alias: int(version) for alias, version in aliases.items()}
