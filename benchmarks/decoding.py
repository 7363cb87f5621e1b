"""The decoder: every sample format against ImageMagick, JPEG speed, giants, and quick refusals.

    python -m benchmarks.decoding [formats] [speed] [files] [giants]

`giants` writes a few gigabytes to the temporary folder and takes some minutes.
"""

import io
import shutil
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import tifffile
from PIL import Image

from benchmarks.measuring import DATA, milliseconds_each, report
from feldpost.errors import UnreadableScanError
from feldpost.scans.cut import cut_scan
from feldpost.scans.decode import decode
from feldpost.scans.find import find_files
from feldpost.scans.formats import looks_like_picture

WORKING_SIDE = 800
GIANT_WIDTH, GIANT_HEIGHT = 23_040, 15_360
# Decodes its arguments on a thread each. ru_maxrss would start from the parent's peak.
_DECODING_PROCESS = """
import re, sys, time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
import cv2
from feldpost.errors import UnreadableScanError
from feldpost.scans.decode import decode
cv2.setNumThreads(1)
start, outcome = time.process_time(), "read"
try:
    list(ThreadPoolExecutor().map(lambda name: list(decode(Path(name), 800)), sys.argv[1:]))
except UnreadableScanError:
    outcome = "refused"
peak = int(re.search(r"VmHWM:\\s*(\\d+)", Path("/proc/self/status").read_text())[1]) * 1024
print(outcome, peak / 1e9, time.process_time() - start)
"""


def magick_pages(program: str, path: Path) -> list[np.ndarray]:
    """ImageMagick's reading, if it has one, ignoring PNG's gamma chunk and TIFF's layers as feldpost does."""
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder, "srgb.icc")
        profile.write_bytes(imagecodecs.cms_profile("srgb"))
        command = [program, "-define", "tiff:ignore-layers=true", path, "-auto-orient"]
        command += ["-set", "colorspace", "sRGB"] if path.suffix == ".png" else []
        command += ["-intent", "relative", "-black-point-compensation", "-profile", profile]
        command += ["-colorspace", "sRGB", "-background", "white", "-alpha", "remove", "-alpha", "off"]
        subprocess.run([*command, "-depth", "16", "+adjoin", Path(folder, "%03d.ppm")], capture_output=True)
        # The 16bit.* samples hold 12-bit data, which ImageMagick leaves nearly black.
        white = 4095 if path.name.startswith("16bit.") else 65535
        pages = [cv2.imread(str(page), cv2.IMREAD_UNCHANGED) for page in sorted(Path(folder).glob("*.ppm"))]
        return [page[..., ::-1] * (255 / white) for page in pages]


def difference(ours: list[np.ndarray], theirs: list[np.ndarray]) -> float:
    if [page.shape for page in ours] != [page.shape for page in theirs]:
        return np.inf
    return max(np.abs(one.astype(float) - other).mean() for one, other in zip(ours, theirs, strict=True))


def formats() -> None:
    program = shutil.which("magick") or shutil.which("convert-im6")
    if not program:
        print("Install ImageMagick to compare the decoder with it.")
        return
    files = [file for file in find_files([DATA / "formats"]).files if looks_like_picture(file.name)]
    agreeing = 0
    for file in files:
        ours = [page.pixels for page in decode(file.path)]
        apart = difference(ours, magick_pages(program, file.path))
        if apart > 1 and file.path.suffix == ".tif":  # feldpost does not read TIFF through Pillow
            by_libtiff = difference(ours, [np.asarray(Image.open(file.path).convert("RGB"))])
            print(f"  {file.name}: {apart:.1f} from ImageMagick, {by_libtiff:.1f} from Pillow")
            apart = by_libtiff
        elif apart > 1:
            print(f"  {file.name}: {apart:.1f} from ImageMagick")
        agreeing += apart <= 1
    report("sample files within a mean 1 of 255 of another decoder", agreeing, at_least=len(files))


def enlarged_masters(**saving: object) -> Iterator[bytes]:
    for path in sorted((DATA / "masters").glob("*.jpg")):
        with Image.open(path) as master:
            scale = (12e6 / (master.width * master.height)) ** 0.5
            size = round(master.width * scale), round(master.height * scale)
            saved = io.BytesIO()
            large = master.resize(size, Image.Resampling.BICUBIC)
            large.save(saved, "JPEG", icc_profile=master.info.get("icc_profile"), **saving)
            yield saved.getvalue()


def working_size(width: int, height: int) -> tuple[int, int]:
    scale = WORKING_SIDE / max(width, height)
    return round(width * scale), round(height * scale)


def by_feldpost(jpeg: bytes) -> np.ndarray:
    return cut_scan(jpeg, long_side=WORKING_SIDE, crop=False)[0].pixels


def by_pillow(jpeg: bytes, resampling: Image.Resampling = Image.Resampling.BICUBIC) -> np.ndarray:
    image = Image.open(io.BytesIO(jpeg))
    return np.asarray(image.resize(working_size(*image.size), resampling))


