"""AutoGluon's greedy weights, called as its own weighted ensemble calls them."""

from typing import Any

import numpy as np
from autogluon.core.metrics import accuracy, log_loss, make_scorer
from autogluon.core.models.greedy_ensemble.ensemble_selection import EnsembleSelection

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
    binary = p.shape[2] == 2
    selection = EnsembleSelection(25, "binary" if binary else "multiclass", _SCORERS[metric])
    return np.asarray(selection.fit(list(p[..., 1] if binary else p), y).weights_)
