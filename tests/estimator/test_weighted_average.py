import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array
from sklearn import config_context
from sklearn.datasets import load_iris
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_predict,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from linfuse import WeightedAverageClassifier, fit_weights

X, y = load_iris(return_X_y=True)
MEMBERS = [("bayes", GaussianNB()), ("tree", DecisionTreeClassifier(random_state=0))]


@parametrize_with_checks(
    [WeightedAverageClassifier([("logistic", LogisticRegression()), MEMBERS[1]])],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{kind}_data": "repeating a row changes the folds"
        for kind in ("dense", "sparse")
    },
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_weights_come_from_grouped_weighted_folds():
    groups, importance = np.arange(150) % 7, 1.0 + np.arange(150) % 3
    folds = {"cv": GroupKFold(3), "groups": groups, "params": {"sample_weight": importance}}
    held_out = [cross_val_predict(m, X, y, method="predict_proba", **folds) for _, m in MEMBERS]
    model = WeightedAverageClassifier(MEMBERS, cv=GroupKFold(3), metric="brier")
    model.fit(X, y, importance, groups=groups)
    assert_allclose(
        model.weights_, fit_weights(held_out, y, metric="brier", sample_weight=importance)
    )


def test_groups_stop_a_memoriser_from_winning_on_repeated_rows():
    noisy = np.where(np.arange(150) % 3, y, (y + 1) % 3).repeat(5)
    order, groups = np.random.default_rng(0).permutation(750), np.arange(150).repeat(5)
    # Near copies, which nothing but the groups can tell.
    jitter = np.random.default_rng(0).normal(0, 1e-6, (750, 4))
    data = (X.repeat(5, axis=0) + jitter)[order], noisy[order]
    model = WeightedAverageClassifier(MEMBERS, metric="brier")
    assert model.fit(*data).weights_[1] > 0.8
    assert model.fit(*data, groups=groups[order]).weights_[1] < 0.6


def test_frozen_members_are_not_refitted_and_may_lack_a_class():
    names = np.array(["c", "a", "b"])[y]
    full, partial = GaussianNB().fit(X, names), GaussianNB().fit(X[y != 1], names[y != 1])
    model = WeightedAverageClassifier(
        [("f", FrozenEstimator(full)), ("p", FrozenEstimator(partial))]
    )
    first, second = model.fit(X[::50], names[::50]).weights_
    padded = np.column_stack([np.zeros(150), partial.predict_proba(X)])
    assert_allclose(model.predict_proba(X), first * full.predict_proba(X) + second * padded)
    assert list(partial.class_count_) == [50, 50]


@pytest.mark.parametrize("labelled", [[1, 2, 3], [1, 2]])
def test_a_member_whose_classes_are_coded_otherwise_is_refused(labelled):
    members = [(f"from {k}", FrozenEstimator(GaussianNB().fit(X, y + k))) for k in (0, 1)]
    rows = np.isin(y + 1, labelled)
    with pytest.raises(ValueError, match=r"'from 0' has (the classes )?\[0, 1, 2\]"):
        WeightedAverageClassifier(members).fit(X[rows], y[rows] + 1)


def test_a_member_may_know_a_class_that_labels_no_row():
    model = WeightedAverageClassifier([("f", FrozenEstimator(GaussianNB().fit(X, y)))])
    assert list(model.fit(X[y < 2], y[y < 2]).predict(X[[0, 50, 100]])) == [0, 1, 2]


@pytest.mark.parametrize("pack", [np.array, pd.DataFrame, np.ndarray.tolist, csr_array])
@pytest.mark.parametrize("cv", [5, StratifiedKFold(4, shuffle=True, random_state=0)])
def test_copied_rows_do_not_hand_the_weight_to_a_memoriser(pack, cv):
    rng = np.random.default_rng(0)
    labels = 1 * (np.arange(330) < 30)
    features = rng.normal(size=(330, 3)) + labels[:, None] * 0.8
    rows = np.r_[np.arange(330), rng.integers(30, size=270)]
    members = [("linear", LogisticRegression()), MEMBERS[1]]
    model = WeightedAverageClassifier(members, cv=cv).fit(pack(features[rows]), labels[rows])
    assert model.weights_[0] > 0.7


