"""What holds for every closed-form classifier."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

from feldpost.errors import UsageError
from feldpost.models.committee import RbfCommittee
from feldpost.models.incremental import IncrementalRbf
from feldpost.models.linear import LinearClassifier
from feldpost.models.rbf import RbfNetwork

MEMBERS = [LinearClassifier(), RbfNetwork(None), RbfNetwork(None, "kmeans"), RbfCommittee(None)]
every_classifier = pytest.mark.parametrize("classifier", [*MEMBERS, IncrementalRbf(None)], ids=repr)
every_member = pytest.mark.parametrize("classifier", MEMBERS, ids=repr)


def clouds(counts, columns, spread, seed):
    """Overlapping Gaussian classes; their means do not depend on the seed."""
    classes = np.repeat(np.arange(len(counts)), counts)
    means = np.random.default_rng(0).normal(size=(len(counts), columns))
    means *= spread / np.linalg.norm(means, axis=1, keepdims=True)
    return means[classes] + np.random.default_rng(seed).normal(size=(len(classes), columns)), classes


@every_classifier
def test_passes_scikit_learns_checks(classifier):
    assert any(check["status"] == "passed" for check in check_estimator(classifier, on_skip=None))


@every_classifier
@pytest.mark.parametrize("columns", [1, 7, 3520])
@pytest.mark.parametrize("labels", [[4], [4, 4, 4], [1, 2], [1, 1, 1, 5, 5, 9]])
@pytest.mark.parametrize("constant", [False, True])
@pytest.mark.filterwarnings("error")
def test_degenerate_training_sets_give_probabilities(classifier, columns, labels, constant):
    generator = np.random.default_rng(0)
    rows = generator.exponential(size=(len(labels), columns)).astype(np.float32)
    rows[:, : columns if constant else columns // 2] = 0.1
    probabilities = clone(classifier).fit(rows, labels).predict_proba(generator.normal(size=(3, columns)))
    assert probabilities.shape == (3, len(set(labels)))
    assert probabilities.sum(axis=1) == pytest.approx(1)


@every_member
@pytest.mark.parametrize(("columns", "spread"), [(7, 1.5), (150, 3.5)])
def test_confidence_matches_accuracy(classifier, columns, spread):
    rows, classes = clouds([400] * 4, columns, spread, seed=2)
    probabilities = clone(classifier).fit(*clouds([80] * 4, columns, spread, seed=1)).predict_proba(rows)
    accuracy = np.mean(probabilities.argmax(axis=1) == classes)
    assert accuracy > 0.5
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.08)


@every_member
def test_noise_earns_no_confidence(classifier):
    fitted = clone(classifier).fit(*clouds([40] * 4, 300, 0, seed=1))
    assert fitted.predict_proba(clouds([50] * 4, 300, 0, seed=2)[0]).max(axis=1).mean() < 0.4


@every_member
def test_a_rare_class_is_not_crowded_out(classifier):
    rows, classes = clouds([500] * 3, 5, 2, seed=2)
    right = clone(classifier).fit(*clouds([300, 300, 30], 5, 2, seed=1)).predict(rows) == classes
    assert right[classes == 2].mean() > right[classes < 2].mean() - 0.15


@every_member
def test_a_class_of_one_example_can_win(classifier):
    rows, classes = clouds([9, 9, 1], 7, 10, seed=1)
    assert clone(classifier).fit(rows, classes).predict(clouds([1, 1, 1], 7, 10, seed=2)[0]).tolist() == [
        0,
        1,
        2,
    ]


@pytest.mark.parametrize("network", [RbfNetwork, RbfCommittee, IncrementalRbf])
def test_centres_may_equal_the_rows_but_not_exceed_them(network):
    rows, classes = clouds([6, 6], 3, 8, seed=1)
    assert network(12).fit(rows, classes).score(rows, classes) == 1
    with pytest.raises(UsageError, match=r"centers=13 is more than the training cards.*12 or fewer"):
        network(13).fit(rows, classes)


@pytest.mark.parametrize(
    "setting",
    [{"centers": 0}, {"placement": "grid"}, {"width": 0}, {"shrinkage": 0}, {"grid": (5, 4)}],
    ids=str,
)
def test_bad_settings_are_refused_by_name(setting):
    with pytest.raises(UsageError, match=next(iter(setting))):
        RbfCommittee(**setting).fit(*clouds([15, 15], 3, 8, seed=1))
