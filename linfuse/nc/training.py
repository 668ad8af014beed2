"""The epoch loop that drives one batch of ensembles."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from tqdm import trange

from linfuse._checks import Floats, Indices
from linfuse.nc.batch import Batch, Setting, kernel_rows
from linfuse.nc.network import Networks

_EPOCHS_BETWEEN_CHECKS = 100


class Plan(NamedTuple):
    """What all the ensembles of a path share."""

    X: Floats
    y: Indices
    row_weight: Floats
    held_out: tuple[Floats, Indices] | None
    n_classes: int
    n_members: int
    hidden_units: int
    max_epochs: int
    eval_every: int
    seed: int
    verbose: bool


def run(plan: Plan, settings: Sequence[Setting]) -> list[tuple[Networks, pd.Series]]:
    """Return each setting's trained networks and held-out error by epoch."""
    rng = np.random.default_rng(plan.seed)
    n_rows, n_features = plan.X.shape
    start = Networks.random(plan.n_members, n_features, plan.hidden_units, plan.n_classes, rng)
    batch = Batch(start, settings)
    X, row_weight = kernel_rows(plan.X), plan.row_weight.astype(np.float32)
    held_out = plan.held_out and (kernel_rows(plan.held_out[0]), plan.held_out[1])
    errors = {}
    for epoch in trange(1, plan.max_epochs + 1, unit="epoch", disable=not plan.verbose):
        batch.train(X, plan.y, row_weight, rng.permutation(n_rows))
        if held_out and (epoch % plan.eval_every == 0 or epoch == plan.max_epochs):
            errors[epoch] = batch.errors(*held_out)
        if epoch % _EPOCHS_BETWEEN_CHECKS == 0:
            batch.refuse_divergence()
    batch.refuse_divergence()
    epochs = pd.Index(list(errors), dtype=int, name="epoch")
    curves = np.reshape(list(errors.values()), (len(errors), len(settings))).T
    return [
        (networks, pd.Series(curve, epochs, name="error"))
        for networks, curve in zip(batch.networks(), curves)
    ]
