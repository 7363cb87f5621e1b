"""Small files that stand for feldpost's own code among a project's dependencies.

An upgrade must rerun the stages that it changes, but depending on the installed package would write this
machine's paths into `dvc.lock`. A checkout needs no stamps: its stages depend on `src/` itself.
"""

from pathlib import Path

from feldpost import __version__
from feldpost.storage.atomic import write_atomically
from feldpost.storage.fingerprints import fingerprint

FOLDER = ".feldpost/code"
PACKAGE = Path(__file__).parents[1]
_IN_FORMAT_1 = "      - ${code}/catalogue\n"
_WATCHED = (
    "scans",
    "collection",
    "formats",
    "orientation",
    "pretrained",
    "descriptors",
    "models",
    "experiments",
    "pipeline",
)


def migrate_stages(root: Path, has_themes_per_card: bool) -> None:
    """Let the stages of an earlier format watch the packages and the settings that there are now."""
    stages = earlier = (root / "dvc.yaml").read_text(encoding="utf-8")
    packages = "".join(_IN_FORMAT_1.replace("catalogue", name) for name in ("collection", "formats"))
    stages = stages.replace(_IN_FORMAT_1, packages)
    stages = stages.replace("params: [features, cards, forest", "params: [features, cards, network, forest")
    if has_themes_per_card:  # DVC refuses to watch a key that is not there.
        stages = stages.replace("params: [data, cards]", "params: [data, cards, themes_per_card]")
    if stages != earlier:
        write_atomically(root / "dvc.yaml", stages)
        (root / FOLDER / "catalogue").unlink(missing_ok=True)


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
