"""The core of `compare`: every method, cross-fitted and judged, on checked arrays."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from linfuse._checks import Floats, Indices
from linfuse.fusion.crossfit import CrossFit, Gain, HeldOut, Key, Track
from linfuse.fusion.decision import (
    Decision,
    decide,
    default_method,
    fewest_members,
    least_worthwhile_gain,
)
from linfuse.fusion.metrics import check_metric, unit_of
from linfuse.fusion.recipes import CONSTANT, KEPT, SIMPLE, WEIGHTED, Recipe


class Size(NamedTuple):
    """The default method's held-out loss with some members, and its cost against all."""

    loss: float
    cost: Gain


@dataclass(frozen=True)
class Evaluation:
    """The decision, each method as fitted to all the rows, and the held-out results."""

    decision: Decision
    methods: dict[str, Recipe]
    held_out: HeldOut
    weights_by_fold: Floats
    # The members that the methods use, in their own order.
    kept: list[int]
    # Under a limit on the members: the order in which they are taken on, and each size tried.
    ranking: list[int]
    sizes: dict[int, Size]

    @property
    def advice(self) -> Recipe:
        return self.methods[self.decision.recommendation]


def evaluate_methods(
    p: Floats,
    y: Indices,
    metric: str = "error",
    groups: Indices | None = None,
    importance: Floats | None = None,
    *,
    worthwhile: float = 0.05,
    max_members: int | None = None,
    seed: int = 0,
    track: Track = iter,
) -> Evaluation:
    """Score every combining method by cross-validation, and choose one.

    `p` has the shape (members, rows, classes). `y` gives each row's class as an index into the
    last axis, and the `groups` are numbered from 0. Use `track` to show a progress bar for the
    folds. `importance` is the sample weight of each row. The other arguments are those of
    `compare`, but its `random_state` is called `seed` here.
    """
    n_all, n_rows, n_classes = p.shape
    unit, metric = unit_of(metric, n_classes), check_metric(metric)
    groups = np.arange(n_rows) if groups is None else groups
    importance = np.ones(n_rows) if importance is None else importance
    fitted = CrossFit(p, y, groups, metric, importance, max_members, seed, track)
    ranking, by_size = fitted.final
    scored = partial(HeldOut, y=y, groups=groups, metric=metric, importance=importance)
    default = default_method(metric)
    of_all: dict[Key, tuple[str, int]] = {SIMPLE: (SIMPLE, n_all)}

    # First choose the number of members.
    n_kept, allowed, sizes = n_all, [n_all], {}
    if max_members is not None:
        tried = scored(fitted.predict(of_all | {n: (default, n) for n in by_size}), unit=unit)
        allowed = [n for n in by_size if n <= max_members]
        least_gain = least_worthwhile_gain(tried.loss(SIMPLE), worthwhile)
        n_kept = fewest_members(tried, allowed, least_gain)
        sizes = {n: Size(tried.loss(n), tried.gain(n_all, over=n)) for n in by_size}

    # Then choose a method for them. "The simple average" always has all the members.
    wanted = {method: (method, n_kept) for method in by_size[n_kept]} | of_all
    if n_kept < n_all:
        wanted[KEPT] = SIMPLE, n_kept
    held_out = scored(fitted.predict(wanted), unit=unit)
    methods = {str(name): by_size[n][method] for name, (method, n) in wanted.items()}
    # The constant guess would never give a class that labels no row.
    has_every_class = len(np.unique(y)) == n_classes
    decision = decide(
        held_out,
        [method for method in methods if method != CONSTANT or has_every_class],
        default=default,
        least_gain=least_worthwhile_gain(held_out.loss(SIMPLE), worthwhile),
        n_units=groups.max() + 1,
        n_members=n_kept,
        n_choices=(len(methods) - 1) * len(allowed),
    )
    weights = np.array([fits.by_size[n_kept][WEIGHTED].weights for _, fits in fitted.folds])
    kept = sorted(ranking[:n_kept]) or list(range(n_all))
    return Evaluation(decision, methods, held_out, weights, kept, ranking, sizes)
