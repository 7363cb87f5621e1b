"""The publisher's files, at one pinned revision."""

import hashlib
import logging
from pathlib import Path

from feldpost.errors import FeldpostError, UsageError

REPOSITORY = "google/siglip-base-patch16-224"
REVISION = "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"
CHECKSUMS = {
    WEIGHTS: "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
    TOKENIZER: "c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920",
}
SOURCE = f"{WEIGHTS} and {TOKENIZER} from https://huggingface.co/{REPOSITORY}/tree/{REVISION}"


def holds_weights(folder: Path) -> bool:
    return all((folder / name).is_file() for name in CHECKSUMS)


def verify(folder: Path) -> None:
    """Refuse other weights: the shipped heads and every cached vector hold for the pinned ones alone."""
    for name, expected in CHECKSUMS.items():
        with (folder / name).open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != expected:
                raise UsageError(
                    f"{folder / name} is damaged or belongs to another model. feldpost needs {SOURCE}."
                )


def download() -> Path:
    """The folder of the files in Hugging Face's cache. The network is used only if they are missing."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    kept = try_to_load_from_cache(REPOSITORY, WEIGHTS, revision=REVISION)
    if isinstance(kept, str) and holds_weights(Path(kept).parent):
        return Path(kept).parent
    logging.getLogger("feldpost").info(
        "Downloading the pretrained network %s (815 MB) from Hugging Face. This happens once, "
        "and none of your files are sent.",
        REPOSITORY,
    )
    try:
        # A download retries for half a minute; this tells at once that there is no connection.
        get_hf_file_metadata(hf_hub_url(REPOSITORY, TOKENIZER, revision=REVISION), token=False)
        paths = [hf_hub_download(REPOSITORY, name, revision=REVISION, token=False) for name in CHECKSUMS]
    except Exception as error:  # Its HTTP and Xet clients share no base class for their errors.
        raise FeldpostError(
            f"The pretrained network could not be downloaded ({type(error).__name__}: "
            f"{str(error).partition(chr(10))[0]}).\n"
            f"To work without a connection, copy {SOURCE} into a folder, and name that folder in "
            "FELDPOST_WEIGHTS or as `network.folder` in params.yaml. To train without the network, "
            "drop siglip from `features` and leave `orientation` at auto."
        ) from error
    return Path(paths[0]).parent
