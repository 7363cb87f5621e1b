"""Small files that stand for feldpost's own code among a project's dependencies.

An upgrade must rerun the stages that it changes, but depending on the installed package would write this
machine's paths into `dvc.lock`. A checkout needs no stamps: its stages depend on `src/` itself.
"""

from pathlib import Path

from feldpost import __version__
from feldpost.storage.atomic import write_atomically
from feldpost.storage.fingerprints import PACKAGE, fingerprint

FOLDER = ".feldpost/code"
_WATCHED = (
    "scans",
    "catalogue",
    "orientation",
    "pretrained",
    "descriptors",
    "models",
    "experiments",
    "pipeline",
)


def write_stamps(root: Path) -> list[str]:
    """Bring the stamps up to date, and return their names."""
    stamps = {name: sorted((PACKAGE / name).rglob("*.*")) for name in _WATCHED}
    stamps |= {f"features/{path.name}": [path] for path in (PACKAGE / "features").glob("*.py")}
    for name, files in stamps.items():
        contents = [file.read_bytes() for file in files if "__pycache__" not in file.parts]
        stamp, path = fingerprint(__version__, [content.hex() for content in contents]), root / FOLDER / name
        if not path.exists() or path.read_text(encoding="utf-8") != stamp:
            write_atomically(path, stamp)
    return [f"{FOLDER}/{name}" for name in stamps]
