import numpy as np

from feldpost.models.incremental import IncrementalRbf, with_counter_examples


def test_examples_come_with_as_many_distinct_counter_examples():
    is_example, generator = np.arange(30) < 7, np.random.default_rng(0)
    drawn = with_counter_examples(is_example, generator)
    assert (len(set(drawn)), is_example[drawn].sum()) == (14, 7)
    assert sorted(with_counter_examples(~is_example, generator)) == list(range(30))


def test_a_small_class_gets_a_smaller_network():
    classes = np.repeat([0, 1, 2], [40, 40, 5])
    rows = 9 * np.eye(3)[classes] + np.random.default_rng(0).normal(size=(85, 3))
    assert [len(network.centers_) for network in IncrementalRbf().fit(rows, classes).networks_] == [20, 20, 5]