@pytest.mark.parametrize("n_bits", [3, 5])
def test_rows_that_repeat_because_the_features_are_coarse_are_no_copies(n_bits):
    bits = np.random.default_rng(0).integers(2, size=(400, n_bits))
    model = WeightedAverageClassifier(MEMBERS, metric="brier").fit(bits, bits.sum(axis=1) % 2)
    assert model.weights_[1] > 0.9


class LostFarAway(GaussianNB):
    def predict_proba(self, X):
        return np.where(X[:, :1] > 50, np.nan, super().predict_proba(X))


@pytest.mark.parametrize("use", [None, "recommended"])
def test_a_member_that_gives_nan_on_new_rows_is_named(use):
    model = WeightedAverageClassifier([*MEMBERS, ("lost", LostFarAway())], use=use).fit(X, y)
    with pytest.raises(ValueError, match="'lost' gives NaN .* row 1 "):
        model.predict(X[:2] * [[1], [100]])


def test_a_member_that_changes_its_input_spoils_nothing():
    found, given = [], X.copy()
    for copy in (True, False):
        members = [("scaled", make_pipeline(StandardScaler(copy=copy), GaussianNB())), *MEMBERS]
        found.append(WeightedAverageClassifier(members).fit(given, y).predict_proba(given))
    assert_allclose(*found)
    assert (given == X).all()


def test_sample_weights_reach_the_end_of_a_pipeline():
    model = WeightedAverageClassifier([("p", make_pipeline(StandardScaler(), GaussianNB()))])
    model.fit(X, y, sample_weight=1.0 + y)
    assert_allclose(model.named_estimators_.p[-1].class_prior_, [1 / 6, 2 / 6, 3 / 6])


def test_members_parameters_can_be_searched():
    search = GridSearchCV(WeightedAverageClassifier(MEMBERS), {"tree__max_depth": [2]}).fit(
        X, y
    )
    assert search.best_estimator_.named_estimators_.tree.get_depth() == 2


def test_an_unsuitable_member_is_named():
    with pytest.raises(ValueError, match="'svm' has no predict_proba"):
        WeightedAverageClassifier([*MEMBERS, ("svm", LinearSVC())]).fit(X, y)
    with pytest.raises(ValueError, match="'knn' does not accept sample_weight"):
        WeightedAverageClassifier([("knn", KNeighborsClassifier())]).fit(X, y, np.ones(150))


def weights_with(cv, members=MEMBERS):
    order = np.random.default_rng(0).permutation(150)
    model = WeightedAverageClassifier(members, cv=cv, metric="brier")
    return model.fit(X[order, :2], y[order]).weights_


def test_folds_may_overlap_be_masks_or_leave_rows_out():
    folds = list(KFold(3).split(X))
    masks = [[np.isin(np.arange(150), part) for part in fold] for fold in folds]
    assert_allclose(weights_with(folds * 5), weights_with(folds))
    assert_allclose(weights_with(masks), weights_with(folds))
    assert weights_with(TimeSeriesSplit(3))[0] > 0.5


def test_a_member_may_be_dropped():
    model = WeightedAverageClassifier(MEMBERS).set_params(tree="drop").fit(X, y)
    assert (len(model.estimators_), model.named_estimators_.tree) == (1, "drop")
    assert_allclose(model.predict_proba(X), GaussianNB().fit(X, y).predict_proba(X))
    with pytest.raises(ValueError, match="dropped"):
        model.set_params(bayes="drop").fit(X, y)


def test_metadata_is_routed_through_a_pipeline():
    groups, importance = np.arange(150) % 7, 1.0 + y
    with config_context(enable_metadata_routing=True):
        plain = GaussianNB().set_fit_request(sample_weight=False)
        model = WeightedAverageClassifier([("plain", plain)], cv=GroupKFold(3))
        scaler = StandardScaler().set_fit_request(sample_weight=False)
        pipeline = make_pipeline(scaler, model.set_fit_request(sample_weight=True))
        pipeline.fit(X, y, groups=groups, sample_weight=importance)
    assert_allclose(pipeline[-1].estimators_[0].class_prior_, 1 / 3)
