"""`benchmark`: score a user's combiners on the suite, beside the baselines."""

from collections.abc import Mapping, Sequence
from itertools import chain
from numbers import Integral
from typing import NamedTuple

import pandas as pd
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from linfuse.fusion.metrics import ROW_METRICS
from linfuse.protocols.census import SEEN_SETS
from linfuse.suite.baselines import BASELINES
from linfuse.suite.ensembles import HELD_OUT_SETS, HELD_OUT_TASKS
from linfuse.suite.result import Benchmark
from linfuse.suite.scoring import (
    Combiner,
    Line,
    has_baselines,
    score_baselines,
    score_combiners,
)

KINDS = "mixed", "strong", "pretrained"
# These were chosen because they are quick to train on.
_QUICK = "australian pima hmda arrests wage k401ksubs names words subjectivity"
# These are outside the suite, so tuning a rule on them cannot overfit the suite.
_DEVELOPMENT = [name for name in SEEN_SETS if name not in HELD_OUT_SETS]
_LEAST_ROWS = 20


class _Ensemble(NamedTuple):
    data: str
    name: str
    kind: str


def benchmark(
    combiner: Combiner | Mapping[str, Combiner],
    *,
    metric: str = "error",
    data_sets: str | Sequence[str] = "all",
    kinds: Sequence[str] = KINDS,
    rows: Sequence[int] = (50, 200, 1000),
    seed: int = 0,
    n_jobs: int = -1,
    verbose: bool = True,
) -> Benchmark:
    """Score a combining rule on the book's ensembles, and compare it with five baselines.

    The baselines are the simple average, the best member, the weights of `fit_weights`,
    stacking, and the method that `compare` recommends. The first call trains the members and
    fits the baselines, which takes minutes. The results are cached, so later calls take
    seconds.

    Parameters
    ----------
    combiner : function, or dict of functions by name
        It is called as ``combiner(validation, y, test)``. `validation` and `test` hold the
        members' probabilities, with the shape (members, examples, classes). `y` holds each
        validation example's class, as an index into the last axis. Some classes may be absent
        from `y`. The function returns non-negative scores of shape (test examples, classes),
        and each example's scores are then rescaled to sum to one. The function runs in your
        own process, on copies of the arrays.
    metric : {"error", "brier", "log_loss"}, default="error"
        The loss on the test set. The baselines are fitted for the same loss.
    data_sets : "all", "quick", "development", or list of names, default="all"
        "all" means the book's whole suite of data sets. "quick" means nine of them, for a first
        look. "development" means other data sets, on which you can tune a rule without
        overfitting the suite. We tuned the baselines on the development sets, so the baselines
        have an advantage there. The baseline "compare's advice" was also revised after we saw
        its results on part of the suite. Its scores on the suite may be slightly optimistic.
    kinds : list of {"mixed", "strong", "pretrained"}, default all three
        The kinds of ensemble. A "mixed" ensemble has both good and poor classifiers, and a
        "strong" ensemble has only good ones. The members of a "pretrained" ensemble are built
        on pretrained networks for text or images.
    rows : list of int, default=(50, 200, 1000)
        The sizes of validation set to try. A size is skipped for any data set that is too small
        to supply it.
    seed : int, default=0
        The seed of the splits and of the members. Another seed trains the members again.
    n_jobs : int, default=-1
        The number of processes that train members and fit baselines. -1 uses every core.
    verbose : bool, default=True
        Whether to show progress bars for work that takes more than a few seconds.

    Returns
    -------
    Benchmark
        The paired differences from each baseline, with confidence intervals over data sets.

    Raises
    ------
    ValueError
        If a combiner raises an exception, or if its result has the wrong shape or contains NaN
        or a negative value. The message names the data set.

    Examples
    --------
    >>> def largest(validation, y, test):
    ...     return test.max(axis=0)
    >>> result = benchmark(largest, data_sets=["names", "words"], rows=[50])
    >>> result.table.columns.tolist()
    ['difference', 'low', 'high', 'data sets']
    """
    combiners, sizes = _by_name(combiner), _checked_sizes(rows)
    if metric not in ROW_METRICS:
        raise ValueError(f"metric must be one of {ROW_METRICS}, got {metric!r}.")
    ensembles = _ensembles(data_sets, kinds)

    def score(ensemble: _Ensemble) -> list[Line]:
        lines = score_combiners(combiners, ensemble.name, ensemble.kind, sizes, metric, seed)
        about = {"kind": ensemble.kind, "data": ensemble.data, "ensemble": ensemble.name}
        return [about | line for line in lines + _baselines(ensemble, sizes, metric, seed)]

    # A faulty combiner should fail on the first ensemble, before the others are trained.
    first, *others = ensembles
    lines = score(first)
    missing = [
        ensemble
        for ensemble in others
        if not all(has_baselines(ensemble.name, ensemble.kind, n, metric, seed) for n in sizes)
    ]
    if missing:
        calls = (delayed(_baselines)(ensemble, sizes, metric, seed) for ensemble in missing)
        done = Parallel(n_jobs, return_as="generator_unordered")(calls)
        title = "Training members and baselines, only this once"
        list(tqdm(done, title, len(missing), unit="ensemble", disable=not verbose))
    progress = tqdm(others, "Scoring", unit="ensemble", delay=5, disable=not verbose)
    lines += chain.from_iterable(map(score, progress))
    if not lines:
        raise ValueError(f"None of these data sets has {min(sizes)} validation rows.")
    return Benchmark(pd.DataFrame(lines), metric)


