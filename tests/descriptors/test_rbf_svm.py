import numpy as np
from sklearn.svm import SVC

from feldpost.descriptors.rbf_svm import fit_svm, svm_scores


def test_the_kept_arrays_decide_as_scikit_learn_does():
    rows, unseen = np.random.default_rng(0).normal(size=(2, 80, 5))
    inside = np.linalg.norm(rows, axis=1) < 1.8
    svm = fit_svm(rows, inside, penalty=3)
    theirs = SVC(C=3, gamma=svm["gamma"], class_weight="balanced").fit(rows, inside)
    np.testing.assert_allclose(svm_scores(svm, unseen), theirs.decision_function(unseen), atol=1e-9)
