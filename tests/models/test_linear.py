import numpy as np

from feldpost.models.linear import LinearClassifier


def test_a_class_between_two_others_is_not_masked():
    classes = np.repeat([0, 1, 2], 100)
    train, test = 5 * classes[:, None] + np.random.default_rng(0).normal(size=(2, 300, 2))
    assert LinearClassifier().fit(train, classes).score(test, classes) > 0.95
