"""A scan and the cards on it, decoded only when the cache lacks something."""

import hashlib
import os
import time
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from stat import S_ISREG

import cv2
import numpy as np

from feldpost.errors import NotAPictureError, UnreadableScanError
from feldpost.scans.card import Card, Pixels
from feldpost.scans.cut import Cut, cut_pixels, cut_scan
from feldpost.scans.duplicates import signature
from feldpost.scans.formats import looks_like_picture
from feldpost.storage.cache import Cache, DiskCache
from feldpost.storage.fingerprints import code_version, fingerprint

Source = Path | bytes | np.ndarray
THUMBNAIL_SIDE = 256
# Some file systems keep times to two seconds, so a younger file could change again unseen.
_SETTLED_NS = 3_000_000_000
_QUICKLY_HASHED_BYTES = 500_000_000


@dataclass(frozen=True)
class Place:
    """Where a card lies in its file."""

    page: int
    corners: tuple[int, ...]


@dataclass(frozen=True)
class Origin:
    """Which card of which content, cut how: enough to cut it again."""

    digest: str
    long_side: int
    crop: bool
    number: int

    @property
    def key(self) -> str:
        return f"{self.digest}/{_cutting_step(self.long_side, self.crop)}/{self.number}"

    def card(self, path: Path) -> Card:
        """A card that holds no pixels, so that a list of thousands stays small."""
        return Card(self.key, partial(self._pixels, path), DiskCache())

    def _pixels(self, path: Path) -> Pixels:
        if (kept := DiskCache().get(self.key)) is not None:
            return kept
        scan = Scan(path, self.long_side, self.crop)
        if scan.digest != self.digest:
            raise UnreadableScanError(f"{path} has changed since its cards were cut. Run this again.")
        pixels = scan.card(self.number).pixels
        # Each feature asks again. Masters are slow to decode, and the cache never outgrows them.
        if pixels.nbytes < path.stat().st_size:
            scan.cache.put(self.key, pixels)
        return pixels


class Scan:
    """Files are cached on disk by their content. Bytes and arrays leave no trace there."""

    def __init__(self, source: Source, long_side: int = 800, crop: bool = True) -> None:
        self.source = source
        self.long_side = long_side
        self.crop = crop
        self.cache = DiskCache() if isinstance(source, Path) else Cache()
        self._cuts: list[Cut] | None = None
        self._stamp = ""
        self.digest = self._digest()

    def places(self) -> list[Place]:
        rows = self.cache.remember(
            f"{self.digest}/{_cutting_step(self.long_side, self.crop)}/places",
            lambda: np.array([(cut.page, *cut.corners) for cut in self.cuts()], np.int64),
        )
        return [Place(page, tuple(corners)) for page, *corners in rows.tolist()]

    def origin(self, number: int) -> Origin:
        return Origin(self.digest, self.long_side, self.crop, number)

    def card(self, number: int) -> Card:
        """The card of that number, counted from 1 in reading order, as it was scanned."""
        return Card(self.origin(number).key, partial(self._pixels, number), self.cache)

    def cuts(self) -> list[Cut]:
        if self._cuts is None:
            cut = cut_pixels if isinstance(self.source, np.ndarray) else cut_scan
            cuts = cut(self.source, long_side=self.long_side, crop=self.crop)  # type: ignore[arg-type]
            if isinstance(self.source, Path) and _stamp(self.source, self.source.stat()) != self._stamp:
                raise UnreadableScanError("the file changed while it was being read; run again")
            self._cuts = cuts
        return self._cuts

    def _pixels(self, number: int) -> Pixels:
        return self.cuts()[number - 1].pixels

    def _digest(self) -> str:
        if isinstance(self.source, np.ndarray):
            return fingerprint(self.source)
        if isinstance(self.source, bytes):
            return hashlib.sha256(self.source).hexdigest()[:32]
        try:
            return self._file_digest(self.source)
        except OSError as error:
            raise UnreadableScanError(f"cannot be read: {error.strerror}") from error

    def _file_digest(self, path: Path) -> str:
        status = path.stat()
        self._stamp = _stamp(path, status)
        if (known := self.cache.get(self._stamp)) is not None:
            return known.tobytes().hex()
        ordinary = S_ISREG(status.st_mode) and status.st_size < _QUICKLY_HASHED_BYTES
        if not (ordinary and looks_like_picture(path.name)):
            self.cuts()  # Lets the decoder refuse it before all of it is read.
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").digest()[:16]
        if abs(time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns)) > _SETTLED_NS:
            self.cache.put(self._stamp, np.frombuffer(digest, np.uint8))
        return digest.hex()


def _stamp(path: Path, status: os.stat_result) -> str:
    times = f"{status.st_mtime_ns}/{status.st_ctime_ns}"
    return f"file/{os.fspath(path.absolute())!a}/{status.st_ino}/{status.st_size}/{times}"


@cache
def _cutting_step(long_side: int, crop: bool) -> str:
    return fingerprint(long_side, crop, code_version("feldpost.scans.cut"))[:12]


def identity(digest: str, number: int) -> str:
    """A name for a card that outlasts renaming its file."""
    return f"{digest}:{number}"


def digest_of(identity: str) -> str:
    return identity.partition(":")[0]


def digest_if_readable(path: Path) -> str:
    try:
        return Scan(path).digest
    except (UnreadableScanError, NotAPictureError):
        return ""


def duplicate_signature(card: Card) -> np.ndarray:
    return card.remember(code_version(signature.__module__), lambda: signature(card.pixels))


def jpeg(pixels: Pixels, long_side: int | None = None, quality: int = 80) -> bytes:
    """The picture as a JPEG file, reduced if it is longer than `long_side`."""
    height, width = pixels.shape[:2]
    if long_side and (scale := long_side / max(height, width)) < 1:
        size = (max(1, round(width * scale)), max(1, round(height * scale)))
        pixels = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()


def thumbnail(card: Card) -> bytes:
    def draw() -> np.ndarray:
        return np.frombuffer(jpeg(card.pixels, THUMBNAIL_SIDE), np.uint8)

    return card.remember(f"thumbnail {THUMBNAIL_SIDE}", draw).tobytes()
