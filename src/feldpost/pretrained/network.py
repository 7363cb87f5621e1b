"""Run SigLIP on ONNX Runtime, building its graphs on first use."""

import logging
import os
import shutil
import threading
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING

import numpy as np
from filelock import FileLock
from PIL import Image
from platformdirs import user_cache_path

from feldpost.errors import FeldpostError, UsageError
from feldpost.pretrained import weights
from feldpost.pretrained.encoder import Encoder, Encoding
from feldpost.storage.atomic import replacing
from feldpost.storage.cache import DiskCache
from feldpost.storage.fingerprints import fingerprint

if TYPE_CHECKING:
    from onnxruntime import InferenceSession
    from tokenizers import CompiledTokenizer

PRECISIONS = ("int8", "float32")
HEADS_FILE = Path(__file__).with_name("heads.npy")
"""Written by `scripts/train_heads.py`."""
GRAPH_VERSION = "02936871138824079a268441"
"""Any other text, once `towers.py` or `graph.py` builds graphs that give other numbers."""
_sessions: dict[str, "InferenceSession"] = {}
_loading = threading.Lock()


class Network(Encoder):
    """SigLIP's image and text towers.

    `folder` holds the publisher's files. Without it, FELDPOST_WEIGHTS names the folder, or else the files are
    downloaded once.
    """

    prompts = (
        "an old postcard of {}",
        "a vintage postcard about {}",
        "a vintage illustration of {}",
        "an old photograph of {}",
    )
    probe_constants = MappingProxyType(
        {
            "word_logits": 84.0,
            "correction_deviation": 5.5,
            "discriminant_logits": 24.0,
            "scatter_floor": 0.25,
            "twin_logits": 16.0,
        }
    )
    _exported: Path | None = None

    def __init__(self, folder: str | None = None, precision: str = "int8") -> None:
        self.folder = folder
        self.precision = precision

    def __fingerprint__(self) -> str:
        """Only the pinned weights are accepted, so where they lie changes no result."""
        return self._graph_name("image")

    def orientation_heads(self) -> np.ndarray:
        return np.load(HEADS_FILE)

    def text_cache(self) -> DiskCache:
        return DiskCache(graph_cache())

    def use_export(self, folder: Path) -> None:
        self._exported = next(folder.glob("image-*.onnx"))

    def prepare(self) -> None:
        self._graph("image")

    def export(self, folder: Path) -> None:
        self._session("image")  # A damaged graph is not passed on.
        graph = self._graph("image")
        with replacing(folder / graph.name) as scratch:
            shutil.copyfile(graph, scratch)

    def embed_image(self, pixels: np.ndarray) -> Encoding:
        """The picture is squashed to a square, as the publisher does."""
        session = self._session("image")
        size = session.get_inputs()[0].shape[:2]
        square = np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC))
        embedding, layout = session.run(["embedding", "layout"], {"pixels": square})
        return Encoding(embedding, layout.ravel())

    def embed_text(self, text: str) -> np.ndarray:
        """Only the first 63 tokens, some 45 words, count."""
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
                    _sessions[name] = self._load(tower)
        return _sessions[name]

    def _load(self, tower: str) -> "InferenceSession":
        path = self._graph(tower)
        try:
            return _open_graph(path)
        except FeldpostError:
            if path.parent != graph_cache():
                raise
            path.unlink(missing_ok=True)
            return _open_graph(self._graph(tower))

    def _graph_name(self, tower: str) -> str:
        if self.precision not in PRECISIONS:
            raise UsageError(f"The network's precision is {self.precision!r}; use one of {PRECISIONS}.")
        exported = self._exported_graph(tower)
        return exported.name if exported else f"{tower}-{self.precision}-{_graph_version()}.onnx"

    def _exported_graph(self, tower: str) -> Path | None:
        """A cluster's worker may not see the model's folder, and then builds its own graph."""
        return self._exported if tower == "image" and self._exported and self._exported.exists() else None

    def _graph(self, tower: str) -> Path:
        if exported := self._exported_graph(tower):
            return exported
        folders, path = self._folders(), graph_cache() / self._graph_name(tower)
        if not path.is_file():
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_name("building.lock")):
                if not path.is_file():
                    source = folders[0] if folders else weights.download()
                    self._build(tower, source, path)
        return path

    def _folders(self) -> list[Path]:
        """The folders that the user named, the most specific first."""
        folders = []
        for named in filter(None, (self.folder, os.environ.get("FELDPOST_WEIGHTS"))):
            folder = Path(named).expanduser()
            if not weights.holds_weights(folder):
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
    return fingerprint(weights.CHECKSUMS, GRAPH_VERSION)


def graph_cache() -> Path:
    return Path(os.environ.get("FELDPOST_NETWORK_CACHE") or user_cache_path("feldpost-network"))


def _open_graph(path: Path) -> "InferenceSession":
    import onnxruntime
    from onnxruntime.capi.onnxruntime_pybind11_state import (
        Fail,
        InvalidArgument,
        InvalidGraph,
        InvalidProtobuf,
    )

    onnxruntime.disable_telemetry_events()  # For Windows builds that trace through the system.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # The workers are the threads.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # Fused as built.
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except (Fail, InvalidArgument, InvalidGraph, InvalidProtobuf) as error:
        raise FeldpostError(f"{path} is damaged. Export or copy the model again.") from error


@cache
def _tokenizer(session: "InferenceSession") -> "CompiledTokenizer":
    from tokenizers import Tokenizer

    return Tokenizer.from_str(session.get_modelmeta().custom_metadata_map["tokenizer"]).compile()
