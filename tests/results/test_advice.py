from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier

from linfuse import compare, fit_weights, load
from linfuse.fusion.metrics import row_losses
from linfuse.fusion.recipes import MIXED, SIMPLE

CLASSES = np.array(["cat", "dog", "eel"])


def test_the_best_bet_is_given_where_nothing_is_proven(members):
    p, y = members([0.5, 4, 4], 10_040)
    result = compare(p[:, :40], y[:40])
    assert (result.verdict, result.recommendation) == ("cannot_tell", "pool and weights")
    assert "best guess" in repr(result) and "rows like these 40" in result.sentence
    advised, simple = (
        row_losses(q, y, "error").mean() for q in (result.predict_proba(p), p.mean(0))
    )
    assert advised < simple - 0.02


@pytest.mark.slow
def test_the_rows_that_it_asks_for_give_an_even_chance_of_a_verdict(members):
    cases = ([0.7, 1.5, 1.5], "brier"), ([0.5, 3, 3], "error"), ([1, 1, 1.5], "error")
    decided = []
    for (noises, metric), seed in product(cases, range(10)):
        first = compare(*members(noises, 200, seed=seed), metric=metric)
        if first.verdict == "cannot_tell":
            needed = int(first.sentence.split("need about ")[1].split()[0].replace(",", ""))
            again = compare(*members(noises, needed, seed=100 + seed), metric=metric)
            decided.append(again.verdict != "cannot_tell")
    assert len(decided) >= 15 and 0.3 < np.mean(decided) < 0.7


def test_a_method_that_clearly_leads_is_recommended():
    # Only the pool can use the second member to take the noise out of the first.
    rng = np.random.default_rng(0)
    y, noise = rng.integers(2, size=2000), rng.normal(size=2000)
    scores = expit([4 * y - 2 + noise, noise / 10])
    with pytest.warns(UserWarning, match="at chance"):
        assert compare(scores, y, metric="log_loss").recommendation == "log-linear pool"


def test_two_timid_forests_are_not_left_as_they_are():
    X, y = load_digits(return_X_y=True)
    forests = [RandomForestClassifier(random_state=s).fit(X[::2], y[::2]) for s in range(2)]
    result = compare([f.predict_proba(X[1::2]) for f in forests], y[1::2], metric="log_loss")
    losses = result.table.log_loss
    assert result.verdict == "average" and losses["simple average"] > 2 * losses.min()
    assert losses[result.recommendation] < 1.1 * losses.min()


@pytest.mark.filterwarnings("ignore")
def test_noise_does_not_move_the_advice_from_the_default(members):
    results = [compare(*members([1, 1, 1], 80, seed=seed)) for seed in range(6)]
    assert any(r.table.error[SIMPLE] < r.table.error[MIXED] for r in results)
    assert {result.recommendation for result in results} == {MIXED}


def test_with_nothing_to_gain_the_simple_average_is_kept(members):
    p, y = members([0.3, 0.3, 0.3], 6000)
    result = compare(p, y)
    assert result.recommendation == SIMPLE and "Worth the trouble: no." in repr(result)
    assert compare(p, y, worthwhile=0).recommendation == MIXED


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("metric", ["error", "brier", "log_loss", "balanced_error", "auc"])
def test_the_recommendation_is_near_the_best_row_at_any_temperature(members, metric):
    for seed, sharpness in enumerate([0.2, 0.4, 1, 3]):
        p, y = members([0.5, 0.5], 1000, seed=seed)
        result = compare(softmax(sharpness * np.log(p), axis=2), y, metric=metric)
        losses = 1 - result.table.auc if metric == "auc" else result.table[metric]
        assert losses[result.recommendation] < 1.05 * losses.min()


def test_calibration_undoes_a_members_temperature(members):
    p, y = members([0, 0], 3000)
    result = compare([softmax(4 * np.log(p[0]), axis=1), softmax(np.log(p[1]) / 2, axis=1)], y)
    assert_allclose(
        result.blend.methods["calibrated weights"].member_exponents, [1 / 4, 2], rtol=0.35
    )


