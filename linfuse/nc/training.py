"""The epoch loop that drives batches of ensembles."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from tqdm import tqdm

from linfuse._checks import Indices
from linfuse.nc.batch import WIDTH, Batch, Setting, kernel_rows
from linfuse.nc.network import Networks
from linfuse.nc.plan import Plan

_EPOCHS_BETWEEN_CHECKS = 100
_ROWS_PER_CALL = 30_000


def train(
    plan: Plan, settings: Sequence[Setting], epochs: Sequence[int], n_jobs: int | None
) -> list[tuple[Networks, pd.Series]]:
    """Return each setting's networks after its `epochs`, and its held-out error by epoch."""
    # The settings of a batch share their kind of output, and their number of epochs.
    kinds = defaultdict(list)
    for at, setting in enumerate(settings):
        kinds[setting.loss == "cross_entropy", epochs[at]].append(at)
    batches = [
        kind[at : at + WIDTH] for kind in kinds.values() for at in range(0, len(kind), WIDTH)
    ]
    results = Parallel(n_jobs if len(batches) > 1 else 1)(
        delayed(_run)(plan, [settings[at] for at in batch], epochs[batch[0]])
        for batch in batches
    )
    trained = dict(zip(chain(*batches), chain(*results)))
    return [trained[at] for at in range(len(settings))]


def stages(plan: Plan, setting: Setting, epochs: Sequence[int]) -> Iterator[Networks]:
    """Yield one setting's networks after each of these increasing numbers of epochs."""
    rng = np.random.default_rng(plan.seed)
    batch = _start(plan, [setting], rng)
    X, row_weight = kernel_rows(plan.X), plan.row_weight.astype(np.float32)
    for done, epoch in pairwise([0, *epochs]):
        for order in _orders(rng, len(X), epoch - done):
            batch.train(X, plan.y, row_weight, order)
        batch.refuse_divergence()
        yield batch.networks()[0]


def _start(plan: Plan, settings: Sequence[Setting], rng: np.random.Generator) -> Batch:
    shape = plan.n_members, plan.X.shape[1], plan.hidden_units, len(plan.classes)
    return Batch(Networks.random(*shape, rng), settings)


def _run(
    plan: Plan, settings: Sequence[Setting], n_epochs: int
) -> list[tuple[Networks, pd.Series]]:
    rng, n_rows = np.random.default_rng(plan.seed), len(plan.X)
    batch = _start(plan, settings, rng)
    X, row_weight = kernel_rows(plan.X), plan.row_weight.astype(np.float32)
    held_out = plan.held_out and (kernel_rows(plan.held_out[0]), plan.held_out[1])
    errors = {}
    # On small data, Python's share of the time is large unless a call does many epochs.
    stride = plan.eval_every if held_out else max(1, _ROWS_PER_CALL // n_rows)
    with tqdm(total=n_epochs, unit="epoch", disable=not plan.verbose) as bar:
        for done in range(0, n_epochs, stride):
            epoch = min(done + stride, n_epochs)
            for order in _orders(rng, n_rows, epoch - done):
                batch.train(X, plan.y, row_weight, order)
            if held_out:
                errors[epoch] = batch.errors(*held_out)
            if epoch // _EPOCHS_BETWEEN_CHECKS > done // _EPOCHS_BETWEEN_CHECKS:
                batch.refuse_divergence()
            bar.update(epoch - done)
    batch.refuse_divergence()
    epochs = pd.Index(list(errors), dtype=int, name="epoch")
    curves = np.reshape(list(errors.values()), (len(errors), len(settings))).T
    return [
        (networks, pd.Series(curve, epochs, name="error"))
        for networks, curve in zip(batch.networks(), curves)
    ]


def _orders(rng: np.random.Generator, n_rows: int, n_epochs: int) -> Iterator[Indices]:
    """Yield a new order of the rows for each epoch, with several epochs in each array."""
    at_once = max(1, _ROWS_PER_CALL // n_rows)
    for done in range(0, n_epochs, at_once):
        rows = np.tile(np.arange(n_rows), (min(at_once, n_epochs - done), 1))
        yield rng.permuted(rows, axis=1, out=rows).ravel()
