"""Classes that label no row, and new rows whose classes have other shares."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from linfuse import compare, load

pytestmark = pytest.mark.filterwarnings("ignore")


def error(result, p, y, **options):
    return np.mean(result.predict(p, **options) != y)


@pytest.mark.parametrize("metric", ["error", "log_loss", "balanced_error"])
def test_a_class_that_labels_no_row_is_not_wiped_out(members, metric):
    p, y = members([1, 1, 1], 6000)
    labelled = np.flatnonzero(y[:1500] != 2)
    result = compare(p[:, labelled], y[labelled], metric=metric)
    assert error(result, p, y) < error(result, p, y, use="simple average") + 0.01
    assert np.mean(result.predict(p) == 2) == pytest.approx(1 / 3, abs=0.04)
    assert result.blend.recipe("log-linear pool").offsets[2] == 0
    assert "no labelled row has the class 2" in result.sentence


def test_rows_of_one_class_do_not_make_it_the_answer(members):
    p, y = members([1, 1], 3000)
    result = compare(p[:, y == 0], y[y == 0])
    assert error(result, p, y) < error(result, p, y, use="simple average") + 0.03


@pytest.fixture
def balanced():
    """Members that are right about a rare class, and labelled rows in which it is not rare."""
    rng = np.random.default_rng(0)
    logits = rng.normal(-3, 2, 30_000)
    y, scores = (
        1 * (rng.random(30_000) < expit(logits)),
        expit(rng.normal(logits, 0.5, (2, 30_000))),
    )
    rows = np.concatenate([np.flatnonzero(y == label)[:500] for label in (0, 1)])
    return scores, y, rows, {0: 1 - y.mean(), 1: y.mean()}


def test_shares_that_are_stated_later_undo_a_balanced_sample(balanced, tmp_path):
    scores, y, rows, shares = balanced
    result = compare(scores[:, rows], y[rows])
    assert "class shares in new rows: 0 50%, 1 50%" in result.sentence
    result.save(tmp_path / "w.json")
    saved, simple = load(tmp_path / "w.json"), error(result, scores, y, use="simple average")
    assert error(saved, scores, y) > simple + 0.05
    assert error(saved, scores, y, class_shares=shares) < simple + 0.005
    whole, alone = (
        saved.predict_proba(s, class_shares=shares) for s in (scores, scores[:, :1])
    )
    assert_allclose(alone, whole[:1])


def test_shares_that_are_stated_at_once_weight_the_rows(balanced):
    scores, y, rows, shares = balanced
    result = compare(scores[:, rows], y[rows], class_shares=shares)
    simple = error(result, scores, y, use="simple average")
    assert result.table.error["simple average"] == pytest.approx(simple, abs=0.015)
    assert error(result, scores, y) < simple + 0.005
    assert_allclose(result.blend.class_shares, list(shares.values()))


@pytest.mark.parametrize("kind", [bool, float])
def test_shares_may_go_by_the_labels_as_they_came(members, kind):
    p, y = members([1, 2], 40, n_classes=2)
    shares = {kind(1): 0.1, kind(0): 0.9}
    result = compare(p, y.astype(kind), class_shares=shares)
    assert_allclose(result.blend.class_shares, [0.9, 0.1])
    pooled = partial(result.predict_proba, p, use="log-linear pool")
    assert_allclose(pooled(class_shares=shares), pooled())


@pytest.mark.parametrize("shares", [{0: 1}, {0: 1, 2: 1}, [0, 1], [1, 1, 1], "even"])
def test_bad_shares_are_named(members, shares):
    with pytest.raises(ValueError, match="class_shares"):
        compare(*members([1, 2], 20, n_classes=2), class_shares=shares)


def test_a_method_without_offsets_does_not_ignore_shares(members):
    p, y = members([1, 2], 20, n_classes=2)
    with pytest.raises(ValueError, match="the simple average has none"):
        compare(p, y).predict(p, use="simple average", class_shares=[1, 9])
