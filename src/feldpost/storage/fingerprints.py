"""Short names for content, settings and code, from which cache keys are made."""

import hashlib
import json
import re
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

PACKAGE = Path(__file__).parents[1]
_IMPORTED = re.compile(r"^\s*from feldpost\.([\w.]+) import (\w+)?", re.MULTILINE)
# Their code decides where and when a result is computed, never what it is.
_PLUMBING = ("errors", "storage", "workers", "scans.card")


def fingerprint(*parts: Any) -> str:
    """A digest of JSON values, arrays, and objects whose attributes are such."""
    return hashlib.sha256(json.dumps(parts, default=_plain, sort_keys=True).encode()).hexdigest()[:24]


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return [value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).hexdigest()]
    if isinstance(value, np.generic):
        return value.item()
    if hasattr(value, "__fingerprint__"):  # For an object with attributes that change no result.
        return value.__fingerprint__()
    public = {name: held for name, held in vars(value).items() if not name.startswith("_")}
    return [type(value).__name__, public]


@cache
def code_version(module: str) -> str:
    """A digest of a feldpost module's source and of all that it imports from feldpost."""
    sources: dict[str, str] = {}
    waiting = [module.removeprefix("feldpost.")]
    while waiting:
        name = waiting.pop()
        path = PACKAGE.joinpath(*name.split(".")).with_suffix(".py")
        if name not in sources and not name.startswith(_PLUMBING) and path.is_file():
            sources[name] = path.read_text(encoding="utf-8")
            for parent, member in _IMPORTED.findall(sources[name]):
                waiting += [parent, f"{parent}.{member}"] if member else [parent]
    return fingerprint(sources)
