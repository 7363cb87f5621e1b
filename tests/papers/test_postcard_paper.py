import numpy as np
import pytest

from feldpost.errors import FeldpostError
from feldpost.experiments.splits import paper_splits
from feldpost.features.base import feature_class
from feldpost.formats.boxes import read_boxes
from feldpost.papers.postcard_paper import FEATURES, Scanned, theme_tables
from feldpost.scans.card import Card


def striped(theme, portrait, random):
    """A bright sky over stripes, whose direction is the theme."""
    rows, columns = np.indices((90, 60) if portrait else (60, 90))
    grey = 200 - 150 * (rows > rows.max() / 3) + 40 * np.sin(rows if theme else columns)
    return Card.of(np.dstack([grey + random.normal(0, 3, grey.shape)] * 3).clip(0, 255).astype(np.uint8))


def test_portrait_cards_are_laid_on_their_side_and_the_tables_show_what_turning_back_gains():
    random, themes = np.random.default_rng(0), np.arange(32) % 2
    upright = [striped(theme, at % 4 < 2, random) for at, theme in enumerate(themes)]
    scanned = Scanned.in_landscape(upright)
    assert {card.pixels.shape for card in scanned.cards} == {(60, 90, 3)}

    features = {name: feature_class(name)().fit(upright) for name in FEATURES}
    targets, splits = np.eye(2, dtype=bool)[themes], paper_splits(themes, repeats=1)
    first, second, third = theme_tables(scanned, targets, features, splits, sample=8)
    assert [row[1] for row in first.rows] == ["n/a", "125", "960", "100", "1000"]
    assert (first.rows[0][2], first.rows[1][2]) == ("50.0 ± 0.0%", "100.0 ± 0.0%")
    assert second.rows[0][2:] == ["100.0%", "100.0%"]
    assert second.rows[4][1:] == ["50.0%"] * 3  # There are no faces.
    assert third.rows[1][:2] == ["SIFT words x GIST x Faces", "100.0%"]


def test_boxes_are_matched_to_scans_and_a_bad_row_is_named(tmp_path):
    sheet = tmp_path / "boxes.csv"
    sheet.write_text("file;x1;y1;x2;y2\na;1;2;3;4,5\nb.jpg;;;;\n")
    boxes = read_boxes(sheet, ["box/a.jpg", "b.jpg", "c.jpg"])
    assert {name: found.tolist() for name, found in boxes.items()} == {
        "box/a.jpg": [[1, 2, 3, 4.5]],
        "b.jpg": [],
    }
    sheet.write_text("file,x1,y1,x2,y2\na.jpg,1,2,3,\n")
    with pytest.raises(FeldpostError, match=r"row 2.*four numbers"):
        read_boxes(sheet, ["a.jpg"])
