"""The log-linear pool, and the answer that leads with the recommended method."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score

from linfuse import compare, load
from linfuse.fusion.log_linear import fit_log_linear
from linfuse.fusion.metrics import row_losses
from linfuse.fusion.recipes import CALIBRATED, LOG_LINEAR, Recipe


def test_a_pool_by_hand():
    p = np.array([[[0.8, 0.2]], [[0.0, 1.0]]])
    pool = {"floors": [0.01, 0.01], "powers": [2, 0.5], "offsets": [np.log(5), 0]}
    # 5 * 0.8^2 * 0.01^0.5 = 0.32 against 0.2^2 = 0.04.
    assert_allclose(Recipe([1, 1], pool_share=1, **pool).apply(p), [[8 / 9, 1 / 9]])
    assert_allclose(Recipe([1, 1], pool_share=0.5, **pool).apply(p)[0, 0], (8 / 9 + 0.4) / 2)


def test_with_many_rows_it_is_logistic_regression_on_the_log_odds(members):
    p, y = members([0.5, 1, 2], 20_000, n_classes=2)
    logs = np.log(softmax(np.log(p) / 2 + [1, 0], axis=2))
    powers, offsets = fit_log_linear(logs, y, np.ones(len(y)))
    plain = LogisticRegression(C=1e6).fit((logs[..., 1] - logs[..., 0]).T, y)
    assert_allclose(powers, plain.coef_[0], atol=0.02)
    assert_allclose(np.diff(offsets), plain.intercept_, atol=0.02)


def test_only_the_ratios_of_row_weights_matter(members):
    p, y = members([0.5, 2], 300)
    weights = 1.0 + y
    one, other = (np.concatenate(fit_log_linear(np.log(p), y, k * weights)) for k in (1, 50))
    assert_allclose(one, other, atol=1e-3)
    assert not np.allclose(
        one, np.concatenate(fit_log_linear(np.log(p), y, np.ones(300))), atol=0.05
    )


@pytest.mark.parametrize("n_rows", [50, 1000])
def test_a_shared_bias_is_removed(members, n_rows):
    fair, y = members([0.5, 0.5, 0.5], 6000, n_classes=2)
    p = softmax(np.log(fair) / 4 + [0, 1.5], axis=2)
    advised = compare(p[:, :n_rows], y[:n_rows]).predict_proba(p)
    biased, ours, unbiased = (
        row_losses(q, y, "error").mean() for q in (p.mean(0), advised, fair.mean(0))
    )
    assert biased > 2 * unbiased and ours < unbiased + 0.03


def test_the_pools_say_grows_with_the_mistakes_and_not_with_the_rows():
    for n_rows, mistakes, share in ((100, 20, 0.5), (1000, 20, 0.5), (1000, 180, 0.9)):
        y = np.arange(n_rows) % 2
        score = np.where(np.arange(n_rows) < mistakes, 0.8 - 0.6 * y, 0.2 + 0.6 * y)
        recipe = compare([score], y).blend.recipe("pool and weights")
        assert recipe.pool_share == pytest.approx(share)


def test_a_lone_biased_member_gets_its_offset(members):
    fair, y = members([0.5], 1000, n_classes=2)
    result = compare(softmax(np.log(fair) + [0, 4], axis=2), y)
    assert result.verdict == "average" and result.gains.low["simple average"] > 0.1


def test_for_balanced_error_it_matches_a_cut_at_the_base_rate():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=20_000)
    y = rng.random(20_000) < expit(2 * signal - 4)
    scores = expit(2 * signal - 4 + rng.normal(0, [[0.1], [1], [1]], (3, 20_000)))
    result = compare(scores[:, :2000], y[:2000], metric="balanced_error")
    cut = balanced_accuracy_score(y, scores[0] > y.mean())
    assert balanced_accuracy_score(y, result.predict(scores)) > cut - 0.01


def test_small_probabilities_keep_their_order_and_a_zero_is_not_final(members):
    p, y = members([0.5, 0.5], 500, n_classes=10)
    bold = softmax(3 * np.log(p), axis=2)
    assert (bold < 1e-4).mean() > 0.4
    calibrated = compare(bold, y).predict_proba(bold, use=CALIBRATED)
    assert (np.diff(np.sort(calibrated), axis=1) > 0).mean() > 0.98
    votes = np.array([np.random.default_rng(0).multinomial(10, member) / 10 for member in p])
    for use in (CALIBRATED, LOG_LINEAR):
        assert compare(votes, y).predict_proba(votes, use=use).min() > 1e-5


def test_a_few_rows_without_a_mistake_are_no_licence_for_certainty():
    rng = np.random.default_rng(0)
    logits = rng.choice([-3.0, 3.0], 5000)
    y, p = 1 * (rng.random(5000) < expit(logits)), expit(logits + rng.normal(0, 0.3, (3, 5000)))
    easy = np.flatnonzero(y == (logits > 0))[:50]
    result = compare(p[:, easy], y[easy], metric="log_loss")
    for use in ("recommended", "recalibrated average"):
        advised = row_losses(result.predict_proba(p, use=use), y, "log_loss").mean()
        assert advised < 1.5 * row_losses(np.c_[1 - p[0], p[0]], y, "log_loss").mean()


def test_a_file_of_format_2_keeps_its_floor(tmp_path):
    method = {"weights": [1], "member_exponents": [0.5], "exponent": None, "constant": None}
    fields = {"weights": {"a": 1}, "classes": ["0", "1"], "metric": "error", "verdict": ""}
    fields |= {"format": 2, "recommendation": CALIBRATED, "methods": {CALIBRATED: method}}
    (tmp_path / "w.json").write_text(json.dumps(fields))
    assert_allclose(load(tmp_path / "w.json").predict_proba([[[0, 1]]]), [[1 / 101, 100 / 101]])


def test_the_answer_leads_with_the_recommended_method(members):
    p, y = members([0.5, 2], 600)
    result = compare(softmax(np.log(p) + [2, 0, 0], axis=2), y)
    errors, recipe = result.table.error, result.blend.recipe("recommended")
    assert_allclose(
        result.gains.gain, errors[result.gains.index] - errors[result.recommendation]
    )
    assert list(result.parameters.power) == recipe.powers
    assert f"{100 * result.gains.low['simple average']:.2f} to" in repr(result)
    assert f"{100 * result.gains.low['best member']:.2f} to" in result.details()
    gains, *parameters = result.plot().axes
    assert_allclose(gains.lines[1].get_xdata(), result.gains.gain)
    assert_allclose([bar.get_width() for bar in parameters[-1].patches], recipe.offsets)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("n_groups", "size"), [(20, 15), (150, 1)])
def test_the_recommended_gains_interval_covers_the_gain_on_fresh_rows(n_groups, size):
    rng = np.random.default_rng(0)

    def draw(n_groups):
        """Each member has a bias of its own in each group, which tempts a choice."""
        groups = np.arange(n_groups).repeat(size)
        logits = rng.normal(0, 1.5, len(groups)) + rng.normal(size=n_groups)[groups]
        noise = rng.normal(size=(4, n_groups))[:, groups] + rng.normal(size=(4, len(groups)))
        return expit(logits + noise), 1 * (rng.random(len(groups)) < expit(logits)), groups

    fresh, truth, _ = draw(30_000 // size)
    covered = []
    for _ in range(60):
        p, y, groups = draw(n_groups)
        result = compare(p, y, metric="brier", groups=groups)
        ours, *rivals = (
            row_losses(result.predict_proba(fresh, use=use), truth, "brier").mean()
            for use in ("recommended", *result.gains.index)
        )
        gains = np.array(rivals) - ours
        covered.append((result.gains.low <= gains) & (gains <= result.gains.high))
    assert np.mean(covered, axis=0).min() >= 0.95


def votes_of_five(rng, n_rows):
    """Members that often give the true class exactly zero."""
    logits = 2 * rng.normal(size=(n_rows, 3))
    y = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    p = [softmax(logits + rng.normal(0, s, logits.shape), axis=1) for s in (0.5, 1, 1.5, 2)]
    return rng.multinomial(5, p) / 5, y


def nearly_separable(rng, n_rows):
    y = rng.integers(2, size=n_rows)
    seen = 2.3 * (2 * y - 1) + rng.normal(size=n_rows) + rng.normal(0, 0.4, (3, n_rows))
    return expit(seen * [[2], [3], [5]]), y


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("draw", "metric"), [(votes_of_five, "log_loss"), (nearly_separable, "brier")]
)
def test_the_intervals_cover_where_a_rare_row_costs_much(draw, metric):
    rng = np.random.default_rng(0)
    (fresh, truth), covered = draw(rng, 30_000), []
    for _ in range(60):
        result = compare(*draw(rng, 60), metric=metric)
        ours, weighted, simple, best = (
            row_losses(result.predict_proba(fresh, use=use), truth, metric).mean()
            for use in ("recommended", "weighted average", "simple average", "best member")
        )
        gains = np.array([simple - ours, best - ours, simple - weighted])
        lows, highs = np.transpose([*result.gains[["low", "high"]].to_numpy(), result.interval])
        covered.append((lows <= gains) & (gains <= highs))
    assert np.mean(covered, axis=0).min() >= 0.95
