"""Run SigLIP on ONNX Runtime, building its graphs on first use."""

import logging
import os
import shutil
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from filelock import FileLock
from PIL import Image
from platformdirs import user_cache_path
from sklearn.base import BaseEstimator

from feldpost.errors import FeldpostError, UsageError
from feldpost.pretrained import weights
from feldpost.storage.atomic import replacing
from feldpost.storage.fingerprints import code_version, fingerprint

if TYPE_CHECKING:
    from onnxruntime import InferenceSession
    from tokenizers import CompiledTokenizer

PRECISIONS = ("int8", "float32")
_sessions: dict[str, "InferenceSession"] = {}
_loading = threading.Lock()


@dataclass(frozen=True)
class Look:
    """What one pass of the image tower gives."""

    embedding: np.ndarray
    """(768,), of length 1."""
    layout: np.ndarray
    """(3072,): how the tokens of the middle layers vary down and across the picture."""


class Network(BaseEstimator):
    """The pretrained image and text towers.

    `folder` holds the publisher's files, or the graphs that `export` wrote. Without it, FELDPOST_WEIGHTS
    names the folder, or else the files are downloaded once.
    """

    _carried: Path | None = None

    def __init__(self, folder: str | None = None, precision: str = "int8") -> None:
        self.folder = folder
        self.precision = precision

    def __fingerprint__(self) -> str:
        """Only the pinned weights are accepted, so where they lie changes no result."""
        return self._graph_name("image")

    def carry(self, folder: Path) -> None:
        """Run pictures through the graph that `export` put there, whichever release built it."""
        self._carried = next(folder.glob("image-*.onnx"))

    def prepare(self) -> None:
        """Have the image graph ready, so that any download comes before the first card."""
        self._graph("image")

    def export(self, folder: Path) -> None:
        """Put into `folder` all that is needed to run pictures offline."""
        graph = self._graph("image")
        with replacing(folder / graph.name) as scratch:
            shutil.copyfile(graph, scratch)

    def look(self, pixels: np.ndarray) -> Look:
        """Run one (height, width, 3) sRGB picture, squashed to a square as the publisher does."""
        session = self._session("image")
        size = session.get_inputs()[0].shape[:2]
        square = np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC))
        embedding, layout = session.run(["embedding", "layout"], {"pixels": square})
        return Look(embedding, layout.ravel())

    def read(self, text: str) -> np.ndarray:
        """A text's unit embedding. Only its first 63 tokens, some 45 words, count."""
        session = self._session("text")
        *words, end = _tokenizer(session).encode(text).ids
        length = session.get_inputs()[0].shape[1]
        tokens = (words[: length - 1] + [end] * length)[:length]  # The end mark also pads.
        return session.run(None, {"tokens": np.array([tokens], np.int64)})[0]

    def _session(self, tower: str) -> "InferenceSession":
        name = self._graph_name(tower)
        if name not in _sessions:
            with _loading:
                if name not in _sessions:
                    _sessions[name] = _load(self._graph(tower))
        return _sessions[name]

    def _graph_name(self, tower: str) -> str:
        if self.precision not in PRECISIONS:
            raise UsageError(f"The network's precision is {self.precision!r}; use one of {PRECISIONS}.")
        carried = self._carried_graph(tower)
        return carried.name if carried else f"{tower}-{self.precision}-{_graph_version()}.onnx"

    def _carried_graph(self, tower: str) -> Path | None:
        """A cluster's worker may not see the model's folder, and then builds its own graph."""
        return self._carried if tower == "image" and self._carried and self._carried.exists() else None

    def _graph(self, tower: str) -> Path:
        if carried := self._carried_graph(tower):
            return carried
        name, folders = self._graph_name(tower), self._folders()
        for folder in folders:
            if (folder / name).is_file():
                return folder / name
        path = graph_cache() / name
        if not path.is_file():
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_name("building.lock")):
                if not path.is_file():
                    source = next(filter(weights.holds_weights, folders), None) or weights.download()
                    self._build(tower, source, path)
        return path

    def _folders(self) -> list[Path]:
        """The folders that the user named, the most specific first."""
        folders = []
        for named in filter(None, (self.folder, os.environ.get("FELDPOST_WEIGHTS"))):
            folder = Path(named).expanduser()
            if not weights.holds_weights(folder) and not any(folder.glob("image-*.onnx")):
                raise UsageError(f"The folder {folder} should hold {weights.SOURCE}, but does not.")
            folders.append(folder)
        return folders

    def _build(self, tower: str, source: Path, path: Path) -> None:
        from feldpost.pretrained.towers import build

        logging.getLogger("feldpost").info("Preparing the network's %s tower. This happens once.", tower)
        weights.verify(source)
        with replacing(path) as scratch:
            build(tower, self.precision, source / weights.WEIGHTS, source / weights.TOKENIZER, scratch)


def _graph_version() -> str:
    return fingerprint(weights.CHECKSUMS, code_version("feldpost.pretrained.towers"))


def graph_cache() -> Path:
    return Path(os.environ.get("FELDPOST_NETWORK_CACHE") or user_cache_path("feldpost-network"))


def _load(path: Path) -> "InferenceSession":
    import onnxruntime
    from onnxruntime.capi.onnxruntime_pybind11_state import InvalidProtobuf

    onnxruntime.disable_telemetry_events()  # For Windows builds that trace through the system.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # The workers are the threads.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # Fused as built.
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except InvalidProtobuf as error:
        raise FeldpostError(f"{path} is damaged. Delete it, or copy the model's folder again.") from error


@cache
def _tokenizer(session: "InferenceSession") -> "CompiledTokenizer":
    from tokenizers import Tokenizer

    return Tokenizer.from_str(session.get_modelmeta().custom_metadata_map["tokenizer"]).compile()
