"""The saved format: a folder of JSON and arrays, with no pickle, so loading a model runs no code of its own.

manifest.json   the format version and the checksum of every other file
estimator.json  the tree of estimators, each with its settings and what it learned
arrays.npz      the arrays that the tree points at
network/        the pretrained graph, in a model that needs it; network-2/ and so on have any further ones
"""

import hashlib
import importlib
import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from feldpost import __version__
from feldpost.errors import FeldpostError
from feldpost.pretrained.checkpoints import SIGLIP
from feldpost.pretrained.encoder import Encoder
from feldpost.storage.fingerprints import fingerprint

FORMAT = 3
MANIFEST = "manifest.json"
_RENAMED_IN_2 = {"sharpness_": "inverse_temperature_", "self_taught_": "self_trained_"}
_ADDED_IN_3: dict[str, dict[str, Any]] = {
    "Sorter": {"themes_per_card": "one", "careful": False},
    "Ensemble": {"several": False, "second_look": None},
    "WordProbe": {"rivals": None, "relevance_": None},
    "Network": {"model": SIGLIP.name},
}


def save(estimator: BaseEstimator, folder: Path, *, with_network: bool = False) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise FeldpostError(f"{folder} is not empty. Name a new folder for the model.")
    folder.mkdir(parents=True, exist_ok=True)
    writer = _Writer(folder if with_network else None)
    (folder / "estimator.json").write_text(json.dumps(writer.encode(estimator), indent=1), encoding="utf-8")
    np.savez_compressed(folder / "arrays.npz", *writer.arrays, allow_pickle=False)
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    checksums = {path.relative_to(folder).as_posix(): _checksum(path) for path in files}
    manifest = {"format": FORMAT, "feldpost": __version__, "sha256": checksums}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")


def load(folder: Path) -> Any:
    migration = partial(_migrated, _checked_format(folder))
    tree = json.loads((folder / "estimator.json").read_text(encoding="utf-8"), object_hook=migration)
    with np.load(folder / "arrays.npz", allow_pickle=False) as arrays:
        return _decode(tree, arrays, folder.absolute())


def _migrated(written_in: int, node: dict[str, Any]) -> dict[str, Any]:
    if "state" not in node or written_in == FORMAT:
        return node
    kind = node["class"].rpartition(".")[2]
    state = {_RENAMED_IN_2.get(name, name): held for name, held in node["state"].items()}
    state |= _ADDED_IN_3.get(kind, {})
    # Before format 3 there was one network, and a member's classes were its themes.
    if kind == "WordProbe":
        state["constants"] = {"mapping": [list(pair) for pair in SIGLIP.probe_constants.items()]}
    if kind in ("Siglip", "NetworkOrienter") and not state["network"]:
        settings = {"folder": None, "precision": "int8", "model": SIGLIP.name}
        state["network"] = {"class": "feldpost.pretrained.network.Network", "state": settings}
    if "theme_count_" in state:
        state["columns_"] = list(range(state["theme_count_"]))
    return node | {"state": state, "files": "network"}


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
    def __init__(self, folder: Path | None) -> None:
        """Without a `folder`, no network is written."""
        self.folder = folder
        self.networks: dict[str, str] = {}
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
        node = {"class": f"{kind.__module__}.{kind.__name__}"}
        if isinstance(estimator, Encoder):
            state |= estimator.portable_params()
            node |= {"files": self._export(estimator, self.folder)} if self.folder else {}
        return node | {"state": {name: self.encode(held) for name, held in state.items()}}

    def _export(self, encoder: Encoder, folder: Path) -> str:
        if (key := fingerprint(encoder)) not in self.networks:
            self.networks[key] = f"network-{len(self.networks) + 1}" if self.networks else "network"
            encoder.export(folder / self.networks[key])
        return self.networks[key]


def _decode(node: Any, arrays: Mapping[str, np.ndarray], folder: Path) -> Any:
    if isinstance(node, list):
        return [_decode(held, arrays, folder) for held in node]
    if not isinstance(node, dict):
        return node
    if "array" in node:
        return arrays[node["array"]]
    if "mapping" in node:
        return dict(_decode(node["mapping"], arrays, folder))
    kind = _estimator_class(node["class"])
    estimator = object.__new__(kind)
    vars(estimator).update({key: _decode(held, arrays, folder) for key, held in node["state"].items()})
    if (
        isinstance(estimator, Encoder)
        and (files := folder / Path(node.get("files", "network")).name).is_dir()
    ):
        estimator.use_export(files)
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
