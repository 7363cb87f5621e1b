import contextlib
import io
import struct
import subprocess
import sys
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from feldpost.errors import NotAPictureError, UnreadableScanError
from feldpost.scans import limits, tiff
from feldpost.scans.decode import decode
from feldpost.scans.find import find_files
from feldpost.scans.formats import looks_like_picture


def picture(width=203, height=131, seed=0):
    patches = np.random.default_rng(seed).integers(0, 256, (4, 6, 3), np.uint8)
    pixels = cv2.resize(patches, (width, height), interpolation=cv2.INTER_CUBIC)
    pixels[: height // 8, : width // 8] = 255
    return pixels


RGB = picture()
GREY = cv2.cvtColor(RGB, cv2.COLOR_RGB2GRAY)
GREY_RGB = np.dstack([GREY] * 3)


def deep(pixels, bits=16):
    return np.rint(pixels * ((2**bits - 1) / 255)).astype(np.uint16)


def by_pillow(image, format_name, **options):
    saved = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(saved, format_name, **options)
    return saved.getvalue()


def as_tiff(*pages, **options):
    """A page is its samples, or those and its own options."""
    saved = io.BytesIO()
    with tifffile.TiffWriter(saved, byteorder=options.pop("byteorder", "<")) as writer:
        for page in pages:
            samples, own = page if isinstance(page, tuple) else (page, {})
            writer.write(samples, metadata=None, **options, **own)
    return saved.getvalue()


def only(data, long_side=None):
    (page,) = decode(data, long_side)
    return page


def apart(pixels, expected):
    assert pixels.shape == expected.shape
    assert pixels.dtype == np.uint8
    assert pixels.flags.c_contiguous
    assert pixels.flags.writeable
    return np.abs(pixels.astype(float) - expected).mean()


def lab(bits):
    values = cv2.cvtColor(GREY_RGB.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
    return np.rint(values * [(2**bits - 1) / 100, 0, 0]).astype(f"u{bits // 8}")


PLANES = {"planarconfig": "separate", "photometric": "rgb"}
CMYK = np.dstack([255 - RGB, np.zeros_like(GREY)])
PALETTE = Image.fromarray(RGB).quantize()
BILEVEL = np.dstack([(GREY > 128) * 255] * 3).astype(np.uint8)
TWINS = {
    "16-bit RGB": (as_tiff(deep(RGB)), RGB),
    "16-bit big-endian": (as_tiff(deep(RGB), byteorder=">"), RGB),
    "16-bit big-endian LZW": (
        as_tiff(deep(GREY), byteorder=">", compression="lzw", predictor=True),
        GREY_RGB,
    ),
    **{f"{bits} bits in 16": (as_tiff(deep(RGB, bits)), RGB) for bits in (8, 10, 12, 14)},
    "dim 12 bits in 16": (as_tiff(deep(GREY // 2, 12)), GREY_RGB // 2),
    "dark 16-bit": (as_tiff(deep(RGB // 8)), RGB // 8),
    "12 bits in 16, opaque": (
        as_tiff(np.dstack([deep(RGB, 12), deep(GREY * 0 + 255)]), extrasamples=["unassalpha"]),
        RGB,
    ),
    "float": (as_tiff(RGB.astype(np.float32) / 255, photometric="rgb"), RGB),
    "32-bit": (as_tiff(deep(GREY).astype(np.int32)), GREY_RGB),
    "white is zero": (as_tiff(deep(255 - GREY), photometric="miniswhite"), GREY_RGB),
    "planes": (as_tiff(RGB.transpose(2, 0, 1), **PLANES), RGB),
    "tiled planes": (as_tiff(RGB.transpose(2, 0, 1), tile=(32, 48), compression="zlib", **PLANES), RGB),
    "strips": (as_tiff(RGB, rowsperstrip=7, compression="packbits"), RGB),
    "infrared": (as_tiff(np.dstack([RGB, 255 - GREY]), photometric="rgb", extrasamples=["unspecified"]), RGB),
    "JPEG in TIFF": (as_tiff(RGB, compression="jpeg", rowsperstrip=32), RGB),
    "YCbCr TIFF": (by_pillow(Image.fromarray(RGB).convert("YCbCr"), "TIFF"), RGB),
    "CMYK TIFF": (as_tiff(deep(CMYK), photometric="separated"), RGB),
    "CMYK JPEG": (by_pillow(Image.fromarray(RGB).convert("CMYK"), "JPEG", quality=95), RGB),
    "Lab": (as_tiff(lab(8), photometric="cielab"), GREY_RGB),
    "16-bit Lab": (as_tiff(lab(16), photometric="cielab"), GREY_RGB),
    "palette TIFF": (by_pillow(PALETTE, "TIFF"), np.asarray(PALETTE.convert("RGB"))),
    "GIF": (by_pillow(PALETTE, "GIF"), np.asarray(PALETTE.convert("RGB"))),
    "fax": (by_pillow(GREY > 128, "TIFF", compression="group4"), BILEVEL),
    "bilevel PNG": (by_pillow(GREY > 128, "PNG"), BILEVEL),
    "16-bit grey PNG": (by_pillow(deep(GREY), "PNG"), GREY_RGB),
    "12 bits in a PNG": (imagecodecs.png_encode(deep(RGB, 12)), RGB),
    "16-bit PGM": (by_pillow(deep(GREY), "PPM"), GREY_RGB),
    "12 bits in a PPM": (cv2.imencode(".ppm", deep(RGB[..., ::-1], 12))[1].tobytes(), RGB),
    "16-bit JPEG 2000": (imagecodecs.jpeg2k_encode(deep(RGB)), RGB),
    "12-bit grey JPEG 2000": (imagecodecs.jpeg2k_encode(deep(GREY, 12), bitspersample=12), GREY_RGB),
    "tiled JPEG 2000": (by_pillow(RGB, "JPEG2000", tile_size=(64, 64), num_resolutions=2), RGB),
    "codestream": (by_pillow(RGB, "JPEG2000", no_jp2=True), RGB),
    "progressive": (by_pillow(RGB, "JPEG", quality=95, subsampling=0, progressive=True), RGB),
    "WebP": (by_pillow(RGB, "WEBP", lossless=True), RGB),
    "AVIF": (by_pillow(RGB, "AVIF", quality=95, subsampling="4:4:4"), RGB),
    **{name: (by_pillow(RGB, name), RGB) for name in ("PNG", "BMP", "PPM", "JPEG2000")},
}


@pytest.mark.parametrize("name", TWINS)
def test_each_way_of_saving_gives_the_picture_whole_and_reduced(name, tmp_path):
    data, expected = TWINS[name]
    assert apart(only(data).pixels, expected) < (2.5 if name == "JPEG in TIFF" else 1)
    small = only(data, 45)
    assert small.size == (203, 131)
    assert 45 <= small.pixels.shape[1] < 90
    assert (
        apart(small.pixels, cv2.resize(expected, small.pixels.shape[1::-1], interpolation=cv2.INTER_AREA))
        < 12
    )
    (tmp_path / "wrong.txt").write_bytes(data)
    assert np.array_equal(only(tmp_path / "wrong.txt", 45).pixels, small.pixels)


@pytest.mark.parametrize("name", TWINS)
def test_half_a_file_fails(name, capfd):
    data = TWINS[name][0]
    with pytest.raises(UnreadableScanError, match="truncated"):
        list(decode(data[: len(data) // 2], 45))
    assert capfd.readouterr().err == ""


@given(
    st.integers(1, 400), st.integers(1, 400), st.integers(1, 300), st.sampled_from(["JPEG", "PNG", "TIFF"])
)
def test_the_long_side_is_between_that_asked_for_and_twice_that(width, height, long_side, format_name):
    page = only(by_pillow(picture(width, height), format_name), long_side)
    assert page.size == (width, height)
    assert min(long_side, max(width, height)) <= max(page.pixels.shape[:2]) <= 2 * long_side


@pytest.mark.parametrize("format_name", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(10))
def test_orientation_is_applied_once(format_name, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    data = by_pillow(RGB, format_name, exif=exif)
    expected = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    assert apart(only(data).pixels, np.asarray(expected)) == 0
    assert only(data, 40).size == expected.size == ((131, 203) if 5 <= orientation <= 8 else (203, 131))


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_is_applied_once_to_ycbcr(orientation):
    plain, ycbcr = (
        only(by_pillow(Image.fromarray(RGB).convert(mode), "TIFF", tiffinfo={274: orientation})).pixels
        for mode in ("RGB", "YCbCr")
    )
    assert apart(ycbcr, plain) < 1


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
def test_broken_exif_leaves_the_picture_readable():
    for block in (b"nonsense", b"II*\0\xff\xff\xff\x7f", b"II*\0\x08\0\0\0\x09\0\x12\x01"):
        assert only(by_pillow(RGB, "JPEG", exif=b"Exif\0\0" + block)).size == (203, 131)


def jp2_with_profile(pixels, profile):
    data = by_pillow(pixels, "JPEG2000")
    header, colour = data.index(b"jp2h") - 4, data.index(b"colr") - 4
    box = struct.pack(">I4s3B", 11 + len(profile), b"colr", 2, 0, 0) + profile
    length = struct.pack(">I", int.from_bytes(data[header : header + 4]) - 15 + len(box))
    return data[:header] + length + data[header + 4 : colour] + box + data[colour + 15 :]


def test_a_wide_gamut_profile_is_applied_in_every_format():
    profile, colours = imagecodecs.cms_profile("adobergb"), RGB // 2 + 64
    stored = imagecodecs.cms_transform(
        colours, imagecodecs.cms_profile("srgb"), profile, colorspace="rgb", outcolorspace="rgb"
    )
    assert apart(stored, colours) > 3
    for data in (
        by_pillow(stored, "JPEG", icc_profile=profile, quality=98, subsampling=0),
        by_pillow(stored, "PNG", icc_profile=profile),
        as_tiff(deep(stored), iccprofile=profile),
        jp2_with_profile(stored, profile),
    ):
        assert apart(only(data).pixels, colours) < 1


def test_a_linear_scan_keeps_its_shadows():
    shadows = np.tile(np.arange(256, dtype=np.uint8), (4, 1))
    light = np.where(shadows <= 10, shadows / 255 / 12.92, ((shadows / 255 + 0.055) / 1.055) ** 2.4)
    data = as_tiff(deep(255 * light), iccprofile=imagecodecs.cms_profile("gray", gamma=1.0))
    assert cv2.absdiff(only(data).pixels, np.dstack([shadows] * 3)).max() <= 1


@pytest.mark.parametrize("profile", [b"junk" * 50, imagecodecs.cms_profile("gray", gamma=1.0)], ids=len)
def test_a_profile_that_does_not_fit_is_ignored(profile):
    assert apart(only(by_pillow(RGB, "PNG", icc_profile=profile)).pixels, RGB) == 0
    assert apart(only(as_tiff(deep(RGB), iccprofile=profile)).pixels, RGB) == 0


def test_lab_colours_have_their_signs():
    red = np.full((8, 8, 3), (138, 81, 70), np.uint8)  # sRGB's red under D50
    blue = np.full((8, 8, 3), (75, 68, 256 - 112), np.uint8)
    pixels = only(as_tiff(np.hstack([red, blue]), photometric="cielab")).pixels
    assert np.abs(pixels[0, [0, -1]] - [[255, 0, 0], [0, 0, 255]]).max() < 6


def test_transparent_parts_are_white():
    opacity = GREY[..., None] / 255
    expected = RGB * opacity + 255 * (1 - opacity)
    premultiplied = np.dstack([deep(RGB * opacity), deep(GREY)])
    assert apart(only(by_pillow(np.dstack([RGB, GREY]), "PNG")).pixels, expected) < 0.5
    assert apart(only(as_tiff(premultiplied, extrasamples=["assocalpha"])).pixels, expected) < 0.5


def test_each_real_page_comes_once():
    back = picture(seed=1)
    half, quarter = (cv2.resize(RGB, None, fx=k, fy=k, interpolation=cv2.INTER_AREA) for k in (0.5, 0.25))
    reduced = {"subfiletype": 1}
    for pages, widths in [
        ((RGB, back, RGB), [203, 203, 203]),
        ((RGB, (half, reduced), back), [203, 203]),
        (((quarter, reduced), RGB), [203]),
        ((RGB, half, quarter), [203]),
        ((quarter, RGB), [203]),
        ((RGB, back[::2, ::2]), [203, 102]),
        (((RGB, {"subifds": 1}), (half, reduced)), [203]),
        (((quarter, {"subifds": 1, **reduced}), RGB), [203]),
        ((RGB, (GREY > 128, {"subfiletype": 4, "photometric": "mask"})), [203]),
    ]:
        assert [(page.number, page.size[0]) for page in decode(as_tiff(*pages))] == list(enumerate(widths, 1))


def test_a_tiff_cut_off_between_pages_fails():
    with pytest.raises(UnreadableScanError, match="truncated"):
        list(decode(as_tiff(RGB, RGB)[: len(as_tiff(RGB))]))


@pytest.mark.parametrize(
    ("name", "content", "error", "cause"),
    [
        ("._card.jpg", b"\0\x05\x16\x07\0\x02\0\0", NotAPictureError, "Not a picture"),
        ("Thumbs.db", b"\xd0\xcf\x11\xe0", NotAPictureError, "Not a picture"),
        ("notes.txt", b"BMW cards are in the second box", NotAPictureError, "Not a picture"),
        ("shelves.txt", b"P1 12 14 are in the second box", NotAPictureError, "Not a picture"),
        ("empty.txt", b"", NotAPictureError, "Not a picture"),
        ("card.jpg", b"", UnreadableScanError, "empty"),
        ("card.jpg", b"<html>Not found</html>", UnreadableScanError, "named like a picture"),
        ("card.jpg", b"%!PS-Adobe-3.0 EPSF-3.0\n", UnreadableScanError, "PostScript"),
        ("card.jpg", b"\0\0\0\x18ftypheic", UnreadableScanError, "HEIC"),
        ("card", b"%PDF-1.4", UnreadableScanError, "PDF"),
        ("card.NEF", as_tiff(RGB), UnreadableScanError, "camera raw"),
        ("card.tif", as_tiff(GREY, photometric="cfa"), UnreadableScanError, "camera raw"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_junk_is_skipped_and_bad_pictures_fail_with_their_cause(tmp_path, name, content, error, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(error, match=cause):
        list(decode(tmp_path / name))


@settings(max_examples=300)
@given(
    st.sampled_from(sorted(TWINS)),
    st.lists(st.tuples(st.integers(-200, 300), st.integers(0, 255)), max_size=3),
)
def test_damage_raises_only_the_two_errors(name, changes):
    data = bytearray(TWINS[name][0])
    for place, value in changes:
        data[place % len(data)] = value
    with contextlib.suppress(NotAPictureError, UnreadableScanError):
        assert all(
            page.pixels.dtype == np.uint8 and page.pixels.shape[2] == 3 for page in decode(bytes(data), 45)
        )


def png_claiming(side, bits=8):
    header = b"IHDR" + struct.pack(">II5B", side, side, bits, 2, 0, 0, 0)
    data = by_pillow(RGB, "PNG")
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def test_input_past_a_limit_is_refused_from_its_header(monkeypatch):
    saved = io.BytesIO(as_tiff(RGB))
    with tifffile.TiffFile(saved) as file:
        for tag in ("ImageWidth", "ImageLength"):
            file.pages[0].tags[tag].overwrite(100_000)
    for data in (png_claiming(100_000), saved.getvalue()):
        with pytest.raises(UnreadableScanError, match="100,000 x 100,000 pixels; the limit"):
            list(decode(data, 800))
    with pytest.raises(UnreadableScanError, match="GB of memory; the limit"):
        list(decode(png_claiming(20_000, bits=16), 800))
    monkeypatch.setattr(tiff, "MAX_PAGES", 2)
    with pytest.raises(UnreadableScanError, match="over 2 pages"):
        list(decode(as_tiff(RGB, RGB, RGB)))


@pytest.mark.parametrize("layout", [{}, {"compression": "zstd"}, {"compression": "zstd", "tile": (256, 256)}])
def test_a_large_tiff_is_never_held_whole(tmp_path, layout):
    large = np.repeat(np.repeat(GREY, 50, axis=0), 50, axis=1)
    tifffile.imwrite(tmp_path / "large.tif", large, **layout)
    tracemalloc.start()
    pixels = only(tmp_path / "large.tif", 203).pixels
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert apart(pixels, GREY_RGB) == 0
    assert peak < large.nbytes / 4


def test_giants_take_turns_while_small_scans_go_on():
    giant = limits.StoredPage((20_000, 17_000), 1_400_000_000, read=None)

    def enter():
        with limits.room_for(giant):
            return "entered"

    with ThreadPoolExecutor(2) as pool:
        with limits.room_for(giant):
            second = pool.submit(enter)
            assert pool.submit(only, TWINS["PNG"][0]).result().size == (203, 131)
            assert not second.done()
        assert second.result() == "entered"


def test_threads_give_the_same_pixels():
    files = [data for data, _ in TWINS.values()]
    with ThreadPoolExecutor(4) as pool:
        for data, page in zip(files, pool.map(only, files), strict=True):
            assert np.array_equal(page.pixels, only(data).pixels)


def test_odd_files_make_no_noise_and_a_jpeg_needs_no_tiff_library(tmp_path):
    odd_png = TWINS["12 bits in a PNG"][0]
    chunk = b"iCCPx\0\0" + zlib.compress(b"junk" * 50)
    chunk = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    (tmp_path / "1").write_bytes(by_pillow(RGB, "JPEG", exif=b"Exif\0\0II*\0\x08\0\0\0\x09\0\x12\x01"))
    (tmp_path / "2").write_bytes(as_tiff(RGB, extratags=[(274, "H", 1, 0, False)]))
    (tmp_path / "3").write_bytes(odd_png[:33] + chunk + odd_png[33:])
    script = (
        "import sys, pathlib; from feldpost.scans.decode import decode\n"
        "for name in '123': next(decode(pathlib.Path(name))); print('imagecodecs' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (["False", "True", "True"], "")


def test_sample_files_of_one_picture_agree(shared_data):
    files = [file for file in find_files([shared_data / "formats"]).files if looks_like_picture(file.name)]
    pixels = {file.path.name: next(decode(file.path, 600)).pixels for file in files}
    for number in range(2, 9):
        assert apart(pixels[f"Landscape_{number}.jpg"], pixels["Landscape_1.jpg"]) < 3
        assert apart(pixels[f"g4_orientation_{number}.tif"], pixels["g4_orientation_1.tif"]) < 1
    assert apart(pixels["hopper.Lab.tif"], pixels["hopper.tif"]) < 3
    assert apart(pixels["16bit.cropped.jp2"], pixels["16bit.MM.deflate.tif"]) == 0
