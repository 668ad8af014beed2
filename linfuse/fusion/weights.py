"""Weights on the simplex, estimated from labelled predictions."""

import warnings
from collections.abc import Callable

import numpy as np
from scipy.linalg.blas import dgemm
from scipy.optimize import Bounds, LinearConstraint, minimize
from scipy.special import expit

from linfuse._checks import Floats, Indices
from linfuse.fusion.metrics import LEAST_PROBABILITY, balanced, weighted_average
from linfuse.theory.simplex import minimize_quadratic

# Chosen on six data sets and on synthetic data, never on the sets that the benchmark reports.
# The chapter "Estimating the weights" gives each its meaning.
BRIER_SHRINKAGE = 20.0
LOG_SHRINKAGE = 4.0
ERROR_SHRINKAGE = 40.0
BOUNDARY_WIDTH = 0.3

# Residuals are formed a cache-sized piece at a time, never as a copy of the input.
_CELLS_PER_PIECE = 48_000
_PAIRS = 20_000
_LEAST_ODDS = 1e-4
# SLSQP is exact and quick for a few members, but its steps cost the cube of their number.
_FEW_MEMBERS = 30
_TETHER = 1e-3

# Gives a loss and its gradient, at some weights.
Objective = Callable[[Floats], tuple[float, Floats]]


def solve_weights(
    p: Floats,
    y: Indices,
    metric: str = "error",
    importance: Floats | None = None,
    repeats: float = 1,
) -> Floats:
    """The core of `fit_weights`, on sound arrays in which each row occurs `repeats` times."""
    if len(p) == 1:
        return np.ones(1)
    importance = np.ones(len(y)) if importance is None else importance
    share = importance / importance.sum()
    by_class = balanced(y, importance)
    share = by_class if metric == "balanced_error" else share
    n_effective = 1 / float(share @ share) / repeats
    if metric == "log_loss":
        return _minimize_log_loss(p, y, share, n_effective)
    gram = residual_gram(p, y, share)
    ridge = BRIER_SHRINKAGE * gram.mean() / n_effective
    weights = minimize_quadratic(gram + ridge * np.eye(len(p)))
    if metric == "brier":
        return weights
    if metric == "auc":
        return _minimize_misranking(
            p, y, by_class, 1 / float(by_class @ by_class) / repeats, weights
        )
    return _minimize_smoothed_error(p, y, share, n_effective, weights)


