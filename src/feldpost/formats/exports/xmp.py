"""XMP sidecars, `card.tif.xmp`, in a folder that mirrors the scans' tree."""

import os
import shutil
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from feldpost.collection.records import Record
from feldpost.errors import FeldpostError
from feldpost.formats.exports.edition import Edition
from feldpost.formats.exports.embedded import embedded_in
from feldpost.formats.exports.keywords import Packet
from feldpost.formats.exports.summary import Summary
from feldpost.storage.atomic import replacing
from feldpost.storage.outputs import Outputs
from feldpost.workers import map_in_order

MAX_SIDECAR_BYTES = 20_000_000


class _Outcome(NamedTuple):
    written: bool = False
    note: str = ""
    problem: str = ""


def write(records: Sequence[Record], out: Path, edition: Edition) -> Summary:
    """The folder gets no output marker: it may be, or be copied over, the scans folder."""
    by_file: defaultdict[str, list[Record]] = defaultdict(list)
    for record in records:
        by_file[record.file].append(record)
    work = partial(_try_sidecar, Outputs(out), edition)
    outcomes = dict(zip(by_file, map_in_order(work, list(by_file.values()), "Writing sidecars"), strict=True))
    problems = {file: outcome.problem for file, outcome in outcomes.items() if outcome.problem}
    summary = Summary.of(out, records, sum(outcome.written for outcome in outcomes.values()), problems)
    summary.notes += [outcome.note for outcome in outcomes.values() if outcome.note]
    summary.problems += problems.values()
    return summary


def _try_sidecar(outputs: Outputs, edition: Edition, cards: list[Record]) -> _Outcome:
    # From the path, since `file` only spells out the bytes of a name that is no UTF-8.
    name = "/".join(cards[0].path.parts[-cards[0].file.count("/") - 1 :]) + ".xmp"
    try:
        return _sidecar(outputs, edition, name, cards)
    except OSError as error:
        return _Outcome(problem=f"{outputs.folder / name} was not written: {error.strerror or error}.")
    except FeldpostError as error:
        return _Outcome(problem=str(error))


def _sidecar(outputs: Outputs, edition: Edition, name: str, cards: list[Record]) -> _Outcome:
    target, scan = outputs.folder / name, cards[0].path
    exists, is_described = target.exists(), any(card.themes or card.fields.get("title") for card in cards)
    if any(card.is_held for card in cards):
        return _Outcome()
    if not is_described and not (exists and b"urn:feldpost:" in target.read_bytes()):
        return _Outcome()
    beside = _beside(scan)
    in_place = target.parent.resolve() == scan.parent.resolve()
    if not in_place and (not exists or outputs.is_ours(name)):
        # A copy that nobody has touched is made afresh, so it follows the sidecar beside the scan.
        packet = _read(beside or target)
        if beside:
            packet.keep_dates_of(_read(target))
        packet.describe(cards, embedded_in(scan), edition.uri_of)
        content = packet.to_bytes()
        changed = not exists or content != target.read_bytes()
        outputs.write(name, content)
        return _Outcome(changed, _left_out(packet, target))
    packet = _read(target if exists else beside or target)
    differing = packet.absorb(_read(beside)) if beside and not in_place else []
    packet.describe(cards, embedded_in(scan), edition.uri_of)
    if written := packet.changed or not exists:
        _replace(target.resolve(), packet.to_bytes())
    note = f"{target} and {beside} differ in {', '.join(differing)}; each keeps its own value."
    return _Outcome(written, note if differing else _left_out(packet, target))


def _left_out(packet: Packet, sidecar: Path) -> str:
    themes = ", ".join(map(repr, packet.left_out))
    return themes and f"{themes} was removed from {sidecar} in another program, and stays out."


def _beside(scan: Path) -> Path | None:
    """Adobe's `card.xmp` counts too, since programs stop reading it once there is a `card.tif.xmp`."""
    names = [stem + suffix for stem in (scan.name, scan.stem) for suffix in (".xmp", ".XMP")]
    return next(filter(Path.is_file, map(scan.with_name, names)), None)


def _read(sidecar: Path) -> Packet:
    if not sidecar.exists():
        return Packet()
    try:
        if sidecar.stat().st_size > MAX_SIDECAR_BYTES:
            raise ValueError(f"it is over {MAX_SIDECAR_BYTES // 10**6} MB")
        return Packet(sidecar.read_bytes())
    except ValueError as error:
        raise FeldpostError(
            f"{sidecar} cannot be merged ({error}) and stays as it is. Mend or move it, and export again."
        ) from error


def _replace(sidecar: Path, content: bytes) -> None:
    exists = sidecar.exists()
    if exists and not os.access(sidecar, os.W_OK):
        raise FeldpostError(f"{sidecar} is read-only and stays as it is. Choose another --out.")
    with replacing(sidecar) as scratch:
        scratch.write_bytes(content)
        if exists:
            shutil.copymode(sidecar, scratch)
