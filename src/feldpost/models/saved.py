"""The saved format: a folder of JSON and arrays, with no pickle, so loading a model runs no code of its own.

manifest.json   the format version and the checksum of every other file
estimator.json  the tree of estimators, each with its settings and what it learned
arrays.npz      the arrays that the tree points at
network/        the pretrained graphs, in a model that needs them
"""

import hashlib
import importlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from feldpost import __version__
from feldpost.errors import FeldpostError
from feldpost.pretrained.encoder import Encoder

FORMAT = 2
MANIFEST = "manifest.json"
_RENAMED_IN_2 = {"sharpness_": "inverse_temperature_", "self_taught_": "self_trained_"}


def save(estimator: BaseEstimator, folder: Path, *, with_network: bool = False) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise FeldpostError(f"{folder} is not empty. Name a new folder for the model.")
    folder.mkdir(parents=True, exist_ok=True)
    writer = _Writer(folder / "network" if with_network else None)
    (folder / "estimator.json").write_text(json.dumps(writer.encode(estimator), indent=1), encoding="utf-8")
    np.savez_compressed(folder / "arrays.npz", *writer.arrays, allow_pickle=False)
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    checksums = {path.relative_to(folder).as_posix(): _checksum(path) for path in files}
    manifest = {"format": FORMAT, "feldpost": __version__, "sha256": checksums}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")


def load(folder: Path) -> Any:
    migration = _to_format_2 if _checked_format(folder) == 1 else None
    tree = json.loads((folder / "estimator.json").read_text(encoding="utf-8"), object_hook=migration)
    with np.load(folder / "arrays.npz", allow_pickle=False) as arrays:
        return _decode(tree, arrays, folder.absolute() / "network")


def _to_format_2(node: dict[str, Any]) -> dict[str, Any]:
    if "state" in node:
        node["state"] = {_RENAMED_IN_2.get(name, name): held for name, held in node["state"].items()}
        if node["class"].endswith(".WordProbe"):
            from feldpost.pretrained.network import Network  # Format 1 knew no other encoder.

            node["state"]["constants"] = {"mapping": [list(pair) for pair in Network.probe_constants.items()]}
    return node


def _checked_format(folder: Path) -> int:
    again = "Export or copy the model again."
    try:
        manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        if manifest["format"] > FORMAT:
            raise FeldpostError(
                f"The model in {folder} has format {manifest['format']}, and this feldpost "
                f"({__version__}) reads up to format {FORMAT}. Upgrade feldpost."
            )
        checksums = manifest["sha256"].items()
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise FeldpostError(f"The model in {folder} is damaged: {MANIFEST} is unreadable. {again}") from error
    for name, checksum in checksums:
        if not (folder / name).is_file() or _checksum(folder / name) != checksum:
            raise FeldpostError(f"The model in {folder} is damaged: {name} is missing or changed. {again}")
    return manifest["format"]


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class _Writer:
    def __init__(self, network_folder: Path | None) -> None:
        self.network_folder = network_folder
        self.arrays: list[np.ndarray] = []

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            self.arrays.append(value)
            return {"array": f"arr_{len(self.arrays) - 1}"}
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, BaseEstimator):
            return self._encode_estimator(value)
        if isinstance(value, Mapping):
            return {"mapping": [[key, self.encode(held)] for key, held in value.items()]}
        if isinstance(value, list | tuple):
            return [self.encode(held) for held in value]
        return value

    def _encode_estimator(self, estimator: BaseEstimator) -> dict[str, Any]:
        kind = type(estimator)
        if not kind.__module__.startswith("feldpost."):
            raise FeldpostError(f"A saved model holds feldpost's own estimators only, not {kind.__name__}.")
        state = {name: held for name, held in vars(estimator).items() if not name.startswith("_")}
        if isinstance(estimator, Encoder):
            state["folder"] = None  # A place on this machine.
            if self.network_folder and not self.network_folder.exists():
                estimator.export(self.network_folder)
        encoded = {name: self.encode(held) for name, held in state.items()}
        return {"class": f"{kind.__module__}.{kind.__name__}", "state": encoded}


def _decode(node: Any, arrays: Mapping[str, np.ndarray], network_folder: Path) -> Any:
    if isinstance(node, list):
        return [_decode(held, arrays, network_folder) for held in node]
    if not isinstance(node, dict):
        return node
    if "array" in node:
        return arrays[node["array"]]
    if "mapping" in node:
        return dict(_decode(node["mapping"], arrays, network_folder))
    kind = _estimator_class(node["class"])
    estimator = object.__new__(kind)
    vars(estimator).update(
        {key: _decode(held, arrays, network_folder) for key, held in node["state"].items()}
    )
    if isinstance(estimator, Encoder) and network_folder.is_dir():
        estimator.use_export(network_folder)
    return estimator


def _estimator_class(path: str) -> type[BaseEstimator]:
    module, _, name = path.rpartition(".")
    try:
        kind = getattr(importlib.import_module(module), name) if module.startswith("feldpost.") else None
    except (ImportError, AttributeError):
        kind = None
    if not (isinstance(kind, type) and issubclass(kind, BaseEstimator)):
        raise FeldpostError(f"The model uses {path}, which this feldpost does not have. Upgrade feldpost.")
    return kind
