"""`compare(max_members=k)`, on members whose merits and twins are known."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax

from linfuse import compare, load
from linfuse.fusion.metrics import row_losses

pytestmark = pytest.mark.filterwarnings("ignore")
NAMES = ["junk", "good", "twin", "fair", "poor"]


@pytest.fixture
def five(members):
    """The best member has a twin, which is better than the third but adds nothing."""
    (junk, good, fair, poor), y = members([8, 1.2, 1.5, 6], 2000)
    jitter = np.random.default_rng(1).normal(0, 0.05, good.shape)
    return np.array([junk, good, softmax(np.log(good) + jitter, axis=1), fair, poor]), y


def test_it_keeps_one_twin_and_the_member_that_adds_most(five):
    result = compare(*five, names=NAMES, max_members=2)
    kept = list(result.kept)
    assert kept in (["good", "fair"], ["twin", "fair"])
    assert [name for name, weight in zip(NAMES, result.weights) if weight] == kept
    assert list(result.sizes.index) == [1, 2, 5] and list(result.smallest) == kept
    assert result.sizes.low[1] > 0 > result.sizes.low[2]
    costs = result.sizes.error - result.sizes.error[5]
    assert_allclose(result.sizes.costs, costs, atol=1e-12)
    assert "keep 2 of the 5" in repr(result)
    assert_allclose(
        result.plot().axes[-1].lines[1].get_ydata().astype(float), result.sizes.error
    )
    result.plot().savefig(io.BytesIO())


def test_the_members_that_are_kept_are_enough(five, tmp_path):
    p, y = five
    result = compare(p, y, names=NAMES, max_members=2)
    result.save(tmp_path / "w.json")
    at = [NAMES.index(name) for name in result.kept]
    expected = compare(p[at], y).predict_proba(p[at], use="pool and weights")
    for fitted in (result, load(tmp_path / "w.json")):
        for given in (p, p[at], {NAMES[m]: p[m] for m in at[::-1]}):
            assert_allclose(
                fitted.predict_proba(given, use="pool and weights"), expected, atol=1e-3
            )
        assert_allclose(fitted.predict_proba(p[at]), result.predict_proba(p))
        with pytest.raises(ValueError, match=r"\['fair'\] are missing"):
            fitted.predict_proba({NAMES[at[0]]: p[at[0]]})
        with pytest.raises(ValueError, match="are missing"):
            fitted.predict_proba(p[at], use="simple average")


def test_a_wide_table_needs_only_the_columns_that_are_kept(members):
    p, y = members([6, 1, 5], 400, n_classes=2)
    table = pd.DataFrame(p[..., 1].T, columns=["a", "b", "c"])
    result = compare(table, y, max_members=1)
    assert_allclose(result.predict_proba(table[["b"]]), result.predict_proba(table))


@pytest.mark.slow
def test_the_choice_is_made_inside_each_fold(members):
    """Of many equal members, the luckiest flatters itself on the rows that chose it."""
    flattery, ours = [], []
    for seed in range(6):
        p, y = members([2] * 40, 4100, seed=seed)
        result = compare(p[:, :100], y[:100], max_members=1)
        true = row_losses(result.predict_proba(p[:, 100:]), y[100:], "error").mean()
        level = row_losses(p.reshape(-1, 3), np.tile(y, 40), "error").reshape(40, -1)
        luck_of_the_rows = level[:, 100:].mean() - level[:, :100].mean()
        flattery.append(true - luck_of_the_rows - result.members.error.min())
        ours.append(true - luck_of_the_rows - result.sizes.error[1])
    assert np.mean(flattery) > 0.06 and np.mean(ours) < np.mean(flattery) / 2


def test_a_cost_against_the_whole_average_is_called_one(members):
    result = compare(*members([2] * 8, 1000), max_members=1)
    assert result.recommendation != "simple average" and len(result.smallest) == 8
    assert "only if you need fewer members" in result.sentence
    assert "the simple average of all 8 members" in result.sentence


def test_a_member_that_adds_nothing_is_not_kept(members):
    p, y = members([1.5, 1.5, 30], 6000)
    assert compare(p[::-1], y, max_members=3, metric="brier").kept == ("member 1", "member 2")


@pytest.mark.parametrize("place", range(3))
def test_with_a_rare_class_noise_is_not_kept_wherever_it_is_listed(place):
    rng = np.random.default_rng(0)
    y = rng.random(2000) < 0.01
    scores = [("a", rng.normal(1.5 * y - 5)), ("b", rng.normal(1.5 * y - 5))]
    scores.insert(place, ("noise", rng.normal(-5, 1, 2000)))
    result = compare({name: expit(logits) for name, logits in scores}, y, max_members=2)
    assert result.kept and "noise" not in result.kept


def test_a_limit_changes_no_advice_if_every_member_is_needed(members):
    p, y = members([2, 2, 2], 2000)
    pd.testing.assert_frame_equal(compare(p, y, max_members=9).table, compare(p, y).table)


@pytest.mark.parametrize("limit", [0, 1.5, True])
def test_a_bad_limit_is_named(members, limit):
    with pytest.raises(ValueError, match="max_members"):
        compare(*members([1, 2], 20), max_members=limit)
