"""The test loss of the method that `compare` advises, beside its peers, on the whole suite."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.peers import autogluon_few, autogluon_weights, plain_pool
from benchmarks.record import save
from linfuse import benchmark
from linfuse._checks import Floats, Indices
from linfuse.fusion.evaluation import evaluate_methods
from linfuse.fusion.metrics import METRICS, weighted_average
from linfuse.suite.ensembles import HELD_OUT_SETS, HELD_OUT_TASKS
from linfuse.suite.scoring import Combiner

FEW_MEMBERS = 3
LINE = ["Loss", "Members", "Labelled examples"]
TITLES = {
    "simple average": "Average",
    "compare's advice": "Advice",
    "plain weights": "Plain weights",
    "AutoGluon": "AutoGluon",
    "stacking": "Stacking",
    "plain pool": "Untuned pooling",
    "geometric mean": "Geometric mean",
    "best member": "Best member",
}


def autogluon(validation: Floats, y: Indices, test: Floats, metric: str) -> Floats:
    return weighted_average(test, autogluon_weights(validation, y, metric))


def autogluon_for_three(validation: Floats, y: Indices, test: Floats, metric: str) -> Floats:
    return weighted_average(test, autogluon_few(validation, y, metric, FEW_MEMBERS))


def advice_for_three(validation: Floats, y: Indices, test: Floats, metric: str) -> Floats:
    return evaluate_methods(validation, y, metric, max_members=FEW_MEMBERS).advice.apply(test)


def with_all_members(metric: str) -> pd.DataFrame:
    peers: dict[str, Combiner] = {
        "AutoGluon": partial(autogluon, metric=metric),
        "plain pool": plain_pool,
        "geometric mean": partial(plain_pool, fitted=False),
    }
    return benchmark(peers, metric=metric).scores


def with_three_members(metric: str) -> pd.DataFrame:
    combiners = {
        "Advice for three": partial(advice_for_three, metric=metric),
        "AutoGluon cut at three": partial(autogluon_for_three, metric=metric),
    }
    # Fashion has only three members to begin with.
    names = [name for name in (*HELD_OUT_SETS, *HELD_OUT_TASKS) if name != "fashion"]
    return benchmark(combiners, metric=metric, data_sets=names, rows=[1000]).scores


def total_losses(scores_for: Callable[[str], pd.DataFrame]) -> pd.DataFrame:
    """Return each method's loss summed over the test set, for error and for log loss."""
    scores = pd.concat(scores_for(m).assign(Loss=METRICS[m]) for m in ("error", "log_loss"))
    titles = {"kind": "Members", "rows": "Labelled examples", "ensemble": "Data"}
    scores = scores.rename(columns=titles)
    scores["total"] = scores.loss * scores.test_rows
    return scores.pivot_table("total", [*LINE, "Data", "test_rows"], "method")


def relative(totals: pd.DataFrame, to: str) -> pd.DataFrame:
    """Divide by one method's total. We add one to every total, because a total can be zero."""
    return (totals.drop(columns=to) + 1).div(totals[to] + 1, axis=0).droplevel("test_rows")


def geometric_mean(ratios: pd.DataFrame) -> pd.DataFrame:
    means = np.exp(np.log(ratios).groupby(LINE).mean()).round(3)
    return means.assign(Ensembles=ratios.groupby(LINE).size())


if __name__ == "__main__":
    peers = "scikit-learn autogluon.core"
    totals = total_losses(with_all_members)[list(TITLES)].rename(columns=TITLES)
    ratios = relative(totals, to="Average")
    save("weights-quality", geometric_mean(ratios).reset_index(), peers)

    worst = ratios.groupby(LINE).max().round(3)
    worst.insert(1, "Its worst set", ratios.Advice.groupby(LINE).idxmax().str[-1])
    save("weights-worst", worst.reset_index(), peers)

    change = (totals.Advice - totals.Average) / totals.index.get_level_values("test_rows")
    by_set = ratios.round(3).assign(**{"Advice minus average": change.round(5).to_numpy()})
    save("weights-by-set", by_set.reset_index(), peers)

    of_three = relative(total_losses(with_three_members), to="compare's advice")
    save("weights-fewer", geometric_mean(of_three.filter(like="three")).reset_index(), peers)
