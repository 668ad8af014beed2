"""Each member must be fitted just as `StackingClassifier` would fit it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.datasets import load_iris
from sklearn.ensemble import StackingClassifier
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import cross_val_predict, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from linfuse import WeightedAverageClassifier, fit_weights

X, y = load_iris(return_X_y=True)
IMPORTANCE, OTHER = 1.0 + y, 3.0 - y


@pytest.fixture
def routing():
    with config_context(enable_metadata_routing=True):
        yield


def bayes(request):
    return GaussianNB().set_fit_request(sample_weight=request)


def scaled(member):
    return make_pipeline(StandardScaler().set_fit_request(sample_weight=False), member)


def both(members):
    final = LogisticRegression().set_fit_request(sample_weight=False)
    return WeightedAverageClassifier(members), StackingClassifier(members, final)


def assert_same_members(ours, theirs):
    for one, other in zip(ours.estimators_, theirs.estimators_, strict=True):
        assert_allclose(one.predict_proba(X), other.predict_proba(X))


@pytest.mark.parametrize(
    "make",
    [
        lambda: bayes(False),
        KNeighborsClassifier,
        lambda: scaled(bayes(False)),
        lambda: scaled(bayes(True)),
    ],
    ids=["declining", "k-NN", "declining pipeline", "weighted pipeline"],
)
def test_a_member_gets_what_it_requests(routing, make):
    models = both([("tried", make()), ("weighted", bayes(True))])
    assert_same_members(*(model.fit(X, y, sample_weight=IMPORTANCE) for model in models))


def test_a_member_that_aliases_its_weights_gets_those_alone(routing):
    # StackingClassifier routes an alias twice and fails, so it gets the same weights unaliased.
    ours, _ = both([("aliased", bayes("other"))])
    _, theirs = both([("aliased", bayes(True))])
    ours.fit(X, y, sample_weight=IMPORTANCE, other=OTHER)
    assert_same_members(ours, theirs.fit(X, y, sample_weight=OTHER))
    assert_allclose(ours.fit(X, y, sample_weight=IMPORTANCE).estimators_[0].class_prior_, 1 / 3)


def test_metadata_is_cut_to_each_fold(routing):
    members = [("aliased", bayes("other")), ("knn", KNeighborsClassifier())]
    model = WeightedAverageClassifier(members, metric="brier").fit(X, y, other=OTHER)
    held_out = [
        cross_val_predict(member, X, y, method="predict_proba", params=params)
        for (_, member), params in zip(members, [{"other": OTHER}, {}])
    ]
    assert_allclose(model.weights_, fit_weights(held_out, y, metric="brier"))


def test_cross_validate_passes_its_params(routing):
    ours, theirs = (
        cross_validate(
            model.set_score_request(sample_weight=False),
            X,
            y,
            params={"sample_weight": IMPORTANCE},
            return_estimator=True,
            error_score="raise",
        )["estimator"]
        for model in both([("weighted", bayes(True)), ("knn", KNeighborsClassifier())])
    )
    for pair in zip(ours, theirs):
        assert_same_members(*pair)


def test_metadata_that_nobody_requests_is_refused(routing):
    for model in both([("weighted", bayes(True))]):
        with pytest.raises(TypeError, match="misspelt"):
            model.fit(X, y, misspelt=OTHER)


def test_a_member_that_has_not_asked_for_weights_is_not_given_them(routing):
    for model in both([("silent", GaussianNB())]):
        with pytest.raises(UnsetMetadataPassedError, match="GaussianNB.fit"):
            model.fit(X, y, sample_weight=IMPORTANCE)


def test_other_metadata_needs_routing():
    with pytest.raises(ValueError, match="enable_metadata_routing"):
        WeightedAverageClassifier([("bayes", GaussianNB())]).fit(X, y, other=OTHER)


def test_precomputed_distances_give_what_the_features_give():
    rows = X + np.random.default_rng(0).normal(0, 0.3, X.shape)  # No ties among neighbours.
    found = []
    for metric, given in ("euclidean", rows), ("precomputed", pairwise_distances(rows)):
        members = [(f"k{k}", KNeighborsClassifier(k, metric=metric)) for k in (1, 15)]
        model = WeightedAverageClassifier(members, metric="brier")
        found.append(cross_val_predict(model, given, y, method="predict_proba"))
    assert_allclose(*found)
    stack = StackingClassifier(members).fit(given, y)
    for ours, theirs in zip(model.fit(given, y).estimators_, stack.estimators_):
        assert_allclose(ours.predict_proba(given), theirs.predict_proba(given))
