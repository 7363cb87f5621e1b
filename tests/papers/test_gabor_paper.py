import io

import numpy as np
import pytest
from PIL import Image

from feldpost.errors import UsageError
from feldpost.experiments.splits import paper_splits
from feldpost.papers.gabor_pairs import Contest
from feldpost.papers.gabor_paper import gabor_tables

NAMES = ["Ships", "Towns", "Grüße $x^$", "Cats"]


def cards(counts):
    """Theme 0 stands out at f2 alone, and theme 2 at the third orientation alone."""
    themes = np.repeat(np.arange(len(counts)), counts)
    signatures = np.random.default_rng(0).normal(size=(len(themes), 5, 4))
    signatures[themes == 0, 1] += 6
    signatures[themes == 2, :, 2] += 6
    return signatures.reshape(-1, 20), themes


def means(cells):
    return [0.0 if cell == "-" else float(cell.split()[0]) for cell in cells]


@pytest.fixture(scope="module")
def tables():
    return {table.name: table for table in gabor_tables(*cards([120, 100, 100]), NAMES[:3])}


def test_every_table_is_there_and_rectangular(tables):
    assert list(tables) == ["table-1", "figure-1", "table-2", "table-3", "table-4", "table-5", "future-work"]
    assert all(len(row) == len(table.columns) for table in tables.values() for row in table.rows)
    assert Image.open(io.BytesIO(tables["figure-1"].figure)).format == "PNG"


def test_each_themes_cards_are_sorted_or_rejected(tables):
    shares = np.array([means(row[1:]) for row in tables["table-1"].rows])
    assert shares.sum(axis=1) == pytest.approx(100, abs=0.3)
    assert shares.argmax(axis=1).tolist() == [0, 1, 2]


def test_ablations_find_the_telling_frequency_and_orientation(tables):
    for name, columns, telling in ("table-2", 5, 1), ("table-5", 4, 2):
        recognition = np.mean([means(row[2 : 2 + columns]) for row in tables[name].rows[2:]], axis=0)
        assert recognition[telling] > 95
        assert np.delete(recognition, telling).max() < 80


def test_noise_is_learned_but_not_recognised():
    signatures, themes = cards([0, 150, 0, 150])
    by_name = {table.name: table for table in gabor_tables(signatures, themes, NAMES)}
    assert all(40 < score < 60 for row in by_name["future-work"].rows for score in means(row[1:]))
    rates = np.mean([means(row[2:]) for row in by_name["figure-1"].rows], axis=0)
    assert rates[:2].mean() > 60 > rates[2:].mean()


@pytest.mark.parametrize("counts", [[2, 2], [40, 1, 3, 0]])
@pytest.mark.filterwarnings("error")
def test_small_unbalanced_sets_are_scaled_down_and_say_so(counts):
    confusion, *others = gabor_tables(*cards(counts), NAMES)
    assert len(confusion.rows) == 2
    assert "Too few training cards for the paper's 200 centres" in confusion.note
    assert "under two cards" in confusion.note and "Cats" in confusion.note
    assert not any("nan" in table.markdown() for table in others)


def test_roles_go_by_size_unless_named(tables):
    assert "Ships against others" in tables["table-2"].title
    assert f"Towns against {NAMES[2]}" in tables["table-4"].title
    named = gabor_tables(*cards([6, 6, 6, 6]), NAMES, single="Cats", pair=("Cats", "Ships"))
    assert "Cats against others" in named[2].title
    assert "Cats against Ships" in named[4].title


@pytest.mark.parametrize(
    ("counts", "roles", "message"),
    [
        ([9, 1], {}, "two themes of two cards"),
        ([9, 9], {"single": "Cats"}, "Choose from: Ships, Towns"),
        ([9, 9], {"pair": ("Ships", "Ships")}, "two different themes"),
    ],
)
def test_what_cannot_be_run_is_refused(counts, roles, message):
    with pytest.raises(UsageError, match=message):
        gabor_tables(*cards(counts), NAMES, **roles)


def test_counter_examples_that_train_are_never_scored():
    themes = cards([10, 50, 50])[1]
    for split in Contest.against_others(themes, 0, paper_splits(themes), seed=0).splits:
        assert (len(split.train), len(split.test), len({*split.train, *split.test})) == (10, 10, 20)
