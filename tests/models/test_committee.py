import numpy as np

from feldpost.models.committee import RbfCommittee


def test_each_network_has_its_centres_half_of_them_on_its_own_class():
    classes = np.repeat([0, 1, 2], 20)
    rows = 20 * np.eye(3)[classes] + np.random.default_rng(0).normal(size=(60, 3))
    committee = RbfCommittee(10).fit(rows, classes)
    owners = committee.centers_.argmax(axis=1)[committee.units_]
    assert owners.shape == (3, 10)
    assert (owners == np.arange(3)[:, None]).sum(axis=1).tolist() == [5, 5, 5]


def test_it_learns_classes_that_no_line_separates():
    train, test = np.random.default_rng(0).uniform(-1, 1, (2, 300, 2))
    assert RbfCommittee().fit(train, train.prod(axis=1) > 0).score(test, test.prod(axis=1) > 0) > 0.9


def test_covariance_finds_a_difference_under_what_all_columns_share():
    generator, classes = np.random.default_rng(0), np.arange(200) % 2
    train, test = generator.normal(size=(2, 200, 20)) + 6 * generator.normal(size=(2, 200, 1))
    for rows in train, test:
        rows[:, 0] += 4 * classes
    plain, whitened = (
        RbfCommittee(4, shrinkage=s).fit(train, classes).score(test, classes) for s in (1, 0.05)
    )
    assert whitened > max(plain + 0.05, 0.9)


def test_each_class_keeps_the_frequency_that_marks_it_and_drops_noise():
    classes = np.repeat([0, 1, 2], 300)
    rows = np.random.default_rng(0).normal(size=(900, 5, 4))
    rows[classes == 0, 0] += 2.5
    rows[classes == 1, 3] += 2.5
    rows = rows.reshape(900, 20)
    committee = RbfCommittee(grid=(5, 4)).fit(rows[::2], classes[::2])
    frequencies = committee.subsets_.reshape(3, 5, 4).any(axis=2)
    assert frequencies[0, 0] and frequencies[1, 3]
    assert not frequencies[:, [1, 2, 4]].all()
    assert committee.score(rows[1::2], classes[1::2]) > 0.95


def test_a_grid_of_one_line_keeps_it():
    classes = np.arange(40) % 2
    rows = np.random.default_rng(0).normal(size=(40, 4))
    assert RbfCommittee(grid=(1, 4)).fit(rows, classes).subsets_.any(axis=1).all()
