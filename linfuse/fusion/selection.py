"""Ranking the members, and fitting every method to the first few of them."""

from typing import NamedTuple

import numpy as np

from linfuse._checks import Floats, Indices
from linfuse.fusion.metrics import ROW_METRICS, balanced, contributions, row_losses
from linfuse.fusion.recipes import Recipe, fit_calibration, fit_recipes, sample_rows
from linfuse.fusion.weights import residual_gram
from linfuse.theory.simplex import minimize_quadratic

# The numbers of members that are tried, on the way to the most that are allowed.
_SIZES = (1, 2, 3, 4, 5, 6, 8, 12, 20, 40, 80)


class Fits(NamedTuple):
    """Every method, fitted to all the members and to the first few of a ranking.

    `by_size` maps a number of members to each method's recipe. Without a limit on the members
    it has one entry, and the `ranking` is empty.
    """

    ranking: list[int]
    by_size: dict[int, dict[str, Recipe]]


def fit_methods(
    p: Floats, y: Indices, metric: str, importance: Floats, max_members: int | None
) -> Fits:
    """Fit every method to all the members, and to each smaller number up to `max_members`."""
    losses = [contributions(member, y, metric, importance).mean() for member in p]
    best = best_member(p, y, losses, importance)
    by_size = {len(p): fit_recipes(p, y, metric, importance, best)}
    if max_members is None:
        return Fits([], by_size)

    most = min(max_members, len(p))
    counts = importance if metric in ROW_METRICS else balanced(y, importance)
    ranking = rank_members(p, y, counts, most)
    for size in {*_SIZES, most}:
        if size <= most and size < len(p):
            kept = ranking[:size]
            best = best_member(p[kept], y, [losses[member] for member in kept], importance)
            fitted = fit_recipes(p[kept], y, metric, importance, best)
            by_size[size] = {name: own.widened(kept, len(p)) for name, own in fitted.items()}
    return Fits(ranking, dict(sorted(by_size.items())))


def best_member(p: Floats, y: Indices, losses: list[float], importance: Floats) -> int:
    """Return the member with the least loss. Errors often tie, so the Brier score decides."""
    tied = np.flatnonzero(np.isclose(losses, min(losses), rtol=0, atol=1e-12))
    return int(min(tied, key=lambda member: row_losses(p[member], y, "brier") @ importance))


def rank_members(p: Floats, y: Indices, importance: Floats, count: int) -> list[int]:
    """Return `count` members, in the order in which an ensemble should take them on.

    Each next member is the one that most lowers the Brier score of the best weights. Unlike
    the error, that score tells members apart even when one class is rare. A member is judged
    after calibration, since the recommended method would calibrate it.
    """
    rows = sample_rows(p)
    y, share = y[rows], importance[rows] / importance[rows].sum()
    calibrated = [
        fit_calibration(member, y, share).apply(member[None]) for member in p[:, rows]
    ]
    gram = residual_gram(np.array(calibrated), y, share)
    ranking: list[int] = []

    def score_with(member: int) -> tuple[float, float]:
        block = gram[np.ix_([*ranking, member], [*ranking, member])]
        weights = minimize_quadratic(block)
        # Members that would get no weight all tie, and then their own scores decide.
        return round(float(weights @ block @ weights), 12), gram[member, member]

    while len(ranking) < count:
        others = [member for member in range(len(p)) if member not in ranking]
        ranking.append(min(others, key=score_with))
    return ranking
