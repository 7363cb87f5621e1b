"""Short names for content and settings, from which cache keys are made.

Each cached step also names a version of its own. Raise it when the step's result changes, and only then.
"""

import hashlib
import json
from typing import Any

import numpy as np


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
