"""A scan and the cards on it, decoded only when the cache lacks something."""

import hashlib
import os
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from stat import S_ISREG

import numpy as np

from feldpost.errors import NotAPictureError, UnreadableScanError
from feldpost.scans.card import Card, Pixels
from feldpost.scans.cut import Cut, Place, cut_pixels, cut_scan
from feldpost.scans.formats import looks_like_picture
from feldpost.storage.cache import Cache, DiskCache
from feldpost.storage.fingerprints import fingerprint

Source = Path | bytes | np.ndarray
CUTTING_VERSION = 1
"""Of decoding, finding the cards and straightening them."""
# Some file systems keep times to two seconds, so a younger file could change again unseen.
_SETTLED_NS = 3_000_000_000
_QUICKLY_HASHED_BYTES = 500_000_000


@dataclass(frozen=True)
class Cutting:
    long_side: int = 800
    crop: bool = True

    @property
    def key(self) -> str:
        return f"{self.long_side}-{'cropped' if self.crop else 'whole'}-{CUTTING_VERSION}"

    @property
    def whole(self) -> "Cutting":
        """In which each page is one card, and so has the page's number."""
        return replace(self, crop=False)

    def card(self, path: Path, digest: str, number: int) -> Card:
        """A card that was found earlier. It holds no pixels, so that a list of thousands stays small."""
        key = _card_key(digest, self, number)
        return Card(key, partial(self._pixels, path, digest, number), DiskCache())

    def _pixels(self, path: Path, digest: str, number: int) -> Pixels:
        if (kept := DiskCache().get(_card_key(digest, self, number))) is not None:
            return kept
        scan = Scan(path, self)
        if scan.digest != digest or number > len(scan.places):
            raise UnreadableScanError(f"{path} has changed since its cards were cut. Run this again.")
        card = scan.card(number)
        # Each feature asks again. Masters are slow to decode, and the cache never outgrows them.
        if card.pixels.nbytes < path.stat().st_size:
            scan.cache.put(card.key, card.pixels)
        return card.pixels


class Scan:
    """Files are cached on disk by their content. Bytes and arrays leave no trace there."""

    def __init__(self, source: Source, cutting: Cutting | None = None) -> None:
        self.source = source
        self.cutting = cutting or Cutting()
        self.cache = DiskCache() if isinstance(source, Path) else Cache()
        self._decoded: list[Cut] = []
        self._places: tuple[Place, ...] = ()
        self.stamp, self.is_settled = "", False
        self.digest = self._digest()

    @property
    def places(self) -> tuple[Place, ...]:
        """Where each card lies, in reading order."""
        # Python 3.11's cached_property has one lock for all scans, which would decode them one by one.
        if not self._places:
            rows = self.cache.remember(
                f"{self.digest}/{self.cutting.key}/places",
                lambda: np.stack([np.frombuffer(cut.place.to_bytes(), np.uint8) for cut in self._cuts()]),
            )
            self._places = tuple(Place.from_bytes(row.tobytes()) for row in rows)
        return self._places

    def card(self, number: int) -> Card:
        """The card of that number, counted from 1, as it was scanned."""
        return Card(_card_key(self.digest, self.cutting, number), partial(self._pixels, number), self.cache)

    @property
    def is_decoded(self) -> bool:
        return bool(self._decoded)

    def _cuts(self) -> list[Cut]:
        if not self._decoded:
            cut = cut_pixels if isinstance(self.source, np.ndarray) else cut_scan
            cuts = cut(self.source, **vars(self.cutting))  # type: ignore[arg-type]
            if isinstance(self.source, Path) and stamp_of(self.source)[0] != self.stamp:
                raise UnreadableScanError("the file changed while it was being read; run again")
            self._decoded = cuts
        return self._decoded

    def _pixels(self, number: int) -> Pixels:
        return self._cuts()[number - 1].pixels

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
        self.stamp, self.is_settled = stamp_of(path)
        key = f"file/{os.fspath(path.absolute())!a}/{self.stamp}"
        if (known := self.cache.get(key)) is not None:
            return known.tobytes().hex()
        status = path.stat()
        ordinary = S_ISREG(status.st_mode) and status.st_size < _QUICKLY_HASHED_BYTES
        if not (ordinary and looks_like_picture(path.name)):
            self._cuts()  # Lets the decoder refuse it before all of it is read.
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").digest()[:16]
        if self.is_settled:
            self.cache.put(key, np.frombuffer(digest, np.uint8))
        return digest.hex()


def digest_of(path: Path) -> str:
    """Empty if the file cannot be read as a picture."""
    try:
        return Scan(path).digest
    except (UnreadableScanError, NotAPictureError):
        return ""


def stamp_of(path: Path) -> tuple[str, bool]:
    """Text that changes with the file, and whether the file is old enough for that to be sure."""
    try:
        status = path.stat()
    except OSError:
        return "", False
    settled = abs(time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns)) > _SETTLED_NS
    return f"{status.st_ino}/{status.st_size}/{status.st_mtime_ns}/{status.st_ctime_ns}", settled


def _card_key(digest: str, cutting: Cutting, number: int) -> str:
    return f"{digest}/{cutting.key}/{number}"
