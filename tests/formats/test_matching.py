import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from feldpost.formats.matching import ScanNames

FILES = ["1.jpg", "box/1.jpg", "box/0012.tif", "box/A.jpg", "box/a.jpg", "v1.2.png", "x/b.jpg", "x/b.tif"]

parts = st.text("abüé0 ", min_size=1, max_size=3).map(lambda text: f"n{text}x")
paths = st.builds(
    lambda names, suffix: "/".join(names) + suffix,
    st.lists(parts, min_size=1, max_size=3),
    st.sampled_from([".jpg", ".tif"]),
)
collections = st.lists(paths, min_size=1, max_size=12, unique_by=lambda path: " ".join(path.split()))
habits = st.lists(
    st.sampled_from(
        [
            str.upper,
            lambda name: unicodedata.normalize("NFD", name),
            lambda name: name.replace("/", "\\"),
            lambda name: f"./{name} ",
        ]
    )
)


@pytest.mark.parametrize(
    ("written", "found"),
    [
        ("1.jpg", ["1.jpg"]),
        ("1", ["1.jpg", "box/1.jpg"]),
        ("box\\1", ["box/1.jpg"]),
        ("12", ["box/0012.tif"]),
        ("12.0", ["box/0012.tif"]),
        ("box\\A.jpg", ["box/A.jpg"]),
        ("BOX/A.JPG", ["box/A.jpg", "box/a.jpg"]),
        ("v1.2", ["v1.2.png"]),
        ("b", ["x/b.jpg", "x/b.tif"]),
        ("y/b.jpg", []),
        ("b.png", []),
        ("", []),
    ],
)
def test_what_a_cell_finds(written, found):
    assert ScanNames(FILES).find(written) == found


@settings(max_examples=100)
@given(collections, habits, st.sampled_from(["NFC", "NFD"]))
def test_a_path_finds_its_own_scan_however_it_is_written(files, habits, form_on_disk):
    on_disk = [unicodedata.normalize(form_on_disk, file) for file in files]
    names = ScanNames(on_disk)
    for written, file in zip(files, on_disk, strict=True):
        for habit in habits:
            written = habit(written)
        assert names.find(written) == [file]


@settings(max_examples=100)
@given(collections, st.randoms())
def test_a_stem_finds_every_scan_with_that_stem_in_any_order(files, random):
    def stem(file):
        return " ".join(file.rpartition("/")[2][:-4].split())

    names = ScanNames(random.sample(files, len(files)))
    for file in files:
        assert names.find(stem(file)) == sorted(other for other in files if stem(other) == stem(file))


@given(collections, st.sampled_from(["D:\\Archiv\\Scans\\", "/Volumes/share/", "scans/"]))
def test_paths_may_start_above_the_scans_folder(files, start):
    assert ScanNames(files).find_all(start + file for file in files) == {
        start + file: [file] for file in files
    }


@pytest.mark.parametrize("sheet", [["box1/1.jpg", "box2/1.jpg"], ["2.jpg", "box2/1.jpg"]])
def test_a_row_about_another_folder_is_not_taken_for_this_one(sheet):
    assert ScanNames(["1.jpg", "2.jpg"]).find_all(sheet)["box2/1.jpg"] == []


@pytest.mark.parametrize("slip", ["xard_0500_koeln", "card_0500_keoln.jpg", "old/card_0500_koeln.png"])
def test_a_slip_is_led_to_its_scan(slip):
    names = ScanNames([f"box/card_{number:04}_koeln.jpg" for number in range(1000)])
    assert names.near(slip)[0] == "box/card_0500_koeln.jpg"
    assert names.near("Total") == []
