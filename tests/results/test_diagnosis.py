import numpy as np
import pytest
from scipy.special import softmax
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from linfuse.results.diagnosis import of_members


def signs(p, y):
    return " ".join(of_members(np.array(p), y, list("abcd")[: len(p)]))


def test_two_swapped_columns_of_eight_are_named(members):
    (a, b), y = members([1, 1], 300, 8)
    found = signs([a, b[:, [0, 1, 5, 3, 4, 2, 6, 7]]], y)
    assert found.startswith("b is better") and "columns [3, 6]" in found


@pytest.mark.parametrize("n_classes", [2, 3, 8])
def test_honest_members_draw_no_warning_however_biased(members, n_classes):
    for seed in range(20):
        p, y = members([0.5, 1, 2], 100 + 20 * seed, n_classes, seed)
        assert signs(softmax(np.log(p) + seed / 5 * np.eye(n_classes)[0], axis=2), y) == ""


def test_labels_in_another_order_and_ranked_columns(members):
    p, y = members([1, 1], 300)
    assert "Every member is at chance" in signs(p, np.roll(y, 1))
    assert "a is sorted in every row" in signs(-np.sort(-p), y)


@pytest.mark.parametrize("placeholder", [[1, 0], [0.5, 0.5]])
def test_rows_that_were_never_predicted_are_counted(members, placeholder):
    p, y = members([1, 1], 300, 2)
    p[1, ::5] = placeholder
    assert signs(p, y).startswith("b is exactly 0, or the same for every class, in 20%")


def test_honest_predictions_of_wine_are_not_called_in_sample():
    X, y = load_wine(return_X_y=True)
    forest = RandomForestClassifier(30, random_state=0)
    models = (
        LinearDiscriminantAnalysis(),
        forest,
        KNeighborsClassifier(),
        DecisionTreeClassifier(min_samples_leaf=9),
    )
    folds = StratifiedKFold(5, shuffle=True, random_state=1)
    p = [cross_val_predict(model, X, y, cv=folds, method="predict_proba") for model in models]
    assert "in-sample" not in signs(p, y) + signs(p[::2], y)
    assert "a is nearly perfect" in signs([forest.fit(X, y).predict_proba(X), p[2]], y)
