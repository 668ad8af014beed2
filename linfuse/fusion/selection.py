"""Choosing a few members out of many, and fitting every method to them."""

from typing import NamedTuple

import numpy as np

from linfuse._checks import Floats, Indices
from linfuse.fusion.metrics import ROW_METRICS, balanced
from linfuse.fusion.recipes import (
    KEPT,
    LOG_LINEAR,
    MIXED,
    SIMPLE,
    Recipe,
    fit_calibration,
    fit_recipes,
    sample_rows,
)
from linfuse.fusion.weights import residual_gram
from linfuse.theory.simplex import minimize_quadratic

# The numbers of members that are tried, on the way to the most that are allowed.
_SIZES = (1, 2, 3, 4, 5, 6, 8, 12, 20, 40, 80)


class Fits(NamedTuple):
    """Each method's recipe.

    Under a limit on the members, `order` has those kept, as they were chosen, and `by_size`
    has the favourite method for the first so many, and for all.
    """

    methods: dict[str, Recipe]
    order: list[int]
    by_size: dict[int, Recipe]


def favourite_for(metric: str) -> str:
    """Return the method to bet on, while the rows say nothing against it."""
    # Only the pool can move the decisions to where every class counts alike.
    return LOG_LINEAR if metric == "balanced_error" else MIXED


def fit_methods(
    p: Floats, y: Indices, metric: str, importance: Floats, best: int, max_members: int | None
) -> Fits:
    """Fit every method to at most `max_members`, of which `best` is one.

    The simple average is what a user has to begin with, so it keeps all the members.
    """
    whole = fit_recipes(p, y, metric, importance, best)
    if max_members is None:
        return Fits(whole, [], {})
    most = min(max_members, len(p))
    say = importance if metric in ROW_METRICS else balanced(y, importance)
    order = rank_members(p, y, say, best, most)

    def fit_first(size: int) -> dict[str, Recipe]:
        kept = order[:size]
        fitted = fit_recipes(p[kept], y, metric, importance, best=0)
        return {method: recipe.widened(kept, len(p)) for method, recipe in fitted.items()}

    sizes = [size for size in sorted({*_SIZES, most}) if size <= most and size < len(p)]
    fits = {size: fit_first(size) for size in sizes} | {len(p): whole}
    methods = fits[most]
    if most < len(p):
        methods = methods | {SIMPLE: whole[SIMPLE], KEPT: methods[SIMPLE]}
    by_size = {size: fitted[favourite_for(metric)] for size, fitted in fits.items()}
    return Fits(methods, order, by_size)


def rank_members(p: Floats, y: Indices, say: Floats, best: int, count: int) -> list[int]:
    """Return `count` members, in the order in which an ensemble should take them on.

    The best member comes first. Each next one is that which most lowers the Brier score of
    the best weights. A member is judged with its own temperature and offsets, since the
    advice would give it those. `say` is how much each row counts.
    """
    rows = sample_rows(p)
    y, share = y[rows], say[rows] / say[rows].sum()
    cured = [fit_calibration(member, y, share).apply(member[None]) for member in p[:, rows]]
    gram = residual_gram(np.array(cured), y, share)

    def least_score(team: list[int]) -> float:
        block = gram[np.ix_(team, team)]
        weights = minimize_quadratic(block)
        return float(weights @ block @ weights)

    chosen = [best]
    while len(chosen) < count:
        others = [member for member in range(len(p)) if member not in chosen]
        chosen.append(min(others, key=lambda member: least_score([*chosen, member])))
    return chosen
