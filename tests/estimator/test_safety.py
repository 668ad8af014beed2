"""The estimator checks its rows as `compare` does, with or without `use`."""

import numpy as np
import pytest
from sklearn.datasets import load_iris, make_classification
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from linfuse import WeightedAverageClassifier

X, y = load_iris(return_X_y=True)
MEMBERS = [("bayes", GaussianNB()), ("linear", LogisticRegression(max_iter=500))]
with_or_without_advice = pytest.mark.parametrize("use", [None, "recommended"])


@with_or_without_advice
def test_a_fold_that_tests_a_class_it_never_saw_is_named(use):
    with pytest.raises(ValueError, match=r"fold 1 tests the classes \[0\]"):
        WeightedAverageClassifier(MEMBERS, cv=KFold(3), use=use).fit(X, y)


@with_or_without_advice
def test_a_label_that_no_member_gives_is_never_predicted(use):
    frozen = [(name, FrozenEstimator(m.fit(X[::2], y[::2]))) for name, m in MEMBERS]
    labels = np.where(np.arange(75) % 3, -1, y[1::2])
    with pytest.warns(UserWarning, match=r"No member knows the classes \[-1\]"):
        model = WeightedAverageClassifier(frozen, use=use).fit(X[1::2], labels)
    assert list(model.classes_) == [0, 1, 2] and model.score(X, y) > 0.9


@with_or_without_advice
def test_a_frozen_member_that_saw_these_rows_draws_a_warning(use):
    features, labels = make_classification(400, flip_y=0.3, random_state=0)
    members = {"tree": DecisionTreeClassifier(), "linear": LogisticRegression()}
    frozen = [(name, FrozenEstimator(m.fit(features, labels))) for name, m in members.items()]
    with pytest.warns(UserWarning) as caught:
        WeightedAverageClassifier(frozen, use=use).fit(features, labels)
    assert any("tree is nearly perfect" in str(warning.message) for warning in caught)


@with_or_without_advice
def test_decisions_suit_the_balanced_error(use):
    rng = np.random.default_rng(0)
    labels = 1 * (rng.random(6000) < 0.05)
    features = rng.normal(labels[:, None], size=(6000, 2))
    model = WeightedAverageClassifier(MEMBERS, metric="balanced_error", use=use)
    decided = model.fit(features[:3000], labels[:3000]).predict(features[3000:])
    ideal = balanced_accuracy_score(labels[3000:], features[3000:].sum(axis=1) > 1)
    assert balanced_accuracy_score(labels[3000:], decided) > ideal - 0.03


@pytest.mark.parametrize("cv", [None, 3])
def test_groups_stay_whole_unless_a_splitter_ignores_them(cv):
    groups, seen = np.arange(150) % 10, []

    class Spy(GaussianNB):
        def fit(self, X, y):
            seen.append(np.unique(X[:, -1], return_counts=True)[1])
            return super().fit(X, y)

    WeightedAverageClassifier([("spy", Spy())], cv=cv).fit(np.c_[X, groups], y, groups=groups)
    assert len(seen) > 3 and set(np.concatenate(seen)) == {15}
    with pytest.raises(ValueError, match="cv ignores groups"):
        WeightedAverageClassifier(MEMBERS, cv=KFold(3, shuffle=True)).fit(X, y, groups=groups)


def test_a_member_that_has_no_weight_is_not_run():
    model = WeightedAverageClassifier(MEMBERS).fit(X, y)
    model.weights_ = np.array([1.0, 0.0])
    model.named_estimators_.linear.predict_proba = lambda _: pytest.fail("It was run.")
    assert np.allclose(model.predict_proba(X), model.named_estimators_.bayes.predict_proba(X))
