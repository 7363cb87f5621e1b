"""Tell a file's format from its first bytes, and what its name claims."""

import re

HEAD_BYTES = 32

# The first match wins. Short signatures take in the bytes after them, so that no text file matches.
_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "camera raw": rb"II\*\0.{4}CR|II\*\0.{4}IIII|IIR[OS]\x08\0|MMOR\0|IIU\0|FUJIFILMCCD-RAW|.{4}ftypcrx ",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "JPEG 2000": rb"\0\0\0\x0cjP  \r\n\x87\n|\xff\x4f\xff\x51",
    "WebP": rb"RIFF.{4}WEBP",
    "AVIF": rb".{4}ftypavi[fs]",
    "BMP": rb"BM.{13}\0\0\0",
    "GIF": rb"GIF8[79]a",
    "PNM": rb"P[1-6]\r?\n(#|\d+\s+\d+\s)|P[56] \d+ \d+ (255|65535)\s",
    "PDF": rb"%PDF-",
    "PostScript": rb"%!PS|\xc5\xd0\xd3\xc6",
    "Photoshop": rb"8BPS\0",
    "HEIC": rb".{4}ftyp(hei[cxms]|hev[cx]|m[is]f1)",
    "JPEG XL": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "DjVu": rb"AT&TFORM",
}
_READ = {
    "JPEG": "jpg jpeg jpe jfif",
    "PNG": "png",
    "TIFF": "tif tiff btf ptif",
    "JPEG 2000": "jp2 j2k j2c jpf jpx",
    "WebP": "webp",
    "AVIF": "avif",
    "BMP": "bmp",
    "GIF": "gif",
    "PNM": "pbm pgm ppm pnm",
}
# Pictures all the same: such a file must fail with advice, not be skipped like junk.
_NOT_READ = {
    "camera raw": "dng cr2 cr3 nef arw orf raf rw2 pef srw iiq 3fr fff",
    "PDF": "pdf",
    "PostScript": "eps",
    "Photoshop": "psd psb",
    "HEIC": "heic heif",
    "JPEG XL": "jxl",
    "DjVu": "djvu",
    "Photo CD": "pcd",
    "PCX": "pcx",
    "Targa": "tga",
}
_FORMAT_BY_SUFFIX = {
    suffix: name for name, suffixes in (_READ | _NOT_READ).items() for suffix in suffixes.split()
}


def format_of(head: bytes) -> str | None:
    return next((name for name, start in _SIGNATURES.items() if re.match(start, head, re.DOTALL)), None)


def looks_like_picture(name: str) -> bool:
    """Whether a name claims a picture: `card.tif` does; `card.tif.xmp` and macOS's `._card.tif` do not."""
    return _claimed_format(name) is not None


def _claimed_format(name: str) -> str | None:
    last_part = name.replace("\\", "/").rpartition("/")[2]
    _, dot, suffix = last_part.rpartition(".")
    return _FORMAT_BY_SUFFIX.get(suffix.lower()) if dot and not last_part.startswith("._") else None


def unread_format(format_name: str | None, name: str) -> str | None:
    """The file's format, if it is one of those that are not read."""
    claimed = _claimed_format(name)
    # Many raw files are a TIFF of a small preview, with the picture in a private part.
    if format_name is None or (format_name, claimed) == ("TIFF", "camera raw"):
        format_name = claimed
    return format_name if format_name in _NOT_READ else None


def unread_message(format_name: str) -> str:
    return f"feldpost does not read {format_name} files. Export the picture as TIFF, JPEG or PNG."
