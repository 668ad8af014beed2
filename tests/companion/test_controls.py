"""The controls of a criterion, and the sentences that rest on verdicts."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from linfuse.companion import ledger, markup
from linfuse.companion.chapter import Chapter
from linfuse.companion.evidence import Close, Interval, Measured, Plausible, Typical, Within
from linfuse.companion.sources import RECORD

PASS, FAIL, OPEN = Close("", 1, 1), Close("", 1, 2), Within("", Interval(0, -1, 1), above=0)
RUNS = stats.zscore(stats.norm.ppf((np.arange(40) + 0.5) / 40))


@pytest.mark.parametrize(
    ("mean", "if_true", "if_false", "holds"),
    [
        (2, [PASS, OPEN], [PASS, *[OPEN] * 4], True),
        (2, [PASS, OPEN, OPEN], [FAIL], None),
        (2, [PASS], [PASS, *[FAIL] * 3], None),
        (-2, [FAIL, *[OPEN] * 4], [OPEN], False),
        (-2, [FAIL, *[PASS] * 3], [FAIL], None),
        (0, [PASS], [FAIL], None),
    ],
)
def test_a_criterion_rules_only_if_its_controls_allow(mean, if_true, if_false, holds):
    evidence = Within("", Interval.around(mean, 1), above=0)
    assert evidence.controlled(if_true, if_false).holds is holds


def test_an_interval_that_clears_its_limit_has_decided_however_wide():
    assert Within("", Interval.of(18 + 10 * RUNS), above=1).holds is True


def test_the_controls_agree_with_the_power_of_a_t_test():
    controls = Plausible("", 1, Interval.of(1 + RUNS), if_false=1.4).controls
    power = stats.nct.sf(stats.t.ppf(0.975, 39), 39, 0.4 * np.sqrt(40))
    assert controls["passes_if_false"] == pytest.approx(1 - power, abs=0.1)
    assert controls["passes_if_true"] > 0.9


def test_a_measurement_with_no_limit_is_estimated():
    assert ledger.rule([Measured("", Interval.around(2, 1))]) == "estimated"
    assert ledger.rule([Measured("", Interval.around(2, 1)), OPEN]) == "inconclusive"


@pytest.mark.parametrize(
    ("n_rows", "wrong_by", "verdict"),
    [(400, 2.5, "untestable"), (400, 3.2, "consistent"), (4, 3.2, "inconclusive")],
)
def test_a_row_is_untestable_only_if_endless_rows_would_not_do(n_rows, wrong_by, verdict):
    """A shift of 1.96 + 0.84 deviations is missed one time in five."""
    rows = stats.zscore(stats.norm.ppf((np.arange(n_rows) + 0.5) / n_rows), ddof=1)[:, None]
    assert ledger.rule([Typical("", [0], rows, 0, wrong_by=[wrong_by])]) == verdict


@pytest.mark.parametrize(
    ("interval", "text"),
    [
        (Interval(2.81, 2.16, 3.47), "2.8 (2.2 to 3.5)"),
        (Interval(0.338, -0.171, 0.505), "0.34 (−0.17 to 0.51)"),
        (Interval(62.4, 31.5001, 92.6), "62 (32 to 93)"),
        (Interval(0.2712, 0.2712, 0.2712), "0.271"),
    ],
)
def test_an_interval_shows_the_digits_that_its_width_can_bear(interval, text):
    assert f"{interval}" == text and interval.brief == text.split()[0]


def test_an_interval_too_wide_to_exclude_anything_confirms_nothing():
    assert Plausible("", 0, Interval.of(RUNS), if_false=1).holds is True
    assert Plausible("", 0, Interval.of(10 * RUNS), if_false=1).holds is None


def pooled(of_rows, of_splits):
    rng = np.random.default_rng(0)
    points = of_rows * rng.normal(size=300) + of_splits * rng.normal(size=(30, 1))
    index = pd.MultiIndex.from_product([range(30), range(300)], names=["split", "row"])
    return Interval.pooled(pd.Series((points + 20 * rng.normal(size=(30, 300))).ravel(), index))


@pytest.mark.parametrize(
    "interval",
    [
        Interval.of(RUNS),
        Interval.ratio(np.exp(RUNS / 9 - 1)),
        Interval.share(RUNS > 0),
        pooled(30, 0),
        pooled(0, 9),
    ],
    ids=["mean", "ratio", "share", "pooled by row", "pooled by split"],
)
def test_a_redrawn_experiment_has_the_given_truth_and_the_same_noise(interval):
    means, lows, highs = np.transpose(interval.redrawn(0.4))
    assert np.mean((lows < 0.4) & (highs > 0.4)) > 0.9
    assert means.std() == pytest.approx((interval.high - interval.low) / 4, rel=0.25)


def test_a_row_of_one_number_is_tested_by_students_prediction_interval():
    chance = 2 * stats.t.sf(2.5 / RUNS.std(ddof=1) / np.sqrt(1 + 1 / 40), 39)
    assert Typical("", [2.5], RUNS[:, None], 0).estimate.mean == pytest.approx(chance)


def test_the_row_test_passes_nineteen_true_rows_in_twenty_and_sees_a_broken_pattern():
    rng, covariance = np.random.default_rng(0), 0.9 + 0.1 * np.eye(4)
    draws = rng.multivariate_normal(np.zeros(4), covariance, (2000, 13))
    passed = np.mean([Typical("", rows[0], rows[1:], 0).holds for rows in draws])
    assert passed == pytest.approx(0.95, abs=0.015)
    rows = draws[:3].reshape(-1, 4)
    assert Typical("", [1, 1, 1, 1], rows, 0, wrong_by=[1, -1, 1, -1]).holds is True
    assert Typical("", [1, 1, 1, 1], rows, 0, wrong_by=[1, 1, 1, 1]).holds is None
    assert Typical("", [1, -1, 1, -1], rows, 0, wrong_by=[1, 1, 1, 1]).holds is False


@pytest.fixture
def shown(monkeypatch):
    texts = []
    monkeypatch.setattr(
        "linfuse.companion.chapter.display",
        lambda data, raw: texts.append(data["text/markdown"]),
    )
    return texts


def test_a_sentence_that_no_longer_holds_says_so(shown):
    Chapter(0, 1).read_out("All rise.", True, [1, 1])
    Chapter(0, 1).read_out("All rise.", True, [1, 0])
    assert shown[0] == "All rise." and "condition 2 does not hold" in shown[1]


def test_a_finding_names_an_open_verdict_and_never_seems_to_be_rejected(shown):
    book = Chapter(0, 1)
    book.check("lf.census.eq9", Within("", Interval.around(3, 1), below=1.5))
    book.check("lf.false-wins", OPEN)
    book.finding("fails", "It fails.", claims=["lf.census.eq9", "lf.false-wins"])
    assert "`lf.false-wins` (inconclusive)" in shown[2] and "rejected" not in shown[2]


@pytest.mark.parametrize("text", ["By 0.62, and not 2.85.", "By 62% (95% interval: 31%)."])
def test_a_finding_leads_first_to_the_verdict_that_shows_its_number(monkeypatch, text):
    outputs = []
    monkeypatch.setattr(
        "linfuse.companion.chapter.display", lambda data, raw: outputs.append(data)
    )
    book = Chapter(0, 1)
    book.check("lf.census.eq9", Measured("", Interval(2.85, 2.75, 2.95)))
    book.check("lf.false-wins", Measured("", Interval(0.62, 0.31, 0.93)))
    book.finding("order", text, claims=["lf.census.eq9", "lf.false-wins"])
    saved = json.loads(json.dumps(outputs[-1][RECORD], sort_keys=True))  # As nbformat does.
    quoted = markup.finding(saved, ledger.read_ledger(), lambda claim: claim)
    assert "[verdict&nbsp;1](lf.false-wins)" in quoted


def test_a_verdict_shows_its_deciding_check_and_folds_the_rest(shown):
    passes = Within("Passes", Interval.around(1, 0.1), below=1.5)
    fails = Within("Fails", Interval.around(3, 1), below=1.5).controlled([PASS], [FAIL])
    Chapter(0, 1).check("lf.census.eq9", passes, fails)
    in_view, folded = shown[0].split("<details")
    assert ">rejected<" in in_view and "✗ Fails: 3.0 (95% interval: 2.0 to 4.0)" in in_view
    assert "The statement that we tested:" in in_view
    for words in ("1 more check", "✓ Passes", "Controls", "We ran"):
        assert words in folded and words not in in_view


@pytest.mark.parametrize(
    ("counts", "text"),
    [
        ((82, 1, 1), "82 stored runs were used. 1 run was retrained as a check, and matched."),
        ((1, 2, 0), "1 stored run was used. 2 new runs were trained."),
        ((0, 3, 3), "3 runs were retrained as a check, and matched."),
    ],
)
def test_the_store_counts_are_sentences(counts, text):
    assert markup.runs(dict(zip(("read", "trained", "compared"), counts))) == text


@pytest.mark.parametrize(("agreeing", "fragile"), [(3, False), (2, True)])
def test_a_finding_carries_its_verdicts(shown, monkeypatch, agreeing, fragile):
    others = ["consistent"] * agreeing + ["inconclusive"] * (4 - agreeing)
    monkeypatch.setattr(ledger, "seed_verdicts", lambda: {"lf.false-wins": others})
    book = Chapter(0, 1)
    with pytest.raises(ValueError, match="lf.false-wins, which has no verdict yet"):
        book.finding("wins", "It is rare.", claims=["lf.false-wins"])
    book.check("lf.false-wins", Within("", Interval.around(2, 1), above=0))
    book.finding("wins", "It is rare.", claims=["lf.false-wins"])
    assert ">supported<" in shown[0]
    assert [("fragile" in text) for text in shown] == [fragile, fragile]
