import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import brier_score_loss, log_loss

from linfuse import fit_weights
from linfuse.fusion.metrics import METRICS, contributions, row_losses, weighted_average
from linfuse.fusion.weights import residual_gram

each_metric = pytest.mark.parametrize("metric", METRICS)


def test_losses_by_hand():
    p, y = np.array([[0.8, 0.2], [0.5, 0.5], [1.0, 0.0]]), np.array([0, 1, 1])
    assert_allclose(row_losses(p, y, "error"), [0, 0.5, 1])
    assert_allclose(row_losses(p, y, "brier"), [0.08, 0.5, 2])
    assert_allclose(row_losses(p, y, "log_loss"), -np.log([0.8, 0.5, 1e-12]))


@pytest.mark.parametrize("uneven", [0, 1])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_gram_matrix_equals_the_plain_product(members, uneven, dtype):
    p, y = members([1, 2, 3], 30_000)
    p, share = p.astype(dtype), 1.0 + uneven * y
    residuals = p - np.eye(3)[y]
    expected = np.einsum("mrc,nrc,r->mn", residuals, residuals, share / share.sum())
    assert_allclose(residual_gram(p, y, share / share.sum()), expected)


@pytest.mark.parametrize(
    ("metric", "score"), [("brier", brier_score_loss), ("log_loss", log_loss)]
)
def test_many_rows_give_the_optimum_of_a_grid_search(members, metric, score):
    p, y = members([1, 2], 20_000)
    best = min(np.linspace(0, 1, 101), key=lambda w: score(y, w * p[0] + (1 - w) * p[1]))
    assert fit_weights(p, y, metric=metric)[0] == pytest.approx(best, abs=0.015)


def test_error_weights_favour_a_timid_member_that_is_right():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=4000)
    timid = 0.4 + 0.2 * y
    bold = np.where(rng.uniform(size=4000) < 0.85, 0.1 + 0.8 * y, 0.9 - 0.8 * y)
    p = np.stack([1 - np.array([timid, bold]), [timid, bold]], axis=2)
    errors = {
        m: row_losses(weighted_average(p, fit_weights(p, y, metric=m)), y, "error")
        for m in METRICS
    }
    assert errors["error"].mean() == 0
    assert errors["brier"].mean() == pytest.approx(0.15, abs=0.02)


def test_error_weights_are_not_lured_by_a_member_that_backs_a_third_class():
    # The second member is never right, but ties the true class with the first one's choice.
    y = np.tile([0, 1, 1, 1, 1], 1000)
    p = np.tile([[[0.5, 0.3, 0.2, 0]], [[0, 0, 0, 1]]], (1, len(y), 1))
    assert row_losses(
        weighted_average(p, fit_weights(p, y)), y, "error"
    ).mean() == pytest.approx(0.8)


@each_metric
def test_weights_beat_the_average_on_new_rows(members, metric):
    p, y = members([0.5, 1, 4, 4], 11_000)
    weights = fit_weights(p[:, :1000], y[:1000], metric=metric)
    new, y_new = p[:, 1000:], y[1000:]
    loss, simple = (
        contributions(q, y_new, metric, np.ones(len(y_new))).mean()
        for q in (weighted_average(new, weights), new.mean(0))
    )
    assert loss < 0.95 * simple


@each_metric
def test_fewer_rows_keep_weights_nearer_to_equal(members, metric):
    p, y = members([0.3, 4, 4], 2000)
    few, many = (fit_weights(p[:, :n], y[:n], metric=metric) for n in (5, 2000))
    assert np.ptp(few) < np.ptp(many)


# The weights for the AUC come from a sample of pairs, which the order changes.
@pytest.mark.parametrize("metric", sorted(METRICS.keys() - {"auc"}))
def test_order_does_not_matter(members, metric):
    p, y = members([0.5, 1, 2], 300)
    reversed_weights = fit_weights(p[::-1, ::-1, ::-1], 2 - y[::-1], metric=metric)
    assert_allclose(
        reversed_weights[::-1],
        fit_weights(p, y, metric=metric),
        atol=1e-3,
    )


@each_metric
def test_a_weight_of_zero_drops_the_row(members, metric):
    p, y = members([0.5, 1, 2], 300)
    weighted = fit_weights(p, y, metric=metric, sample_weight=7.0 * (np.arange(300) < 200))
    assert_allclose(weighted, fit_weights(p[:, :200], y[:200], metric=metric), atol=1e-4)


@each_metric
def test_degenerate_ensembles(members, metric):
    p, y = members([1], 200)
    perfect, wrong = np.eye(3)[y], np.eye(3)[(y + 1) % 3]
    assert_allclose(fit_weights(p, y, metric=metric), [1])
    assert_allclose(fit_weights([p[0], p[0]], y, metric=metric), 0.5, atol=1e-6)
    assert_allclose(fit_weights([perfect, perfect], y, metric=metric), 0.5, atol=1e-6)
    assert fit_weights([wrong, perfect], y, metric=metric)[1] > 0.9
    assert fit_weights([p[0, :1], wrong[:1]], y[:1], metric=metric).sum() == pytest.approx(1)


@each_metric
def test_memory_stays_below_the_size_of_the_input(members, metric):
    p, y = members([1] * 20, 10_000, n_classes=10)
    p = p.astype(np.float32)
    tracemalloc.start()
    fit_weights(p, y, metric=metric)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < p.nbytes


@pytest.mark.parametrize(
    ("p", "y", "message"),
    [
        ([[[[0.5, 0.5]]]], [0], "shape"),
        ([[[0.5, 0.5]], [[1]]], [0], "probabilities"),
        ([[[0.5, 0.5], [2, 3]]], [0, 1], "member 0, row 1"),
        ([[[0.5, 0.5]], [[np.nan, 1]]], [0], "member 1, row 0"),
        ([[[-0.5, 1.5]]], [0], "-0.5 is not a probability"),
        ([[[0.5, 0.5]]], [2], r"the labels are \['2'\]"),
        ([[[0.5, 0.5]]], [0.5], r"the labels are \['0.5'\]"),
        ([[[0.5, 0.5]]], ["cat"], r"the labels are \['cat'\]"),
        ([[[0.5, 0.5]]], [0, 1], "y has 2 labels"),
    ],
)
def test_bad_input_is_named(p, y, message):
    with pytest.raises(ValueError, match=message):
        fit_weights(p, y)


@pytest.mark.parametrize("metric", ["error", "log_loss", "auc"])
def test_the_search_for_many_members_finds_what_that_for_few_does(members, metric, monkeypatch):
    p, y = members(np.linspace(1, 4, 40), 1000, n_classes=2)
    for_many = fit_weights(p, y, metric=metric)
    monkeypatch.setattr("linfuse.fusion.weights._FEW_MEMBERS", 40)
    assert_allclose(for_many, fit_weights(p, y, metric=metric), atol=0.01)
    assert for_many.min() >= 0 and for_many.sum() == pytest.approx(1)
