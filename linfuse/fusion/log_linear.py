"""The log-linear pool: softmax(sum of power * log(member) + an offset for each class)."""

import numpy as np
from scipy.optimize import minimize

from linfuse._checks import Floats, Indices

# Priors, chosen on the data that the weights were designed on. Each pull is in rows' worth.
_POWER_PULL, _OFFSET_PULL = 1.0, 4.0
# Offsets are mostly near zero but sometimes huge, so their pull fades past this mean square.
_SMALL_OFFSETS = 0.05


def fit_log_linear(logs: Floats, y: Indices, importance: Floats) -> tuple[Floats, Floats]:
    """Return the powers and offsets of least log loss, drawn towards equal say and no bias.

    The rows say nothing of a class that labels none of them. It is left out of the fit, and
    gets the mean of the others' offsets, which is zero.
    """
    present, codes = np.unique(y, return_inverse=True)
    offsets = np.zeros(logs.shape[2])
    powers, fitted = _fit(logs.take(present, axis=2), codes, importance)
    offsets[present] = fitted - fitted.mean()
    return powers, offsets


def _fit(logs: Floats, y: Indices, importance: Floats) -> tuple[Floats, Floats]:
    n_members, n_rows, n_classes = logs.shape
    counts = importance * importance.sum() / (importance @ importance)
    # With the classes first, sums over them run along whole rows of memory.
    centred = np.ascontiguousarray(logs.transpose(0, 2, 1))
    centred -= centred.mean(axis=1, keepdims=True)
    # In units of its own spread, a bold member has no more say than a timid one.
    spreads = np.sqrt(centred.var(axis=2).mean(axis=1)) + 1e-3
    features = centred.reshape(n_members, -1) / spreads[:, None]
    equal, rows = np.median(spreads) / n_members, np.arange(n_rows)

    def loss(both: Floats) -> tuple[float, Floats]:
        powers, offsets = both[:n_members], both[n_members:]
        scores = (powers @ features).reshape(n_classes, n_rows) + offsets[:, None]
        scores -= scores.max(axis=0)
        slopes = np.exp(scores)
        totals = slopes.sum(axis=0)
        value = counts @ (np.log(totals) - scores[y, rows])
        slopes *= counts / totals
        slopes[y, rows] -= counts
        moved, size = powers - equal, np.mean(offsets**2) / _SMALL_OFFSETS
        value += _POWER_PULL * moved @ moved
        value += _OFFSET_PULL * n_classes * _SMALL_OFFSETS * np.log1p(size)
        by_power = features @ slopes.ravel() + 2 * _POWER_PULL * moved
        by_offset = slopes.sum(axis=1) + 2 * _OFFSET_PULL * offsets / (1 + size)
        return value, np.r_[by_power, by_offset]

    start = np.r_[np.full(n_members, equal), np.zeros(n_classes)]
    found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-7}).x
    return found[:n_members] / spreads, found[n_members:]
