"""The collection's SQLite file; `schema.sql` shows what it holds."""

import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain, groupby
from pathlib import Path

import numpy as np

from feldpost.collection.ingest import Ingested, picture_key
from feldpost.errors import FeldpostError
from feldpost.models.reader import Reading
from feldpost.orientation.base import Orientation
from feldpost.scans.cut import Place
from feldpost.storage.database import connect, is_damage

_VERSION = 1
"""Of the schema. A file of another is started afresh."""
_READERS_KEPT = 3
_SECONDS_BETWEEN_COMMITS = 1
_ROWS_AT_ONCE = 500
_Kept = tuple[str, Ingested, Sequence[Mapping[str, np.ndarray]] | None]


class Store:
    """One reader's part of the file. Threads may share it. With no path, it ends with the process."""

    def __init__(self, path: Path | None, reader: str) -> None:
        self.path, self._key = path, reader
        self._lock = threading.RLock()
        self._waiting: list[_Kept] = []
        self._committed = time.monotonic()
        try:
            self._open()
        except (FeldpostError, sqlite3.Error, OSError) as error:
            if not (path and path.exists()) or not is_damage(error.__cause__ or error):
                self.path = None  # A read-only project is read afresh each time.
            else:
                path.unlink(missing_ok=True)
            self._open()

    def keep(self, name: str, scan: Ingested, vectors: Sequence[Mapping[str, np.ndarray]] | None) -> None:
        """`vectors` is None if only the stamp is new. A file with no card is tried again at each start."""
        with self._lock:
            self._waiting.append((name, scan, vectors))
            if (
                len(self._waiting) >= _ROWS_AT_ONCE
                or time.monotonic() - self._committed > _SECONDS_BETWEEN_COMMITS
            ):
                self.commit()

    def commit(self) -> None:
        with self._lock:
            waiting, self._waiting, self._committed = self._waiting, [], time.monotonic()
            if waiting:
                with self._transaction() as reader:
                    self._write(reader, waiting)

    def digests(self) -> dict[str, str]:
        """By name, of the scans that any reader has met."""
        with self._explained():
            return dict(self._database.execute("SELECT name, digest FROM scans"))

    def forget(self, names: Iterable[str]) -> None:
        """Drop these scans, and the vectors that no card needs any more."""
        self.commit()
        with self._transaction() as reader:
            self._database.executemany(
                "DELETE FROM scans WHERE reader IN (SELECT id FROM readers) AND name = ?", zip(names)
            )
            self._database.execute(
                "DELETE FROM vectors WHERE reader = ?1 "
                "AND picture NOT IN (SELECT picture FROM cards WHERE reader = ?1)",
                [reader],
            )

    def vectors(self, name: str, pictures: Sequence[str]) -> dict[str, bytes]:
        """For a few hundred pictures at a time."""
        self.commit()
        marks = ",".join("?" * len(pictures))
        query = f"SELECT picture, data FROM vectors WHERE reader = ? AND name = ? AND picture IN ({marks})"
        with self._explained():
            return dict(self._database.execute(query, [self._reader, name, *pictures]))

    def keep_duplicates(self, grouped: str, groups: Mapping[str, int]) -> None:
        with self._transaction() as reader:
            self._database.execute("UPDATE readers SET grouped = ? WHERE id = ?", [grouped, reader])
            self._database.execute("DELETE FROM duplicates WHERE reader = ?", [reader])
            self._database.executemany(
                "INSERT INTO duplicates VALUES (?, ?, ?)", ((reader, *each) for each in groups.items())
            )
        self.grouped, self.duplicates = grouped, dict(groups)

    def _open(self) -> None:
        schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
        self._database = connect(self.path, schema, _VERSION)
        with self._transaction() as reader:
            newest = f"SELECT id FROM readers ORDER BY last_used DESC LIMIT {_READERS_KEPT}"
            self._database.execute(f"DELETE FROM readers WHERE id NOT IN ({newest})")
            self.scans = self._read_scans(reader)
            ((self.grouped,),) = self._database.execute("SELECT grouped FROM readers WHERE id = ?", [reader])
            self.duplicates = dict(
                self._database.execute("SELECT card, number FROM duplicates WHERE reader = ?", [reader])
            )

    def _read_scans(self, reader: int) -> dict[str, Ingested]:
        rows = self._database.execute(
            "SELECT name, stamp, digest, number, place, whole, seen_turn, seen_sure, seen_back, turn, "
            "sure, back FROM cards JOIN scans ON (scans.reader, name) = (cards.reader, scan) "
            "WHERE cards.reader = ? ORDER BY scan, number",
            [reader],
        )
        return {
            name: Ingested(
                stamp,
                digest,
                tuple(
                    Reading(
                        name,
                        digest,
                        row[3],
                        Place.from_bytes(row[4]),
                        bool(row[5]),
                        _orientation(*row[6:9]),
                        _orientation(*row[9:]),
                    )
                    for row in cards
                ),
            )
            for (name, stamp, digest), cards in groupby(rows, lambda row: row[:3])
        }

    def _write(self, reader: int, waiting: Sequence[_Kept]) -> None:
        read = {name: (scan, vectors) for name, scan, vectors in waiting if vectors is not None}
        scans: list[Sequence[object]] = []
        cards: list[Sequence[object]] = []
        arrays: list[Sequence[object]] = []
        for name, (scan, vectors) in read.items():
            scans += [(reader, name, scan.stamp, scan.digest)] * bool(scan.cards)
            for card, named in zip(scan.cards, vectors, strict=True):
                picture, place = picture_key(card), card.place.to_bytes()
                cards.append((reader, name, card.number, place, card.whole, *card.seen, *card.shown, picture))
                arrays += ((reader, kind, picture, array.tobytes()) for kind, array in named.items())
        self._for_all(
            "DELETE FROM scans WHERE (reader, name) IN (SELECT * FROM ({}))",
            [(reader, name) for name in read],
        )
        self._for_all("INSERT INTO scans {}", scans)
        self._for_all("INSERT INTO cards {}", cards)
        self._for_all("INSERT OR IGNORE INTO vectors {}", arrays)
        self._database.executemany(
            "UPDATE scans SET stamp = ? WHERE (reader, name, digest) = (?, ?, ?)",
            ((scan.stamp, reader, name, scan.digest) for name, scan, vectors in waiting if vectors is None),
        )

    def _for_all(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        """Many rows in one statement, since each statement has to win the GIL back from the workers."""
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = rows[start : start + _ROWS_AT_ONCE]
            marks = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
            self._database.execute(statement.format(f"VALUES {marks}"), [*chain.from_iterable(some)])

    @contextmanager
    def _transaction(self) -> Iterator[int]:
        """Yields the reader's row, which another process may have cleared away meanwhile."""
        with self._explained(), self._database:
            self._database.execute("BEGIN IMMEDIATE")
            ((self._reader,),) = self._database.execute(
                "INSERT INTO readers (key, last_used) VALUES (?1, ?2) "
                "ON CONFLICT (key) DO UPDATE SET last_used = ?2 RETURNING id",
                [self._key, time.time()],
            )
            yield self._reader

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.Error as error:
            place = f"{self.path} cannot be used" if self.path else "A temporary file cannot be written"
            advice = " The file is safe to delete." if self.path else ""
            raise FeldpostError(f"{place} ({error}). Check that its disk has room.{advice}") from error


@cache
def _orientation(turn: int, sure: int, back: int) -> Orientation:
    return Orientation(turn, bool(sure), bool(back))