def entropy_only(jpeg: bytes) -> np.ndarray:
    """Grey at an eighth of the size: nearly all of it is Huffman decoding, which no reader can skip."""
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_REDUCED_GRAYSCALE_8)


def disagreement(jpeg: bytes) -> float:
    """The short sides may be rounded a pixel apart."""
    ours, theirs = by_feldpost(jpeg), by_pillow(jpeg)
    return difference([cv2.resize(ours, theirs.shape[1::-1])], [theirs])


def speed() -> None:
    by_lanczos = partial(by_pillow, resampling=Image.Resampling.LANCZOS)
    for name, saving in {
        "quality 75": {"quality": 75},
        "quality 90": {"quality": 90},
        "quality 95, 4:4:4": {"quality": 95, "subsampling": 0},
        "quality 90, progressive": {"quality": 90, "progressive": True},
    }.items():
        jpegs = list(enlarged_masters(**saving))
        readers = (by_feldpost, by_pillow, by_lanczos, entropy_only)
        ours, bicubic, lanczos, floor = (milliseconds_each(read, jpegs) for read in readers)
        apart = np.mean([disagreement(jpeg) for jpeg in jpegs])
        megabytes = np.mean([len(jpeg) for jpeg in jpegs]) / 1e6
        note = f"{ours:.0f} against {bicubic:.0f} ms; {megabytes:.1f} MB; differ by {apart:.1f} of 255"
        report(f"12 MP JPEG to 800 px, times Pillow: {name}", bicubic / ours, at_least=4, note=note)
        report("  times Pillow with Lanczos for its default bicubic", lanczos / ours)
        report("  ceiling set by entropy decoding", bicubic / floor, note=f"{floor:.0f} ms")


def files() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for box in range(100):
            Path(folder, str(box)).mkdir()
            for card in range(500):
                Path(folder, str(box), f"{card}.tif").touch()
        report("finding 50,000 files, s", milliseconds_each(find_files, [[Path(folder)]], 1) / 1000)
    saved = io.BytesIO()
    tifffile.imwrite(saved, np.zeros((8, 8, 3), np.uint8))
    saved.seek(0)
    with tifffile.TiffFile(saved) as tiff:
        for tag in ("ImageWidth", "ImageLength"):
            tiff.pages[0].tags[tag].overwrite(100_000)
    bitmap = bytearray(cv2.imencode(".bmp", np.zeros((8, 8, 3), np.uint8))[1])
    struct.pack_into("<ii", bitmap, 18, 100_000, 100_000)
    for name, claim in {"TIFF": saved.getvalue(), "BMP": bytes(bitmap)}.items():
        start = time.perf_counter()
        try:
            list(decode(claim, WORKING_SIDE))
        except UnreadableScanError as error:
            seconds = time.perf_counter() - start
            report(f"refusing a 100,000 x 100,000 {name}, s", seconds, at_most=1, note=str(error)[:60])
        else:
            raise AssertionError(f"the {name} was not refused")


def giant_writers() -> dict[str, Callable[[Path], object]]:
    master = next(decode(DATA / "masters" / "KPr000_1.jpg", WORKING_SIDE)).pixels
    giant = cv2.resize(master, (GIANT_WIDTH, GIANT_HEIGHT), interpolation=cv2.INTER_NEAREST)

    def jpeg(path: Path, progressive: bool) -> None:
        cv2.imwrite(str(path), giant, [cv2.IMWRITE_JPEG_PROGRESSIVE, int(progressive)])

    return {
        "one uncompressed strip.tif": lambda path: tifffile.imwrite(path, giant),
        "16-bit.tif": lambda path: tifffile.imwrite(path, giant * np.uint16(257)),
        "LZW strips.tif": lambda path: tifffile.imwrite(path, giant, compression="lzw", predictor=True),
        "deflate tiles.tif": lambda path: tifffile.imwrite(path, giant, compression="zlib", tile=(512, 512)),
        "one deflate strip.tif": lambda path: tifffile.imwrite(
            path, giant, compression="zlib", rowsperstrip=GIANT_HEIGHT
        ),
        "baseline.jpg": lambda path: jpeg(path, False),
        "progressive.jpg": lambda path: jpeg(path, True),
        "8-bit.png": lambda path: cv2.imwrite(str(path), giant),
        "16-bit.png": lambda path: cv2.imwrite(str(path), giant * np.uint16(257)),
        "one tile.jp2": lambda path: path.write_bytes(imagecodecs.jpeg2k_encode(giant, 40, reversible=False)),
    }


def giants() -> None:
    """Peak memory is read from /proc, so this part needs Linux."""
    for name, write in giant_writers().items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, name)
            write(path)
            for copies in (1, 2):
                command = [sys.executable, "-c", _DECODING_PROCESS, *[str(path)] * copies]
                outcome, peak, seconds = subprocess.check_output(command, text=True).split()
                note = f"{outcome} in {float(seconds):.1f} s; {path.stat().st_size / 1e6:,.0f} MB"
                report(f"{copies} x 354 MP, {name}: peak GB", float(peak), at_most=3, note=note)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (formats, speed, files, giants)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
