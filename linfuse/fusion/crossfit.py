"""Predictions of each way of combining, made on rows that it was not fitted to."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from scipy.stats import t as student
from sklearn.model_selection import GroupKFold

from linfuse._checks import Floats, Indices
from linfuse.fusion.metrics import LEAST_PROBABILITY, blend, row_losses
from linfuse.fusion.weights import fit_weights

_FOLDS = 10


def cross_fit(
    p: Floats, y: Indices, groups: Indices, metric: str, seed: int
) -> tuple[dict[str, Floats], Floats]:
    """Return each method's probabilities by name, and the weights of each fold."""
    average = p.mean(axis=0, dtype=float)
    logits = np.log(average.clip(LEAST_PROBABILITY))
    member_losses = np.array([row_losses(member, y, metric) for member in p])
    weighted, best, recalibrated = np.empty((3, *average.shape))
    fold_weights = []
    folds = GroupKFold(min(_FOLDS, groups.max() + 1), shuffle=True, random_state=seed)
    for train, test in folds.split(y, groups=groups):
        fold_weights.append(fit_weights(p.take(train, axis=1), y[train], metric=metric))
        weighted[test] = blend(p[:, test], fold_weights[-1])
        best[test] = p[member_losses[:, train].sum(axis=1).argmin(), test]
        recalibrated[test] = softmax(logits[test] * _sharpness(logits[train], y[train]), axis=1)
    frequencies = np.bincount(y, minlength=p.shape[2]) / len(y)
    methods = {
        "weighted average": weighted,
        "simple average": average,
        "best member": best,
        "recalibrated average": recalibrated,
        "constant guess": np.broadcast_to(frequencies, average.shape),
    }
    return methods, np.array(fold_weights)


def gain_interval(gains: Floats, groups: Indices, metric: str) -> tuple[float, float]:
    """Return a 95% interval for the mean of the cross-fitted gains of the rows."""
    totals = np.bincount(groups, gains - gains.mean())
    count = len(totals)
    variance = totals @ totals * count / (count - 1)
    if metric == "error":
        # Agreement on every row so far does not rule out a difference on the next.
        variance += (len(gains) / count) ** 2
    # Folds share training rows, so their errors are correlated: hence the factor of two.
    half_width = student.ppf(0.975, count - 1) * np.sqrt(2 * variance) / len(gains)
    return float(gains.mean() - half_width), float(gains.mean() + half_width)


def _sharpness(logits: Floats, y: Indices) -> float:
    """Return the inverse temperature with the least log loss."""

    def loss(log_sharpness: float) -> float:
        return row_losses(softmax(logits * np.exp(log_sharpness), axis=1), y, "log_loss").mean()

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 3), options={"xatol": 1e-3}).x))
