import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import ttest_rel

from linfuse import benchmark, compare, fit_weights
from linfuse.suite import benchmarking, scoring
from linfuse.suite.baselines import BASELINES
from linfuse.suite.result import Benchmark


def run(combiner, **options):
    defaults = {"data_sets": ["words"], "rows": [50], "n_jobs": 1, "verbose": False}
    return benchmark(combiner, **defaults | options)


def average(validation, y, test):
    return test.mean(axis=0)


@pytest.mark.filterwarnings("ignore:member . is at chance")  # Some prompts really are.
@pytest.mark.parametrize("metric", ["error", "brier", "log_loss"])
def test_the_baselines_are_what_a_user_gets_from_the_public_functions(metric):
    def weights(validation, y, test):
        return np.tensordot(fit_weights(validation, y, metric=metric), test, 1)

    def advice(validation, y, test):
        return compare(validation, y, metric=metric).predict_proba(test)

    losses = run({"a": average, "w": weights, "c": advice}, metric=metric).losses
    expected = losses[["simple average", "plain weights", "compare's advice"]]
    assert_allclose(losses[["a", "w", "c"]], expected, atol=1e-6)
    assert losses.w.item() != losses.a.item()


def test_a_uniform_guess_has_the_known_losses_however_it_is_scaled():
    guesses = {str(size): lambda v, y, t, s=size: np.full(t.shape[1:], s) for size in (0, 7)}
    for metric, known in {"error": 0.5, "brier": 0.5, "log_loss": np.log(2)}.items():
        assert_allclose(run(guesses, metric=metric).losses[["0", "7"]], known)


def test_tiny_scores_are_not_taken_for_ties():
    losses = run({"tiny": lambda *given: 1e-40 * average(*given)}).losses
    assert losses.tiny.item() == losses["simple average"].item()


def test_the_table_holds_paired_intervals_over_data_sets():
    losses = pd.DataFrame(dict.fromkeys(BASELINES, [0.1, 0.3, 0.5]) | {"mine": [0.1, 0.2, 0.3]})
    scores = losses.assign(data=[*"abc"]).melt("data", var_name="method", value_name="loss")
    result = Benchmark(scores.assign(kind="mixed", rows=50))
    low, high = ttest_rel(losses.mine, losses.stacking).confidence_interval()
    assert_allclose(result.table.loc["mine", "stacking", "mixed", 50], [-0.1, low, high, 3])
    assert "-10.00 (-34.84 to +14.84)" in repr(result)
    (panel,) = result.plot().axes
    assert_allclose(panel.lines[0].get_xdata(), -10)


def test_a_task_with_two_ensembles_counts_once():
    result = run(average, data_sets=["words", "fashion"])
    assert result.scores.ensemble.nunique() == 3
    assert set(result.table["data sets"]) == {2}


def test_the_development_sets_are_outside_the_suite():
    whole, quick, development = (
        set(benchmarking._ensembles(name, benchmarking.KINDS))
        for name in ("all", "quick", "development")
    )
    assert quick < whole
    assert development and not development & whole


def test_the_order_of_the_rows_does_not_reveal_their_labels():
    def by_position(validation, y, test):
        n_rows = test.shape[1]
        return np.eye(2)[(np.arange(n_rows) >= n_rows * np.mean(y == 0)).astype(int)]

    result = run(by_position, data_sets=["australian"], kinds=["mixed"], rows=[200, 1000])
    assert list(result.losses.index) == [("mixed", 200, "australian")]
    assert result.losses.by_position.item() > 0.4


def test_a_combiner_cannot_alter_what_others_get_or_the_cache(cache):
    def vandal(validation, y, test):
        validation[:], y[:], test[:] = 0, 0, 0
        return test[0]

    options = {"data_sets": ["pima"], "kinds": ["mixed"]}
    first = run({"vandal": vandal, "average": average}, **options).losses
    saved = {path: path.read_bytes() for path in cache.rglob("*.npz")}
    second = run({"vandal": vandal, "average": average}, **options).losses
    assert first.equals(second) and first.average.equals(first["simple average"])
    assert saved == {path: path.read_bytes() for path in cache.rglob("*.npz")}


def test_an_edited_combiner_is_scored_again_and_the_baselines_are_not(monkeypatch):
    before = run({"mine": average}).losses
    monkeypatch.setattr(scoring, "BASELINES", dict.fromkeys(BASELINES))  # Not callable.
    after = run({"mine": lambda validation, y, test: test[0]}).losses
    assert after.mine.item() != before.mine.item()
    assert after[list(BASELINES)].equals(before[list(BASELINES)])


@pytest.mark.parametrize(
    ("combiner", "cause"),
    [
        (lambda v, y, t: 1 / 0, "ZeroDivisionError"),
        (lambda v, y, t: t[0].argmax(axis=1), "shape (1000,), but (test rows, classes) is"),
        (lambda v, y, t: None, "shape ()"),
        (lambda v, y, t: t[0] * np.nan, "NaN"),
        (lambda v, y, t: t[0] - 1, "negative"),
    ],
)
def test_a_faulty_combiner_is_named_with_its_data_set_before_any_training(
    combiner, cause, cache
):
    with pytest.raises(ValueError, match=f"On words-prompts.*'mine'.*{re.escape(cause)}"):
        run({"mine": combiner}, data_sets=["words", "letter"])
    assert not list(cache.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"combiner": {}}, "combiner must be"),
        ({"combiner": [average]}, "combiner must be"),
        ({"combiner": {"stacking": average}}, "baseline's name"),
        ({"metric": "auc"}, "metric must be"),
        ({"data_sets": ["wrods"]}, "unknown name 'wrods'"),
        ({"kinds": "mixed"}, "kinds must be"),
        ({"kinds": ["mixed"]}, "has members of"),
        ({"rows": 50}, "rows must be"),
        ({"rows": [2]}, "rows must be"),
        ({"rows": [5000]}, "has 5000 validation rows"),
    ],
)
def test_a_bad_argument_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        run(**{"combiner": average} | options)


@pytest.mark.slow
def test_workers_give_the_same_result_without_the_book_extra(tmp_path, monkeypatch):
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['IPython', 'sympy', 'bokeh']))\n"
        "from linfuse import benchmark\n"
        "print(benchmark({'a': lambda v, y, t: t[0]}, data_sets='words', rows=[50], n_jobs=2))"
    )
    expected = run({"a": lambda v, y, t: t[0]})
    monkeypatch.setenv("LINFUSE_CACHE", str(tmp_path))
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed == f"{expected}\n"
