import io

import cv2
import numpy as np
import pytest
from PIL import Image

from feldpost.demo.backdrop import lay_on_backdrop
from feldpost.demo.drawn import draw_card
from feldpost.errors import UnreadableScanError
from feldpost.scans.cut import cut_full_size, cut_pixels, cut_scan

CARD = draw_card("townscape", 1)


def saved(*pages, file_format="JPEG", **options):
    first, *others = (Image.fromarray(page) for page in pages)
    stream = io.BytesIO()
    first.save(
        stream, file_format, **options, **({"save_all": True, "append_images": others} if others else {})
    )
    return stream.getvalue()


def difference(pixels, card):
    same_size = cv2.resize(card, pixels.shape[1::-1], interpolation=cv2.INTER_AREA)
    return cv2.absdiff(pixels, same_size).mean()


@pytest.mark.parametrize("long_side", [224, 800, 1200])
def test_a_card_comes_deskewed_at_the_asked_size(long_side):
    scan, _ = lay_on_backdrop([CARD], "red", 3)
    (cut,) = cut_pixels(scan, long_side=long_side)
    assert max(cut.pixels.shape) == long_side
    assert cut.pixels.shape[0] / cut.pixels.shape[1] == pytest.approx(CARD.shape[0] / CARD.shape[1], rel=0.01)
    assert difference(cut.pixels, CARD) < 4


def test_corners_are_in_full_pixels_after_the_orientation_tag():
    scan, (outline,) = lay_on_backdrop([CARD], "black", 1, long_side=2000)
    exif = Image.Exif()
    exif[274] = 6
    file = saved(np.ascontiguousarray(np.rot90(scan)), exif=exif, quality=92)
    (cut,) = cut_scan(file, long_side=500)
    assert np.abs(np.reshape(cut.place.corners, (4, 2)) - outline).max() < 4
    full = cut_full_size(file, cut.place.page, cut.place.corners)
    assert full.shape[1] == pytest.approx(np.linalg.norm(outline[1] - outline[0]), abs=5)
    assert difference(full, CARD) < 4


def test_a_small_card_on_a_large_scan_keeps_its_detail():
    scan = np.zeros((2400, 3200, 3), np.uint8)
    scan[800 : 800 + CARD.shape[0], 800 : 800 + CARD.shape[1]] = CARD
    (cut,) = cut_scan(saved(scan, quality=95))
    reference = cv2.resize(CARD, cut.pixels.shape[1::-1], interpolation=cv2.INTER_AREA)
    assert cv2.Laplacian(cut.pixels, cv2.CV_32F).std() > 0.7 * cv2.Laplacian(reference, cv2.CV_32F).std()


def test_every_page_is_cut_in_order():
    two, _ = lay_on_backdrop([CARD, CARD], "grey", 0, long_side=1700)
    file = saved(two, CARD, file_format="TIFF")
    cuts = cut_scan(file)
    assert [cut.place.page for cut in cuts] == [1, 1, 2]
    assert np.array_equal(cut_full_size(file, 2, cuts[2].place.corners), CARD)
    with pytest.raises(UnreadableScanError, match="page 3"):
        cut_full_size(file, 3, cuts[2].place.corners)


def test_cropping_can_be_switched_off():
    scan, _ = lay_on_backdrop([CARD], "red", 3)
    height, width = scan.shape[:2]
    assert cut_scan(saved(scan), crop=False)[0].place.corners == (0, 0, width, 0, width, height, 0, height)


@pytest.mark.parametrize("skew", [0, 8])
def test_fine_stripes_do_not_alias(skew):
    stripes = np.full((1000, 1600, 3), 120, np.uint8)
    stripes[:, ::3] = 240
    scan, _ = lay_on_backdrop([stripes], "black", 2, long_side=2000, skew=skew)
    (cut,) = cut_pixels(scan, long_side=230)
    assert cut.pixels[5:-5, 5:-5].std() < 8


@pytest.mark.parametrize(
    ("size", "expected"), [((1, 1), (800, 800)), ((2, 5000), (1, 800)), ((5000, 2), (800, 1))]
)
def test_degenerate_pictures_survive(size, expected):
    (cut,) = cut_scan(saved(np.full((*size, 3), 90, np.uint8), file_format="PNG"))
    assert cut.pixels.shape == (*expected, 3)
    assert np.all(cut.pixels == 90)
