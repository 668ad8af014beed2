"""The losses that weights can be fitted to, one value a row."""

import numpy as np

from linfuse._checks import Floats, Indices

METRICS = {"error": "error", "brier": "Brier score", "log_loss": "log loss"}
# Keeps the log loss finite where a model is certain and wrong.
LEAST_PROBABILITY = 1e-12


def check_metric(metric: str) -> None:
    """Raise ValueError unless `metric` is known."""
    if metric not in tuple(METRICS):
        raise ValueError(f"metric must be one of {tuple(METRICS)}, got {metric!r}.")


def row_losses(probabilities: Floats, y: Indices, metric: str) -> Floats:
    """Return each row's loss. The Brier score is summed over the classes."""
    on_label = probabilities[np.arange(len(y)), y].astype(float)
    if metric == "error":
        # A tie counts as a fair draw, so that the order of the classes cannot matter.
        tied = probabilities >= probabilities.max(axis=1, keepdims=True) - 1e-12
        return 1 - tied[np.arange(len(y)), y] / tied.sum(axis=1)
    if metric == "brier":
        return np.einsum("rc,rc->r", probabilities, probabilities) - 2 * on_label + 1
    return -np.log(on_label.clip(LEAST_PROBABILITY, 1))


def blend(probabilities: Floats, weights: Floats) -> Floats:
    """Return the weighted average of the members, of shape (rows, classes)."""
    return np.einsum("m,mrc->rc", weights, probabilities)
