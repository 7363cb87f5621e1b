"""The names of themes."""

import re
import unicodedata
from functools import lru_cache

from feldpost.errors import UsageError

LONGEST_THEME = 200
_AUTOCORRECTED = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")
_INVISIBLE = re.compile(
    r"[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\ud800-\udfff\ufeff\ufffe\uffff]"
)


def tidy(text: str) -> str:
    """The text as it looks: in one Unicode form, without stray spaces and invisible characters."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


@lru_cache(maxsize=4096)
def theme_key(name: str) -> str:
    """Equal for names of one theme: case, spaces, Unicode form and the style of quotes do not count."""
    return unicodedata.normalize("NFKC", tidy(name).casefold()).translate(_AUTOCORRECTED)


@lru_cache(maxsize=4096)
def valid_theme(name: str) -> str:
    name = tidy(name)
    if not name or ";" in name or len(name) > LONGEST_THEME:
        raise UsageError(
            f"{name[:40]!r} cannot be a theme: a name has 1 to {LONGEST_THEME} characters and no `;`, which "
            "separates themes in sheets and catalogues."
        )
    return name
