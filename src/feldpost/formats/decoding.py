"""A CSV file's bytes as text: the right letters, or a message."""

import re
from pathlib import Path

from feldpost.errors import FeldpostError

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1250", "cp1251")
_CLEAR_LEAD = 1.5
_SUSPECT = re.compile(
    rb"[\x81\x83\x86-\x8b\x8d-\x90\x98-\x9b\x9d-\x9f]|\x9c(?![ui])|[a-z][\x85\x95-\x97\xa7\xb3\xb9][a-z]|[a-z\d][\xd0-\xd5]|\s[\xd0\xd1]\s"
)
"""Rare in Windows-1252, while Mac Roman and Windows-1250 have their commonest letters there."""
_NOT_WESTERN = re.compile(
    r"[ìòù][a-z]|eò|ñ(?![aeiouáéíóú])|õ(?!e)|è[aeiouáí]|[cdijz]ê(?![cmnpqtv])|ê[bdgk]"
    r"|[a-z]{2}º|þ|[³¹][a-z]|\bÿ|\w\u2018\w"
)
"""How Central European letters come out in Windows-1252. Few Western words are spelt so."""
_FEW_WORDS = 5
_ADVICE = 'Save it as "CSV UTF-8" or XLSX.'


def decode(path: Path, content: bytes) -> str:
    import chardet

    # Text in Mac Roman has some of these bytes, and without them Windows' text would be mistaken for it.
    encodings = [*_ENCODINGS, *["mac-roman"] * bool(_SUSPECT.search(content) or b"\x92" in content)]
    guesses = chardet.detect_all(
        content, ignore_threshold=True, max_bytes=len(content) or 1, include_encodings=encodings
    )
    readings: dict[str, float] = {}
    for guess in guesses:
        readings.setdefault(content.decode(guess["encoding"] or "utf-8", "replace"), guess["confidence"])
    text = next(iter(readings))
    if "\0" in text:
        raise FeldpostError(f"{path} is not a text file that feldpost can read. {_ADVICE}")
    if not str(guesses[0]["encoding"]).lower().startswith("utf"):
        _refuse_damaged_utf_8(path, content)
        text = _unless_ambiguous(path, content, readings)
    if "\ufffd" in text and "\ufffd".encode() not in content:
        _refuse_damaged_utf_8(path, content, always=True)
    return text


def _refuse_damaged_utf_8(path: Path, content: bytes, *, always: bool = False) -> None:
    """Read in a legacy encoding, all of its sound letters would be garbled for the sake of one bad byte."""
    text = content.decode("utf-8", "replace")
    bad = text.count("\ufffd")
    if bad and (always or len(re.findall(r"[^\0-\x7f]", text)) >= 2 * bad):
        lines = enumerate(text.splitlines(), 1)
        number, line = next((number, line) for number, line in lines if "\ufffd" in line)
        raise FeldpostError(
            f"{path}, line {number}: {_word_at(line, line.index(chr(0xFFFD)))!r} is not UTF-8, as the rest "
            f"of the file is. Type it again. {_ADVICE}"
        )


def _unless_ambiguous(path: Path, content: bytes, readings: dict[str, float]) -> str:
    """A few short words can suit several encodings. The commonest, Windows-1252, then wins if it can."""
    lead, western = max(readings.values()), content.decode("cp1252", "replace")
    accented = {word for word in re.findall(r"[^\s,;|]+", western) if not word.isascii()}
    is_suspect = _SUSPECT.search(content) or (len(accented) <= _FEW_WORDS and _NOT_WESTERN.search(western))
    close = [text for text, confidence in readings.items() if _CLEAR_LEAD * confidence >= lead]
    if western in close and not is_suspect:
        return western
    if close[1:] or close == [western]:
        best, other, *_ = dict.fromkeys([*readings, content.decode("mac-roman")])
        at = next(at for at, letters in enumerate(zip(best, other, strict=False)) if len({*letters}) > 1)
        words = " or ".join(repr(_word_at(text, at)) for text in (best, other))
        raise FeldpostError(f"{path} does not say its encoding, and could mean {words}. {_ADVICE}")
    return close[0]


def _word_at(text: str, at: int) -> str:
    start = max(0, at - 20)
    words = re.finditer(r'[^\s,;|"]+', text[start : at + 20])
    return next((word[0] for word in words if word.end() > at - start), text[at])
