"""The publisher's files: which checkpoint a folder holds, and downloading one."""

import hashlib
import json
import logging
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from feldpost.errors import FeldpostError, UsageError
from feldpost.pretrained.checkpoints import PINNED, SIGLIP, SIGLIP_2, TOKENIZER, WEIGHTS, Checkpoint
from feldpost.storage.cache import DiskCache
from feldpost.storage.fingerprints import fingerprint

_SETTINGS = ("config.json", "preprocessor_config.json", "tokenizer_config.json")
_TOWERS = {"image": "vision_config", "text": "text_config"}


def graph_cache() -> Path:
    return Path(os.environ.get("FELDPOST_NETWORK_CACHE") or user_cache_path("feldpost-network"))


def weight_files(folder: Path) -> list[Path]:
    """The largest checkpoints come in several parts."""
    return sorted(folder.glob("model*.safetensors"))


def holds_weights(folder: Path) -> bool:
    return bool(weight_files(folder)) and (folder / TOKENIZER).is_file()


def identify(folder: Path) -> Checkpoint:
    """By the files' content. One that is not pinned also needs the publisher's small settings files."""
    if not holds_weights(folder):
        raise UsageError(f"The folder {folder} should hold {SIGLIP_2.source}, but does not.")
    checksums = {path.name: _checksum(path) for path in (*weight_files(folder), folder / TOKENIZER)}
    if pinned := [each for each in PINNED.values() if each.checksums == checksums]:
        return pinned[0]
    try:
        config, pictures, texts = (json.loads((folder / name).read_bytes()) for name in _SETTINGS)
        if not config["model_type"].startswith("siglip"):
            raise UsageError(f"{folder} holds a {config['model_type']} model. feldpost runs only SigLIP.")
        padding = texts["pad_token"]
        return replace(
            SIGLIP_2 if padding == SIGLIP_2.padding else SIGLIP,
            name=f"sha256-{fingerprint(checksums)}",
            checksums=checksums,
            resample=pictures["resample"],
            padding=padding if isinstance(padding, str) else padding["content"],
            revision=None,
            attention_heads={
                tower: heads
                for tower, section in _TOWERS.items()
                if (heads := config[section].get("num_attention_heads"))
            },
            side=config["vision_config"].get("image_size"),
        )
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UsageError(
            f"The network in {folder} is damaged, or is one that also needs the publisher's "
            f"{', '.join(_SETTINGS)} beside it ({error!r})."
        ) from error


def download(name: str) -> Path:
    """The folder of the files in Hugging Face's cache. The network is used only if they are missing."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    pinned, (repository, _, revision) = PINNED.get(name), name.partition("@")
    if "/" not in name:
        raise UsageError(
            f"{name!r} is no network on Hugging Face, such as {SIGLIP_2.name}. A folder with a network's "
            "files is named in FELDPOST_WEIGHTS, or as `network.folder` in params.yaml."
        )
    where = {"revision": pinned.revision if pinned else revision or None}
    try:
        last = try_to_load_from_cache(repository, TOKENIZER, **where)
        if isinstance(last, str) and holds_weights(Path(last).parent):
            return Path(last).parent
        size = f" ({pinned.megabytes:,} MB)" if pinned else ""
        logging.getLogger("feldpost").info(
            "Downloading the pretrained network %s from Hugging Face. This happens once, "
            "and none of your files are sent.",
            name + size,
        )
        # A download retries for half a minute; this tells at once that there is no connection.
        get_hf_file_metadata(hf_hub_url(repository, TOKENIZER, **where), token=False)
        files = [WEIGHTS] if pinned else [*_SETTINGS, *_parts(repository, where["revision"])]
        paths = [hf_hub_download(repository, file, token=False, **where) for file in (*files, TOKENIZER)]  # type: ignore[call-overload]
    except Exception as error:  # Its HTTP and Xet clients share no base class for their errors.
        raise FeldpostError(
            f"The pretrained network {name} could not be downloaded ({type(error).__name__}: "
            f"{str(error).partition(chr(10))[0]}).\n"
            f"To work without a connection, copy {pinned.source if pinned else 'its files'} into a folder, "
            "and name that folder in FELDPOST_WEIGHTS or as `network.folder` in params.yaml. To train "
            "without the network, drop siglip from `features` and leave `orientation` at auto."
        ) from error
    return Path(paths[0]).parent


def _parts(repository: str, revision: str | None) -> list[str]:
    from huggingface_hub import file_exists, hf_hub_download

    if file_exists(repository, WEIGHTS, revision=revision, token=False):
        return [WEIGHTS]
    index = hf_hub_download(repository, f"{WEIGHTS}.index.json", revision=revision, token=False)
    return sorted(set(json.loads(Path(index).read_bytes())["weight_map"].values()))


def _checksum(path: Path) -> str:
    """Gigabytes are hashed once, for as long as the file stays as it is."""

    def compute() -> np.ndarray:
        with path.open("rb") as file:
            return np.frombuffer(hashlib.file_digest(file, "sha256").digest(), np.uint8)

    status = path.stat()
    stamp = str(path.resolve()), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return DiskCache(graph_cache()).remember(fingerprint("checksum", stamp), compute).tobytes().hex()