def test_every_method_is_saved_and_applied(members, tmp_path):
    p, y = members([0.5, 3], 200)
    result = compare({"a": p[0], "b": p[1]}, CLASSES[y])
    result.save(tmp_path / "w.json")
    saved = load(tmp_path / "w.json")
    new = {"b": pd.DataFrame(p[1], columns=CLASSES).iloc[:, ::-1], "a": p[0]}
    for use in ("recommended", *result.table.index):
        assert_allclose(saved.predict_proba(new, use=use), result.predict_proba(p, use=use))
    assert_allclose(saved.predict_proba(p, use="best member"), p[0])
    assert_allclose(
        saved.predict_proba(p, use="weighted-average"), np.tensordot(result.weights, p, 1)
    )
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ValueError, match="notes.txt: not weights"):
        result.save(tmp_path / "notes.txt")


@pytest.mark.filterwarnings("ignore")
def test_each_way_to_ruin_a_blend_draws_its_own_warning(members):
    (a, b, c), y = members([1, 1, 1], 400)
    ruins = {
        "c is nearly perfect": 0.1 * c + 0.9 * np.eye(3)[y],
        "c is at chance": c[::-1],
        "c holds only 0 and 1": np.eye(3)[c.argmax(axis=1)],
    }
    for message, ruined in ruins.items():
        result = compare({"a": a, "b": b, "c": ruined}, y)
        assert len(result.warnings) == 1 and message in result.warnings[0]
        assert message in result._repr_html_()
    twice = np.arange(400).repeat(2)
    assert "are repeated" in compare([a[twice], b[twice]], y[twice]).warnings[0]
    assert compare([a[twice], b[twice]], y[twice], groups=twice).warnings == ()
    coarse = [np.eye(3)[m.argmax(axis=1)] * 0.4 + 0.2 for m in (a, b, c)]
    assert compare([a, b, c], y).warnings == compare(coarse, y).warnings == ()


def test_a_vanishing_gain_is_no_win(members):
    (q,), y = members([1], 3000)
    worse = q + 2e-7 * (1 / 3 - np.eye(3)[y]) * (q.min(axis=1, keepdims=True) > 1e-6)
    assert compare([q, worse], y, metric="brier").verdict == "average"


def test_members_are_printed_in_their_own_order_and_a_rare_class_is_pointed_out(members):
    p, y = members([3, 0.5], 600, n_classes=2)
    kept = (y == 0) | (np.arange(600) < 30)
    result = compare(p[:, kept], y[kept], names=["poor", "good"])
    assert list(result.members.index) == ["poor", "good"] and "auc" in result.sentence
    assert repr(result).index("\npoor") < repr(result).index("\ngood")


@pytest.mark.parametrize("function", [fit_weights, lambda *a, **k: compare(*a, **k).weights])
def test_what_a_pandas_user_has(members, function):
    p, y = members([0.5, 3], 100, n_classes=2)
    index, importance = pd.Index([f"r{k}" for k in range(100)]), 1.0 + np.arange(100) % 2
    labels = pd.Series(CLASSES[y], index).sample(frac=1, random_state=0)
    a, b = (pd.DataFrame(member, index, ["p_cat", "p_dog"]) for member in p)
    forms = [
        {"a": a, "b": b.iloc[::-1, ::-1]},
        {"a": a.p_dog.rename("score"), "b": b.p_cat[::-1]},
        pd.DataFrame({"a": a.p_dog, "b": b.p_dog}),
    ]
    expected = fit_weights(p, y, sample_weight=importance)
    for form in forms:
        weights = pd.Series(importance, index)[::-1]
        assert_allclose(function(form, labels, sample_weight=weights), expected, atol=1e-5)
    assert_allclose(function(p[..., 1], CLASSES[y]), fit_weights(p, y), atol=1e-5)
    with pytest.raises(ValueError, match="indexes"):
        function({"a": a, "b": b.reset_index(drop=True)}, labels)
