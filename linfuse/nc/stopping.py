"""Choosing the number of epochs, by cross-validation on the training set."""

from collections.abc import Sequence

import numpy as np

from linfuse._checks import Floats, Indices
from linfuse._copies import originals
from linfuse.nc.batch import Setting
from linfuse.nc.plan import Plan
from linfuse.nc.training import stages

# This grid was chosen on the data sets that we also used to design the weighting methods.
EPOCHS_TO_TRY = (1, 2, 3, 5, 8, 12, 20, 30, 50, 80, 130, 200, 320)
_FOLDS, _LEAST_ROWS, _ENOUGH_ROWS = 3, 15, 600


def choose_epochs(plan: Plan, setting: Setting) -> int:
    """Return the number of epochs with the lowest Brier score on held-out examples."""
    folds, losses = _folds(plan), np.zeros(len(EPOCHS_TO_TRY))
    if len(folds) < _LEAST_ROWS or folds.max() == 0:
        return EPOCHS_TO_TRY[-1]  # There are too few examples or groups to hold out.
    for fold in range(folds.max() + 1):
        losses += _held_out_losses(plan, setting, np.flatnonzero(folds == fold))
        if np.sum(folds <= fold) >= _ENOUGH_ROWS:
            break
    return EPOCHS_TO_TRY[losses.argmin()]


def _folds(plan: Plan) -> Indices:
    """Return stratified folds that keep each group, or each set of duplicates, together."""
    if plan.groups is None:
        leader = originals(plan.X, plan.y)
    else:
        _, first, group = np.unique(plan.groups, return_index=True, return_inverse=True)
        leader = first[group]
    rows = np.random.default_rng(plan.seed).permutation(np.unique(leader))
    rows = rows[np.argsort(plan.y[rows], kind="stable")]
    folds = np.zeros(len(leader), dtype=np.intp)
    folds[rows] = np.arange(len(rows)) % _FOLDS
    return folds[leader]


def _held_out_losses(plan: Plan, setting: Setting, held_out: Indices) -> Floats:
    rest = np.delete(np.arange(len(plan.y)), held_out)
    part = plan._replace(X=plan.X[rest], y=plan.y[rest], row_weight=plan.row_weight[rest])
    targets, losses = np.eye(len(plan.classes))[plan.y[held_out]], []
    for networks in stages(part, setting, EPOCHS_TO_TRY):
        outputs = networks.probabilities(plan.X[held_out], setting.loss == "cross_entropy")
        losses.append(plan.row_weight[held_out] @ np.sum((outputs - targets) ** 2, axis=1))
    return np.array(losses)


def epochs_for(plan: Plan, settings: Sequence[Setting]) -> list[int]:
    """Return the number of epochs for each setting, and choose it if the plan has none."""
    return [plan.max_epochs or choose_epochs(plan, setting) for setting in settings]
