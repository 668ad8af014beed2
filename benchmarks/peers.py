"""The peers: AutoGluon's greedy weights, and a plain log-linear pool."""

from typing import Any

import numpy as np
from autogluon.core.metrics import accuracy, log_loss, make_scorer
from autogluon.core.models.greedy_ensemble.ensemble_selection import EnsembleSelection
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from linfuse._checks import Floats, Indices
from linfuse.fusion.metrics import row_losses


def _brier(y: Any, probabilities: Any) -> float:
    return row_losses(probabilities, y, "brier").mean()


_SCORERS = {
    "error": accuracy,
    "log_loss": log_loss,
    # AutoGluon has no multiclass Brier score, so it gets our vectorised one.
    "brier": make_scorer("brier", _brier, optimum=0, greater_is_better=False, needs_proba=True),
}


def autogluon_weights(p: Floats, y: Indices, metric: str = "error") -> Floats:
    """Return the weights of 25 rounds of EnsembleSelection."""
    return np.asarray(_select(p, y, metric).weights_)


def autogluon_few(p: Floats, y: Indices, metric: str, count: int) -> Floats:
    """Return its weights for the first `count` different members that it selects."""
    first = list(dict.fromkeys(_select(p, y, metric).indices_))[:count]
    weights = np.zeros(len(p))
    weights[first] = autogluon_weights(p[first], y, metric)
    return weights


def _select(p: Floats, y: Indices, metric: str) -> Any:
    binary = p.shape[2] == 2
    selection = EnsembleSelection(25, "binary" if binary else "multiclass", _SCORERS[metric])
    return selection.fit(list(p[..., 1] if binary else p), y)


def plain_pool(p: Floats, y: Indices, new: Floats, fitted: bool = True) -> Floats:
    """Predict by the log-linear pool with an untuned ridge, or by the geometric mean."""
    logs, n_members = np.log(p.clip(1e-6)), len(p)

    def scores(change: Floats, logs: Floats) -> Floats:
        return np.tensordot(1 / n_members + change[:n_members], logs, 1) + change[n_members:]

    def loss(change: Floats) -> tuple[float, Floats]:
        log_q = log_softmax(scores(change, logs), axis=1)
        residuals = np.exp(log_q) - np.eye(p.shape[2])[y]
        slopes = np.r_[np.tensordot(logs, residuals, 2), residuals.sum(axis=0)]
        return change @ change - log_q[range(len(y)), y].sum(), 2 * change + slopes

    change = np.zeros(n_members + p.shape[2])
    change = minimize(loss, change, jac=True, method="L-BFGS-B").x if fitted else change
    return softmax(scores(change, np.log(new.clip(1e-6))), axis=1)