def residual_gram(p: Floats, y: Indices, share: Floats) -> Floats:
    """Return G such that w'Gw is the Brier score of weights w; `share` sums to one."""
    gram = np.zeros((len(p), len(p)))
    step = max(1, _CELLS_PER_PIECE // (len(p) * p.shape[2]))
    uneven = np.ptp(share) > 0
    for start in range(0, len(y), step):
        rows = slice(start, start + step)
        residuals = p[:, rows].astype(float, order="C")
        residuals[:, np.arange(residuals.shape[1]), y[rows]] -= 1
        if uneven:
            residuals *= np.sqrt(share[rows, None] * len(y))
        flat = residuals.reshape(len(p), -1).T
        # With few members this beats the symmetric product that `@` would choose.
        gram += dgemm(1.0, flat, flat, trans_a=True)
    return gram / len(y)


def _minimize_log_loss(p: Floats, y: Indices, share: Floats, n: float) -> Floats:
    on_label = p[:, np.arange(len(y)), y].astype(float, copy=False).clip(LEAST_PROBABILITY)

    def loss(w: Floats) -> tuple[float, Floats]:
        likelihood = w @ on_label
        return -share @ np.log(likelihood), -(on_label @ (share / likelihood))

    # At exactly zero, one row that only a dropped member gets right has an endless gradient.
    return _descend(loss, np.full(len(p), 1 / len(p)), LOG_SHRINKAGE / n, least=1e-9)


def _minimize_smoothed_error(
    p: Floats, y: Indices, share: Floats, n: float, start: Floats
) -> Floats:
    p = np.ascontiguousarray(p)
    flat, row_starts = p.reshape(len(p), -1), np.arange(len(y)) * p.shape[2]
    labels, width = row_starts + y, BOUNDARY_WIDTH * n**-0.2
    margins, rivals = np.zeros((len(p), len(y))), labels.copy()

    def loss(w: Floats) -> tuple[float, Floats]:
        # With a fixed rival, a member that backs a third class would look harmless.
        scores = weighted_average(p, w)
        scores.put(labels, -1)
        strongest = row_starts + scores.argmax(axis=1)
        moved = np.flatnonzero(strongest != rivals)
        rivals[moved] = strongest[moved]
        for member, row in zip(flat, margins):
            row[moved] = member[labels[moved]] - member[rivals[moved]]
        wrong = expit(-w @ margins / width)
        return share @ wrong, -(margins @ (share * wrong * (1 - wrong))) / width

    return _descend(loss, start, ERROR_SHRINKAGE * n**-1.5)


def _minimize_misranking(
    p: Floats, y: Indices, share: Floats, n: float, start: Floats
) -> Floats:
    """Smooth the AUC as the error is smoothed, over a sample of pairs of rows."""
    own, other = np.random.default_rng(0).choice(len(y), (2, _PAIRS), p=share)
    own, other = own[y[own] != y[other]], other[y[own] != y[other]]
    pairs = p[:, [own, other], y[own]]
    if not np.subtract(*np.einsum("m,mij->ij", start, pairs)).any():
        return start
    width = BOUNDARY_WIDTH * n**-0.2

    def loss(w: Floats) -> tuple[float, Floats]:
        # The AUC ignores scale, so its stand-in must too: log odds, over their own spread.
        scores = np.einsum("m,mij->ij", w, pairs)
        above, below = scores + _LEAST_ODDS, (1 - scores).clip(0) + _LEAST_ODDS
        margins = np.subtract(*np.log(above / below))
        spread = np.sqrt(np.mean(margins**2)) + 1e-12
        wrong = expit(-margins / spread / width)
        slope = -wrong * (1 - wrong) / (spread * width * len(wrong))
        slope -= margins * (slope @ margins) / (spread**2 * len(wrong))
        by_score = (1 / above + 1 / below) * [slope, -slope]
        return wrong.mean(), np.einsum("mij,ij->m", pairs, by_score)

    return _descend(loss, start, ERROR_SHRINKAGE * n**-1.5)


def _descend(loss: Objective, start: Floats, pull: float, least: float = 0) -> Floats:
    """Minimise loss(w) + pull * |w - start|^2 on the simplex."""

    def objective(w: Floats) -> tuple[float, Floats]:
        value, gradient = loss(w)
        return value + pull * np.sum((w - start) ** 2), gradient + 2 * pull * (w - start)

    search = _search_simplex if len(start) <= _FEW_MEMBERS else _search_orthant
    found = search(objective, start, least).clip(least)
    found /= found.sum()
    return found if objective(found)[0] <= objective(start)[0] else start


def _search_simplex(objective: Objective, start: Floats, least: float) -> Floats:
    with warnings.catch_warnings():
        # SciPy before 1.16 reports steps that overshoot a bound by rounding.
        warnings.filterwarnings("ignore", "Values in x were outside bounds")
        return minimize(
            objective,
            start,
            jac=True,
            method="SLSQP",
            bounds=Bounds(least, 1),
            constraints=LinearConstraint(np.ones(len(start)), 1, 1),
            options={"ftol": 1e-9, "maxiter": 200},
        ).x


def _search_orthant(objective: Objective, start: Floats, least: float) -> Floats:
    """Search all positive multiples of the weights, so that bounds are the only constraint."""

    def of_multiple(u: Floats) -> tuple[float, Floats]:
        total = u.sum() + 1e-300
        value, gradient = objective(u / total)
        # The last terms hold the multiple near one, which changes no weight.
        slope = (gradient - gradient @ u / total) / total
        return value + _TETHER * (total - 1) ** 2, slope + 2 * _TETHER * (total - 1)

    options = {"ftol": 1e-8, "gtol": 1e-7, "maxiter": 200}
    bounds = Bounds(max(least, 1e-12), np.inf)
    found = minimize(
        of_multiple, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    ).x
    return np.where(found > 1e-12, found, 0)
