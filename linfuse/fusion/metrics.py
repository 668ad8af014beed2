"""The losses that weights can be fitted to, one value a row."""

import numpy as np
from numpy.typing import NDArray

from linfuse._checks import Floats, Indices

METRICS = {
    "error": "error",
    "brier": "Brier score",
    "log_loss": "log loss",
    "balanced_error": "balanced error",
    "auc": "AUC",
}
SCORERS = {
    "accuracy": "error",
    "neg_brier_score": "brier",
    "neg_log_loss": "log_loss",
    "balanced_accuracy": "balanced_error",
    "roc_auc": "auc",
    "roc_auc_ovr": "auc",
}
# These are means over the rows. The others weigh each class alike.
ROW_METRICS = ("error", "brier", "log_loss")
# Keeps the log loss finite where a model is certain and wrong.
LEAST_PROBABILITY = 1e-12


def check_metric(metric: str) -> str:
    """Return our name for a metric, which may be given by scikit-learn's."""
    if metric not in (*METRICS, *SCORERS):
        raise ValueError(f"metric must be one of {(*METRICS, *SCORERS)}, got {metric!r}.")
    return SCORERS.get(metric, metric)


def unit_of(metric: str, n_classes: int) -> float:
    """Return a metric's value over ours. With two classes, scikit-learn's Brier is half."""
    return 0.5 if metric == "neg_brier_score" and n_classes == 2 else 1.0


def row_losses(probabilities: Floats, y: Indices, metric: str) -> Floats:
    """Return each row's loss. The Brier score is summed over the classes."""
    rows = np.arange(len(y))
    if metric == "error":
        # A tie counts as a fair draw, so that the order of the classes cannot matter.
        tied = probabilities >= probabilities[rows, probabilities.argmax(axis=1), None] - 1e-12
        shared = 1 if np.count_nonzero(tied) == len(y) else tied.sum(axis=1)
        return 1 - tied[rows, y] / shared
    on_label = probabilities[rows, y].astype(float)
    if metric == "brier":
        return np.einsum("rc,rc->r", probabilities, probabilities) - 2 * on_label + 1
    return -np.log(on_label.clip(LEAST_PROBABILITY, 1))


def losses_by_label(probabilities: Floats, metric: str) -> Floats:
    """Return the Brier score or the log loss that each row would have with each label."""
    if metric == "brier":
        return np.sum(probabilities**2, axis=1, keepdims=True) - 2 * probabilities + 1
    return -np.log(probabilities.clip(LEAST_PROBABILITY, 1))


def contributions(probabilities: Floats, y: Indices, metric: str, importance: Floats) -> Floats:
    """Return a value a row whose plain mean is the loss, and whose spread is its uncertainty.

    Each is the loss plus that row's influence on it. The loss for "auc" is one minus the
    AUC, of each class against the rest, and the influences are DeLong's.
    """
    if metric == "auc":
        present = np.unique(y)[-1:] if probabilities.shape[1] == 2 else np.unique(y)
        parts = (_misranked(probabilities[:, c], y == c, importance) for c in present)
        return sum(parts, np.zeros(len(y))) / len(present)
    if metric == "balanced_error":
        return _by_stratum(row_losses(probabilities, y, "error"), y, importance)
    losses = row_losses(probabilities, y, metric)
    return _by_stratum(losses, np.zeros_like(y), importance) if np.ptp(importance) else losses


def score(probabilities: Floats, y: Indices, metric: str, importance: Floats) -> float:
    """Return the metric as people quote it: a loss, except for the AUC."""
    loss = float(contributions(probabilities, y, metric, importance).mean())
    return 1 - loss if metric == "auc" else loss


def balanced(y: Indices, importance: Floats) -> Floats:
    """Return row weights that sum to one, and give each class that occurs an equal share."""
    totals = np.bincount(y, importance)
    return importance / totals.clip(1e-300)[y] / np.count_nonzero(totals)


def _by_stratum(losses: Floats, strata: Indices, importance: Floats, copies: int = 1) -> Floats:
    share = balanced(strata, importance)
    means = np.bincount(strata, share * losses) / np.bincount(strata, share).clip(1e-300)
    return share @ losses + copies * len(losses) * share * (losses - means[strata])


def _misranked(score: Floats, positive: NDArray[np.bool_], importance: Floats) -> Floats:
    ranks = np.unique(score.round(12), return_inverse=True)[1]
    negatives, positives = (
        np.bincount(ranks, importance * side) for side in (~positive, positive)
    )
    if not negatives.any():
        return np.full(len(score), 0.5)
    above = 1 - (negatives.cumsum() - negatives / 2) / negatives.sum()
    below = (positives.cumsum() - positives / 2) / positives.sum()
    # Each side's mean is the whole loss, so each row has twice a stratum's influence.
    return _by_stratum(
        np.where(positive, above[ranks], below[ranks]), positive.astype(np.intp), importance, 2
    )


def weighted_average(probabilities: Floats, weights: Floats) -> Floats:
    """Return the weighted average of the members, of shape (rows, classes)."""
    if probabilities.dtype == float and probabilities.flags.c_contiguous:
        return np.tensordot(weights, probabilities, 1)
    # This converts as it goes, where the faster product would copy its input.
    return np.einsum("m,mrc->rc", weights, probabilities)