def _baselines(ensemble: _Ensemble, sizes: list[int], metric: str, seed: int) -> list[Line]:
    by_size = (score_baselines(ensemble.name, ensemble.kind, n, metric, seed) for n in sizes)
    return list(chain.from_iterable(by_size))


def _by_name(combiner: Combiner | Mapping[str, Combiner]) -> dict[str, Combiner]:
    if not isinstance(combiner, Mapping):
        combiner = {getattr(combiner, "__name__", "combiner"): combiner}
    if not combiner or not all(map(callable, combiner.values())):
        raise ValueError(
            "combiner must be a function of (validation, y, test), or a dict of such functions."
        )
    for name in combiner:
        if not isinstance(name, str) or name in BASELINES:
            raise ValueError(
                f"A combiner's name must be text that is not a baseline's name, got {name!r}. "
                "Pass a dict with another name."
            )
    return dict(combiner)


def _checked_sizes(rows: Sequence[int]) -> list[int]:
    sizes = list(rows) if pd.api.types.is_list_like(rows) else []
    if not sizes or not all(isinstance(n, Integral) and n >= _LEAST_ROWS for n in sizes):
        raise ValueError(
            f"rows must be a list of whole numbers, each at least {_LEAST_ROWS}, got {rows!r}."
        )
    return sorted(set(map(int, sizes)))


def _ensembles(data_sets: str | Sequence[str], kinds: Sequence[str]) -> list[_Ensemble]:
    named = {
        "all": [*HELD_OUT_SETS, *HELD_OUT_TASKS],
        "quick": _QUICK.split(),
        "development": _DEVELOPMENT,
    }
    names = named.get(data_sets, [data_sets]) if isinstance(data_sets, str) else data_sets
    if not set(kinds) <= set(KINDS):
        raise ValueError(f"kinds must be a list of some of {KINDS}, got {kinds!r}.")
    found, known = [], sorted({*named["all"], *SEEN_SETS})
    for data in dict.fromkeys(names):
        if data not in known:
            raise ValueError(f"data_sets has the unknown name {data!r}. Choose from {known}.")
        if data in HELD_OUT_TASKS:
            found += [_Ensemble(data, name, "pretrained") for name in HELD_OUT_TASKS[data]]
        else:
            found += [_Ensemble(data, data, kind) for kind in ("mixed", "strong")]
    if not (chosen := [ensemble for ensemble in found if ensemble.kind in kinds]):
        raise ValueError(f"None of the data_sets {data_sets!r} has members of kinds {kinds!r}.")
    return chosen
