"""The keywords that a scan holds in itself, as XMP, as IPTC or as Windows writes them."""

from contextlib import suppress
from pathlib import Path

from PIL import Image, IptcImagePlugin
from PIL.ImageFile import ImageFile

from feldpost.formats.exports.keywords import Keyword, Packet

_IPTC_KEYWORDS, _IPTC_CHARACTER_SET, _IPTC_UTF_8 = (2, 25), (1, 90), b"\x1b%G"
_WINDOWS_KEYWORDS = 0x9C9E


def embedded_keywords(scan: Path) -> list[Keyword]:
    """Only the file's head is read. Metadata that cannot be read is not shown by a photo manager either."""
    try:
        picture = Image.open(scan)
    except (OSError, ValueError, Image.DecompressionBombError):
        return []
    keywords: list[Keyword] = []
    with picture:
        for read in (_of_xmp, _of_iptc, _of_windows):
            with suppress(OSError, ValueError, SyntaxError, TypeError):
                known = {part for keyword in keywords for part in keyword}
                keywords += (
                    each for each in read(picture) if each[-1].strip() and (each[1:] or each[0] not in known)
                )
    return keywords


def _of_xmp(picture: ImageFile) -> list[Keyword]:
    return Packet(bytes(picture.info.get("xmp", b"")).rstrip(b"\0")).keywords()


def _of_iptc(picture: ImageFile) -> list[Keyword]:
    fields = IptcImagePlugin.getiptcinfo(picture) or {}
    found = fields.get(_IPTC_KEYWORDS, [])
    encoding = "utf-8" if fields.get(_IPTC_CHARACTER_SET) == _IPTC_UTF_8 else "cp1252"
    return [(each.decode(encoding, "replace"),) for each in (found if isinstance(found, list) else [found])]


def _of_windows(picture: ImageFile) -> list[Keyword]:
    if picture.format == "PNG" and "exif" not in picture.info:
        return []  # Pillow would decode all of it to look.
    text = bytes(picture.getexif().get(_WINDOWS_KEYWORDS, b"")).decode("utf-16-le").rstrip("\0")
    return [(each.strip(),) for each in text.split(";")]
