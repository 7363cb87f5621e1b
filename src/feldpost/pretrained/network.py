"""Run SigLIP on ONNX Runtime, building its graphs on first use."""

import logging
import os
import shutil
import threading
from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from filelock import FileLock
from PIL import Image

from feldpost.errors import FeldpostError, UsageError
from feldpost.pretrained import weights
from feldpost.pretrained.checkpoints import CAREFUL, DEFAULT, PINNED, Checkpoint
from feldpost.pretrained.encoder import Encoder, Encoding
from feldpost.pretrained.weights import graph_cache
from feldpost.storage.atomic import replacing
from feldpost.storage.cache import DiskCache
from feldpost.storage.fingerprints import fingerprint

if TYPE_CHECKING:
    from onnxruntime import InferenceSession
    from tokenizers import CompiledTokenizer

PRECISIONS = ("int8", "float32")
GRAPH_VERSION = "02936871138824079a268441"
"""Any other text, once `towers.py` or `graph.py` builds graphs that give other numbers."""
_sessions: dict[str, "InferenceSession"] = {}
_loading = threading.Lock()


class Network(Encoder):
    """SigLIP's image and text towers.

    `model` names a checkpoint on Hugging Face, which is downloaded once, and `folder` holds the publisher's
    files of one instead. With neither, it is the one in FELDPOST_WEIGHTS, or else SigLIP 2 base.
    """

    _exported: Path | None = None

    def __init__(self, folder: str | None = None, precision: str = "int8", model: str | None = None) -> None:
        self.folder = folder
        self.precision = precision
        self.model = model

    def __fingerprint__(self) -> str:
        """Weights are known by their content, so where they lie changes no result."""
        return self._graph_name("image")

    def set_params(self, **params: Any) -> Self:
        self.__dict__.pop("_checkpoint", None)
        return super().set_params(**params)

    @property
    def name(self) -> str:
        return self.model if self.model and not self.folder else self._checkpoint.name

    @property
    def prompts(self) -> tuple[str, ...]:
        return self._checkpoint.prompts

    @property
    def query_prompts(self) -> tuple[str, ...]:
        return self._checkpoint.query_prompts

    @property
    def probe_constants(self) -> Mapping[str, float]:
        return self._checkpoint.probe_constants

    def portable_params(self) -> dict[str, Any]:
        return {"folder": None, "model": self.name}

    def for_turning(self) -> Encoder:
        has_heads = self.name in PINNED and PINNED[self.name].heads_file.exists()
        return self if has_heads else self._other(DEFAULT)

    def for_doubts(self) -> Encoder:
        return self._other(CAREFUL)

    def orientation_heads(self) -> np.ndarray:
        return np.load(self._checkpoint.heads_file)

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
        square = np.asarray(Image.fromarray(pixels).resize(size, _resample(session)))
        embedding, layout = session.run(["embedding", "layout"], {"pixels": square})
        return Encoding(embedding, layout.ravel())

    def embed_text(self, text: str) -> np.ndarray:
        """Only the first 63 tokens, some 45 words, count."""
        session = self._session("text")
        *words, end = _tokenizer(session).encode(text.lower()).ids
        length = session.get_inputs()[0].shape[1]
        tokens = [*words[: length - 1], end, *(_padding(session) or [end]) * length][:length]
        return session.run(None, {"tokens": np.array([tokens], np.int64)})[0]

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        named = self.folder or (None if self.model else os.environ.get("FELDPOST_WEIGHTS"))
        if named and (self.folder or not _holds_networks(Path(named).expanduser())):
            return weights.identify(Path(named).expanduser())
        return PINNED.get(self.model or DEFAULT) or weights.identify(self._source())

    def _other(self, model: str) -> "Network":
        """On a machine with no connection, it lies in a folder of its own name inside this one's."""
        inside = self.folder and Path(self.folder).expanduser() / PINNED[model].short_name
        return Network(str(inside) if inside and inside.is_dir() else None, self.precision, model)

    def _source(self) -> Path:
        """The folder of the publisher's files."""
        if self.folder:
            return Path(self.folder).expanduser()
        name = self.model or self._checkpoint.name
        if named := os.environ.get("FELDPOST_WEIGHTS"):
            folder = Path(named).expanduser()
            if weights.holds_weights(inside := folder / name.rpartition("/")[2]):
                return inside
            if not _holds_networks(folder) and weights.identify(folder).name == name:
                return folder
        return weights.download(name)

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
        return exported.name if exported else f"{tower}-{self.precision}-{_version(self._checkpoint)}.onnx"

    def _exported_graph(self, tower: str) -> Path | None:
        """A cluster's worker may not see the model's folder, and then builds its own graph."""
        return self._exported if tower == "image" and self._exported and self._exported.exists() else None

    def _graph(self, tower: str) -> Path:
        if exported := self._exported_graph(tower):
            return exported
        path = graph_cache() / self._graph_name(tower)
        if not path.is_file():
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_name("building.lock")):
                if not path.is_file():
                    self._build(tower, self._source(), path)
        return path

    def _build(self, tower: str, source: Path, path: Path) -> None:
        from safetensors import SafetensorError

        from feldpost.pretrained.towers import build

        logging.getLogger("feldpost").info("Preparing the network's %s tower. This happens once.", tower)
        checkpoint = self._checkpoint
        if weights.identify(source).checksums != checkpoint.checksums:
            raise UsageError(f"The network in {source} is damaged. feldpost needs {checkpoint.source}.")
        try:
            build(tower, self.precision, checkpoint, source, path)
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise UsageError(
                f"The weights in {source} are damaged, or are not SigLIP's in 16 or 32 bits ({error!r})."
            ) from error


def _holds_networks(folder: Path) -> bool:
    """Whether it only has folders of networks, and is none itself."""
    return not weights.holds_weights(folder) and any(map(weights.holds_weights, folder.glob("*/")))


def _version(checkpoint: Checkpoint) -> str:
    return fingerprint(checkpoint.checksums, GRAPH_VERSION)


def _open_graph(path: Path) -> "InferenceSession":
    import onnxruntime
    from onnxruntime.capi.onnxruntime_pybind11_state import (
        Fail,
        InvalidArgument,
        InvalidGraph,
        InvalidProtobuf,
        RuntimeException,
    )

    onnxruntime.disable_telemetry_events()  # For Windows builds that trace through the system.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # The workers are the threads.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # Fused as built.
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except (Fail, InvalidArgument, InvalidGraph, InvalidProtobuf, RuntimeException) as error:
        raise FeldpostError(f"{path} is damaged. Export or copy the model again.") from error


@cache
def _resample(session: "InferenceSession") -> Image.Resampling:
    return Image.Resampling(int(_notes(session).get("resample", Image.Resampling.BICUBIC)))


@cache
def _padding(session: "InferenceSession") -> list[int]:
    """Empty if the end mark also pads."""
    return [*map(int, _notes(session).get("padding", "").split())]


def _notes(session: "InferenceSession") -> dict[str, str]:
    return session.get_modelmeta().custom_metadata_map


@cache
def _tokenizer(session: "InferenceSession") -> "CompiledTokenizer":
    from tokenizers import Tokenizer

    return Tokenizer.from_str(_notes(session)["tokenizer"]).compile()
