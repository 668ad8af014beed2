"""The level and the power of the interval behind the verdict, and the metrics behind it."""

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from linfuse import compare
from linfuse.fusion.crossfit import GainInterval
from linfuse.fusion.metrics import contributions

SIZES = {"equal": [100] * 20, "unequal": 8 * np.arange(1, 21), "dominant": [1000] + [50] * 19}


def share_of_wins(sizes, gain, group_effect):
    rng, groups = np.random.default_rng(0), np.arange(20).repeat(sizes)
    wins = []
    for _ in range(300):
        chance = 0.1 + gain / 2 + group_effect * rng.uniform(-1, 1, 20)[groups]
        simple, weighted = 1.0 * (rng.random((2, len(groups))) < [chance, 0.2 - chance])
        interval = GainInterval(0 * groups, groups, "error", np.ones(len(groups)), simple)
        wins.append(interval(simple - weighted)[0] > 0)
    return np.mean(wins)


@pytest.mark.parametrize("sizes", SIZES.values(), ids=SIZES)
def test_level_and_power_with_groups(sizes):
    assert share_of_wins(sizes, gain=0, group_effect=0.1) <= 0.025
    assert share_of_wins(sizes, gain=0.08, group_effect=0) >= 0.8


def test_a_sample_of_a_large_fold_serves_as_the_whole_does(members, monkeypatch):
    p, y = members([1, 2, 3], 20_000)
    whole = {metric: compare(p, y, metric=metric) for metric in ("brier", "balanced_error")}
    monkeypatch.setattr("linfuse.fusion.crossfit._ENOUGH_ROWS", 4000)
    sampled = compare(p, y, metric="brier")
    assert 0 < abs(sampled.gain - whole["brier"].gain) < 0.1 * np.ptp(sampled.interval)
    assert (sampled.weights == whole["brier"].weights).all()
    assert compare(p, y, metric="balanced_error").gain == whole["balanced_error"].gain


def test_large_groups_of_independent_rows_give_a_narrow_interval(members):
    p, y = members([1, 1.2], 10_000)
    grouped, plain = (compare(p, y, groups=g).interval for g in (np.arange(10_000) % 20, None))
    assert np.ptp(grouped) < 2 * np.ptp(plain) < 0.03


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_class_metrics_are_scikit_learns(members, n_classes):
    (q,), y = members([1], 300, n_classes)
    weights = 1.0 + np.arange(300) % 3
    scores = q.round(1)[:, 1] if n_classes == 2 else q
    q = q.round(1) if n_classes == 2 else q
    auc = roc_auc_score(y, scores, multi_class="ovr", sample_weight=weights)
    assert contributions(q, y, "auc", weights).mean() == pytest.approx(1 - auc)
    q = q + 1e-6 * np.arange(n_classes)
    accuracy = balanced_accuracy_score(y, q.argmax(axis=1), sample_weight=weights)
    assert contributions(q, y, "balanced_error", weights).mean() == pytest.approx(1 - accuracy)


@pytest.mark.parametrize("metric", ["auc", "balanced_error"])
@pytest.mark.parametrize("n_rare", [5, 40])
def test_with_a_rare_class_the_spread_is_honest(metric, n_rare):
    rng, y, ones = np.random.default_rng(0), 1 * (np.arange(500) < n_rare), np.ones(500)
    gains, errors, wins = [], [], []
    for _ in range(400):
        scores = 1 / (1 + np.exp(1 - 2 * y - rng.normal(size=(2, 500))))
        a, b = (contributions(np.c_[1 - s, s], y, metric, ones) for s in scores)
        gains.append(np.mean(a - b))
        errors.append(np.var(a - b) / 500)
        wins.append(GainInterval(y, np.arange(500), metric, ones, a)(a - b)[0] > 0)
    assert np.mean(errors) == pytest.approx(np.var(gains), rel=0.35)
    assert np.mean(wins) <= 0.025


@pytest.mark.parametrize("metric", ["auc", "balanced_error"])
def test_a_real_gain_in_a_class_metric_is_found(members, metric):
    result = compare(*members([0.5, 8, 8], 1500, n_classes=2), metric=metric)
    scores = result.table[metric]
    assert result.verdict in ("weighted", "best_member")
    assert result.gain == pytest.approx(
        abs(scores["weighted average"] - scores["simple average"])
    )
