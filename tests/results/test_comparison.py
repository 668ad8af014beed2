import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from scipy.stats import t as student
from sklearn.metrics import average_precision_score, brier_score_loss, roc_auc_score

from linfuse import compare, fit_weights
from linfuse.fusion.crossfit import GainInterval
from linfuse.fusion.evaluation import evaluate_methods


@pytest.mark.parametrize("metric", ["error", "brier", "log_loss"])
@pytest.mark.parametrize(
    ("noises", "n_rows", "verdict"),
    [
        ([1.5] * 4 + [30] * 4, 6000, "weighted"),
        ([0, 20, 20], 4000, "best_member"),
        ([1, 1, 1], 8000, "average"),
        ([1, 2, 3], 20, "cannot_tell"),
    ],
)
def test_verdicts(members, noises, n_rows, verdict, metric):
    p, y = members(noises, n_rows)
    result = compare(p, y, metric=metric)
    assert result.verdict == verdict
    assert_allclose(result.weights, fit_weights(p, y, metric=metric))
    if verdict == "weighted":
        assert ("no claim about accuracy" in result.sentence) == (metric != "error")


def test_a_heavy_member_that_fails_alone_is_not_recommended():
    rng = np.random.default_rng(1)
    y = rng.integers(2, size=1000)
    overconfident = expit(3 * rng.normal(3 * y - 1.5)).round(1)
    timid = expit(0.3 * rng.normal(y - 0.5))
    result = compare([np.c_[1 - q, q] for q in (overconfident, timid)], y, metric="log_loss")
    assert result.weights[0] > 0.8
    assert result.table.log_loss["best member"] > result.table.log_loss["simple average"]
    assert result.verdict == "weighted"


def test_a_lone_member_has_nothing_to_gain(members):
    assert compare(*members([1], 30)).verdict == "average"


def test_a_row_is_never_scored_with_its_own_groups_labels(members):
    p, y = members([1, 2, 3], 100)
    groups = np.arange(100) // 5
    changed = np.where(groups == 0, (y + 1) % 3, y)
    before, after = (
        evaluate_methods(p, labels, "brier", groups).held_out.probabilities
        for labels in (y, changed)
    )
    for method in before.keys() - {"constant guess"}:
        assert_allclose(before[method][:5], after[method][:5])
    assert not np.allclose(before["weighted average"], after["weighted average"])


def test_the_interval_is_students_with_twice_the_variance():
    gains = np.array([1.0, 2, 3, 6])
    half_width = student.ppf(0.975, 3) * np.sqrt(2 * gains.var(ddof=1) / 4)
    expected = 3 - half_width, 3 + half_width
    for copies in (1, 9):
        rows, groups = gains.repeat(copies), np.arange(4).repeat(copies)
        interval = GainInterval(0 * groups, groups, "brier", np.ones(len(rows)), rows)
        assert_allclose(interval(rows), expected)


def test_a_few_rows_of_agreement_do_not_rule_out_a_gain(members):
    p, y = members([0, 0], 20)
    assert compare(p, y).verdict == "cannot_tell"


def test_worthwhile_sets_the_gain_that_must_be_ruled_out(members):
    p, y = members([1, 1, 1], 400)
    verdicts = [compare(p, y, worthwhile=share).verdict for share in (0.001, 0.9)]
    assert verdicts == ["cannot_tell", "average"]


def test_recalibration_repairs_a_timid_average(members):
    p, y = members([0, 0], 2000)
    table = compare(softmax(np.log(p) / 4, axis=2), y).table
    truth = -np.log(p[0, np.arange(len(y)), y]).mean()
    assert table.log_loss["recalibrated average"] == pytest.approx(truth, abs=0.005)
    assert table.log_loss["simple average"] > truth + 0.1


@pytest.mark.parametrize(("n_groups", "decided"), [(9, False), (10, True)])
def test_a_verdict_needs_ten_independent_units(members, n_groups, decided):
    p, y = members([0, 20, 20], 2000)
    result = compare(p, y, metric="brier", groups=np.arange(2000) % n_groups)
    assert result.interval[0] > 0 and (result.verdict != "cannot_tell") == decided


def test_two_classes_get_ranking_metrics(members):
    p, y = members([1, 2], 300, n_classes=2)
    row, score = compare(p, y).table.loc["simple average"], p.mean(axis=0)[:, 1]
    assert row["auc"] == pytest.approx(roc_auc_score(y, score))
    assert row["average_precision"] == pytest.approx(average_precision_score(y, score))
    assert row["error"] == pytest.approx(np.mean((score > 0.5) != y))


@pytest.mark.parametrize("positive", ["fraud", "legit"])
def test_the_average_precision_is_that_of_the_class_that_the_scores_name(members, positive):
    p, y = members([1, 2], 300, n_classes=2)
    labels = np.where(y, positive, "fraud" if positive == "legit" else "legit")
    scores = {name: pd.Series(q[:, 1], name=f"{positive}_prob") for name, q in zip("ab", p)}
    found = compare(scores, labels).table.average_precision["simple average"]
    assert found == pytest.approx(average_precision_score(y, p.mean(axis=0)[:, 1]))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_brier_score_is_scikit_learns_under_its_name(members, n_classes):
    p, y = members([1, 2], 100, n_classes)
    average = p.mean(axis=0)
    summed = ((average - np.eye(n_classes)[y]) ** 2).sum(axis=1).mean()
    theirs = brier_score_loss(y, average[:, 1]) if n_classes == 2 else summed
    for metric, expected in {"brier": summed, "neg_brier_score": theirs}.items():
        found = compare(p, y, metric=metric).table.brier["simple average"]
        assert found == pytest.approx(expected)


def test_it_says_when_nothing_beats_a_constant(members):
    p, y = members([1, 2], 500)
    assert "constant guess" not in compare(p, y).sentence
    assert "constant guess" in compare(p, np.roll(y, 1)).sentence


def test_a_flipped_member_draws_a_warning(members):
    p, y = members([1, 1], 200, n_classes=2)
    with pytest.warns(UserWarning, match="xgb is worse than chance"):
        compare([p[0], p[1, :, ::-1]], y, names=["net", "xgb"])


def test_fit_weights_warns_as_compare_does(members):
    p, y = members([1, 1], 200)
    with pytest.warns(UserWarning, match="member 1 is .* flipped or swapped"):
        fit_weights([p[0], p[1][:, [1, 2, 0]]], y)


def test_names_stay_text(members):
    result = compare(*members([0, 20], 2000), names=["<script>", r"$\bad$"])
    assert "<script>" in result.sentence and "<script>" not in result._repr_html_()
    result.plot().savefig(io.BytesIO())


@pytest.mark.parametrize(
    "options",
    [
        {"groups": [1, 2]},
        {"groups": [1] * 20},
        {"groups": [None] * 20},
        {"metric": "f1"},
        {"names": 3},
        {"names": ["a"]},
        {"worthwhile": 5},
    ],
)
def test_a_bad_option_is_named(members, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        compare(*members([1, 2], 20), **options)
