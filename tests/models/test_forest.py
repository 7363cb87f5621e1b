import numpy as np
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from feldpost.models.forest import Forest
from feldpost.models.linear import LinearClassifier
from feldpost.models.member import Member

X, Y = make_classification(400, 12, n_informative=6, n_classes=3, weights=[0.7, 0.2], random_state=0)
X = X.round(1)  # Ties, so that some leaves are mixed.


@parametrize_with_checks([Forest(trees=10)])
def test_it_is_a_scikit_learn_classifier(estimator, check):
    check(estimator)


def test_the_arrays_vote_as_scikit_learns_forest_does():
    theirs = RandomForestClassifier(40, random_state=0, oob_score=True).fit(X[:100], Y[:100])
    ours = Forest(40, balanced=False)
    held_out = ours.fit_held_out(X[:100], Y[:100], np.arange(100))
    np.testing.assert_allclose(ours.predict_proba(X[100:]), theirs.predict_proba(X[100:]), atol=1e-6)
    np.testing.assert_allclose(held_out, theirs.oob_decision_function_, atol=1e-6)


def test_without_the_prior_a_blank_feature_favours_no_theme():
    blank = np.zeros((400, 1))
    np.testing.assert_allclose(Forest().fit(blank, Y).predict_proba(blank[:1]), 1 / 3, atol=0.02)
    assert Forest(balanced=False).fit(blank, Y).predict_proba(blank[:1])[0, 0] > 0.65


def test_a_card_with_two_themes_is_held_out_as_a_whole():
    random = np.random.default_rng(0)
    targets = np.zeros((150, 10), bool)
    for row in targets:
        row[random.choice(10, 2, replace=False)] = True
    for classifier in (Forest(60), LinearClassifier()):
        scores = Member(classifier).fit_held_out(random.normal(size=(150, 40)), targets)
        assert targets[np.arange(150), scores.argmax(axis=1)].mean() < 0.35


def test_a_theme_with_no_example_gets_the_floor_and_keeps_its_column():
    targets = np.eye(4, dtype=bool)[np.array([0, 1, 3])[Y]]
    scores = Member(Forest(20), floor=0.02).fit(X, targets).scores(X)
    np.testing.assert_allclose(scores[:, 2], np.log(0.02))
    assert (scores.argmax(axis=1) == targets.argmax(axis=1)).mean() > 0.9
