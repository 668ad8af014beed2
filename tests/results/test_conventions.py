"""What a user of scikit-learn, pandas or Keras expects to work."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.datasets import load_iris
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from linfuse import WeightedAverageClassifier, compare, fit_weights, load


@pytest.mark.parametrize("labels", [[-1, 1], [1, 2], [1, 2, 3], [2, 10, 30], [False, True]])
def test_labels_name_the_columns_in_sorted_order(members, labels, tmp_path):
    p, codes = members([1, 3], 200, len(labels))
    y = np.array(labels)[codes]
    assert_allclose(fit_weights(p, y), fit_weights(p, codes))
    result = compare(p, y)
    result.save(tmp_path / "w.json")
    for fitted in result, load(tmp_path / "w.json"):
        assert_array_equal(fitted.classes_, np.array(labels), strict=True)
        expected = np.array(labels)[p.mean(axis=0).argmax(axis=1)]
        assert_array_equal(fitted.predict(p, use="simple average"), expected, strict=True)


@pytest.mark.parametrize("labels", [[0, 1], [3, 20], [False, True], [1.0, 2.0], ["1", "2"]])
def test_labels_inside_the_tables_come_back_in_their_own_type(members, labels, tmp_path):
    p, codes = members([1, 3], 200, 2)
    y, columns = np.array(labels)[codes], [f"p_{label}" for label in labels]
    tables = {name: pd.DataFrame(member, columns=columns) for name, member in zip("ab", p)}
    result = compare({name: table.assign(target=y) for name, table in tables.items()})
    result.save(tmp_path / "w.json")
    for fitted in result, load(tmp_path / "w.json"):
        decided = fitted.predict(tables, use="simple average")
        assert_array_equal(
            decided, np.array(labels)[p.mean(axis=0).argmax(axis=1)], strict=True
        )


@pytest.mark.parametrize("table", [pl.DataFrame, pa.table])
def test_other_libraries_tables_keep_their_names(members, table):
    p, codes = members([1, 3], 200, 2)
    # The labels' index says nothing of tables that have none.
    y = pd.Series(np.array(["cat", "dog"])[codes], np.arange(200)[::-1])
    turned = {name: table({"dog": q[:, 1], "cat": q[:, 0]}) for name, q in zip("ab", p)}
    wide = table({"a": p[0, :, 1], "b": p[1, :, 1]})
    named = {name: pl.Series("p_cat", q[:, 0]) for name, q in zip("ab", p)}
    for given in (turned, wide, named):
        result = compare(given, y)
        assert list(result.members.index) == ["a", "b"]
        assert_allclose(result.weights, fit_weights(p, codes), atol=1e-6)
        blended = result.predict_proba(given, use="simple average", as_frame=True)
        assert_allclose(blended[["cat", "dog"]], p.mean(axis=0))


def test_tables_whose_indexes_differ_are_not_matched_by_position(members):
    p, y = members([1, 3], 20)
    with pytest.raises(ValueError, match="pass arrays"):
        fit_weights(list(map(pd.DataFrame, p)), pd.Series(y, np.arange(20) + 5))


def test_labels_that_are_too_few_to_name_the_columns_stay_positions(members):
    p, y = members([1, 3], 200)
    assert_array_equal(compare(p[:, y > 0], y[y > 0]).classes_, [0, 1, 2])


@pytest.mark.parametrize("pack", [np.array, list, lambda p: list(map(pd.DataFrame, p))])
def test_a_single_column_is_the_second_class(members, pack):
    p, y = members([1, 3], 200, 2)
    assert_allclose(fit_weights(pack(p[:, :, 1:]), y), fit_weights(p, y), atol=1e-6)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [("accuracy", "error"), ("roc_auc", "auc"), ("neg_log_loss", "log_loss")],
)
def test_scikit_learns_metric_names(members, theirs, ours):
    p, y = members([1, 3], 200, 2)
    assert_allclose(fit_weights(p, y, metric=theirs), fit_weights(p, y, metric=ours))
    assert compare(p, y, metric=theirs).metric == ours


def test_a_frame_keeps_its_rows_whichever_member_comes_first(members):
    p, codes = members([1, 3], 50)
    ids, classes = [f"row {at}" for at in range(50)], ["ant", "bee", "cow"]
    a, b = (pd.DataFrame(member, ids, classes) for member in p)
    result = compare({"a": a, "b": b}, pd.Series(np.array(classes)[codes], ids))
    expected = (a + b) / 2
    turned = {"b": b[::-1], "a": a}
    found = result.predict_proba(turned, use="simple average", as_frame=True)
    pd.testing.assert_frame_equal(found.loc[ids], expected)
    named = result.predict(turned, use="simple average", as_frame=True)
    assert named.to_dict() == expected.idxmax(axis=1).to_dict()
    with pytest.warns(UserWarning, match="as_frame=True"):
        result.predict_proba(turned)


def test_a_file_of_format_2_predicts_its_classes_as_text(members, tmp_path):
    p, y = members([1, 3], 200)
    result = compare(p, y)
    fields = json.loads(result.blend.to_json()) | {"format": 2}
    del fields["labels"]
    (tmp_path / "w.json").write_text(json.dumps(fields))
    assert_array_equal(load(tmp_path / "w.json").predict(p), result.predict(p).astype(str))


def test_the_estimator_can_follow_the_advice():
    X, codes = load_iris(return_X_y=True)
    y = np.array(["a", "b", "c"])[codes]
    named = [("bayes", GaussianNB()), ("tree", DecisionTreeClassifier(random_state=0))]
    model = WeightedAverageClassifier(named, metric="log_loss", use="recommended").fit(X, y)
    held_out = {n: cross_val_predict(m, X, y, method="predict_proba") for n, m in named}
    advice = compare(held_out, y, metric="log_loss")
    pd.testing.assert_frame_equal(model.comparison_.table, advice.table)
    refitted = [member.fit(X, y).predict_proba(X) for _, member in named]
    assert_allclose(model.predict_proba(X), advice.predict_proba(refitted))
    with pytest.raises(ValueError, match="use must be"):
        model.set_params(use="nonsense").fit(X, y)


def test_auc_weights_keep_up_with_a_best_member_whose_scores_are_tiny():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=5000)
    y = (rng.random(5000) < expit(2.5 * signal - 4)).astype(int)
    scores = [expit(2.5 * signal - 8), *expit(signal + rng.normal(0, 1.5, (2, 5000)))]
    weights = fit_weights(scores, y, metric="auc")
    assert roc_auc_score(y, weights @ scores) > roc_auc_score(y, scores[0]) - 0.005
