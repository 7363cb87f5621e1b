import numpy as np
import pytest

from feldpost.models.standardise import Standardiser


def standardised(rows):
    return Standardiser().fit(rows).transform(rows)


def test_narrow_columns_get_unit_deviation_and_constant_ones_zero():
    rows = np.random.default_rng(0).normal(size=(50, 3)) * [1e-3, 1e3, 0] + 0.1
    assert standardised(rows).mean(axis=0) == pytest.approx(0, abs=1e-9)
    assert standardised(rows).std(axis=0) == pytest.approx([1, 1, 0])


def test_only_long_tailed_counts_are_rooted():
    generator = np.random.default_rng(0)
    counts, even = generator.exponential(size=(200, 5)), generator.uniform(size=(200, 5))
    for rows, expected in (counts, np.sqrt(counts)), (even, even), (counts - 1, counts):
        assert standardised(rows) == pytest.approx((expected - expected.mean(axis=0)) / expected.std(axis=0))


def test_a_wide_features_faint_columns_stay_faint():
    rows = np.random.default_rng(0).normal(size=(50, 100)) * np.repeat([1, 0.01], 50)
    deviations = standardised(rows).std(axis=0)
    assert deviations[:50].min() > 10 * deviations[50:].max()
