"""What a scan holds in itself: its XMP, and keywords as IPTC or as Windows writes them."""

import re
from contextlib import suppress
from pathlib import Path

from PIL import Image, IptcImagePlugin
from PIL.ImageFile import ImageFile

from feldpost.formats.exports.keywords import Embedded, Keyword, Packet

_IPTC_KEYWORDS, _WINDOWS_KEYWORDS = (2, 25), 0x9C9E
_UNREADABLE = (OSError, ValueError, SyntaxError, TypeError, Image.DecompressionBombError)


def embedded_in(scan: Path) -> Embedded:
    """Only the file's head is read. Metadata that cannot be read is not shown by a photo manager either."""
    keywords: list[Keyword] = []
    roles: set[str] = set()
    with suppress(*_UNREADABLE), Image.open(scan) as picture:
        with suppress(*_UNREADABLE):
            packet = Packet(_xmp(picture, scan))
            keywords, roles = packet.keywords(), packet.roles()
        for read in (_of_iptc, _of_windows):
            with suppress(*_UNREADABLE):
                known = {"", *(part for keyword in keywords for part in keyword)}
                keywords += ((text,) for text in map(str.strip, read(picture)) if text not in known)
    return Embedded(keywords, roles)


def _xmp(picture: ImageFile, scan: Path) -> bytes:
    if picture.format != "JPEG2000":
        return bytes(picture.info.get("xmp", b"")).rstrip(b"\0")
    with scan.open("rb") as file:  # Pillow passes over its box.
        return next(iter(re.findall(rb"<x:xmpmeta.*?</x:xmpmeta>", file.read(1_000_000), re.DOTALL)), b"")


def _of_iptc(picture: ImageFile) -> list[str]:
    found = (IptcImagePlugin.getiptcinfo(picture) or {}).get(_IPTC_KEYWORDS, [])
    texts = found if isinstance(found, list) else [found]
    with suppress(UnicodeError):  # Many programs write UTF-8 without saying so.
        return [each.decode() for each in texts]
    return [each.decode("cp1252", "replace") for each in texts]


def _of_windows(picture: ImageFile) -> list[str]:
    if picture.format == "PNG" and "exif" not in picture.info:
        return []  # Pillow would decode all of it to look.
    return bytes(picture.getexif().get(_WINDOWS_KEYWORDS, b"")).decode("utf-16-le").rstrip("\0").split(";")
