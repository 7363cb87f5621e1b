import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from feldpost.models.ridge import balanced_weights, fit_ridge


def problem(seed, columns):
    generator = np.random.default_rng(seed)
    return generator.normal(3, size=(9, columns)), generator.normal(size=(9, 2)), generator.uniform(0.5, 3, 9)


def oracle(rows, weights, penalty):
    return Ridge(penalty * np.cov(rows.T, aweights=weights, ddof=0).trace())


@given(st.integers(0, 99), st.sampled_from([3, 9, 20]), st.sampled_from([0.01, 5.0]))
def test_fit_and_left_out_outputs_match_refitting(seed, columns, penalty):
    rows, targets, weights = problem(seed, columns)
    ridge, slow = fit_ridge(rows, targets, weights, [penalty]), oracle(rows, weights, penalty)
    assert rows @ ridge.coefficients + ridge.intercepts == pytest.approx(
        slow.fit(rows, targets, weights).predict(rows)
    )
    rest = np.arange(9) != seed % 9
    slow.fit(rows[rest], targets[rest], weights[rest])
    assert ridge.left_out[~rest] == pytest.approx(slow.predict(rows[~rest]))


def test_a_tied_column_is_left_out_with_its_row():
    rows, targets, weights = problem(0, 4)
    ridge = fit_ridge(rows, targets, weights, [0.1], ties=(np.array([0, 5]), np.array([3, 1])))
    slow = oracle(rows, weights, 0.1).fit(rows[1:, :3], targets[1:], weights[1:])
    assert ridge.left_out[:1] == pytest.approx(slow.predict(rows[:1, :3]))


def test_the_penalty_is_light_on_signal_and_heavy_on_noise():
    generator = np.random.default_rng(0)
    rows, weights = generator.normal(size=(40, 20)), np.ones(40)
    assert fit_ridge(rows, rows[:, :1], weights, [1e-4, 1e3]).coefficients[0, 0] > 0.99
    assert (
        abs(fit_ridge(rows, generator.normal(size=(40, 1)), weights, [1e-4, 1e3]).coefficients).max() < 0.01
    )


def test_balanced_weights_give_classes_equal_totals():
    assert balanced_weights(np.array([0, 0, 0, 2])) == pytest.approx([2 / 3, 2 / 3, 2 / 3, 2])
