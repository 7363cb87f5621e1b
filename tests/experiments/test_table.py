import numpy as np
import pytest

from feldpost.experiments.table import Table, percent


def test_markdown():
    table = Table("table-1", "Scores", ["Theme", "Right"], [["Ships", "50.0%"]], note="Few cards.")
    assert (
        table.markdown()
        == "### Scores\n\n| Theme | Right |\n| --- | --- |\n| Ships | 50.0% |\n\nFew cards.\n"
    )


def test_a_theme_name_stays_text_in_its_cell():
    assert Table("t", "T", ["Theme"], [["a|b\n<i>*c*"]]).markdown().endswith("| a\\|b \\<i>\\*c\\* |\n")


@pytest.mark.parametrize(
    ("values", "text"),
    [([0.825, 0.835, 0.845], "83.5 ± 1.0%"), ([0.5], "50.0%"), ([np.nan, 1], "100.0%"), ([], "n/a")],
)
def test_percent(values, text):
    assert percent(values) == text
