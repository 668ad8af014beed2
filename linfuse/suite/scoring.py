"""Scoring combiners on one ensemble of the suite."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from linfuse._checks import Floats, Indices
from linfuse.fusion.metrics import row_losses
from linfuse.store.files import Arrays
from linfuse.store.shared import cached, is_cached
from linfuse.suite.baselines import BASELINES
from linfuse.suite.ensembles import Split, predictions, sample_split

Combiner = Callable[[Floats, Indices, Floats], ArrayLike]
Line = dict[str, Any]


def score_combiners(
    combiners: Mapping[str, Combiner],
    ensemble: str,
    kind: str,
    sizes: Sequence[int],
    metric: str,
    seed: int,
) -> list[Line]:
    """Return each combiner's test loss, at each size that the validation set can supply."""
    split, lines = predictions(ensemble, kind, seed), []
    for size in (size for size in sizes if size <= len(split.y_validation)):
        for name, combiner in combiners.items():
            # Each combiner gets its own copy, so none can change what another sees.
            sample = sample_split(split, size, seed, draw=0)
            where = f"On {ensemble}, with {kind} members and {size} labelled rows, {name!r}"
            loss = row_losses(_probabilities(combiner, sample, where), sample.y_test, metric)
            line = {"rows": size, "test_rows": len(loss), "method": name, "loss": loss.mean()}
            lines.append(line)
    return lines


def score_baselines(ensemble: str, kind: str, size: int, metric: str, seed: int) -> list[Line]:
    """Return each baseline's test loss at one size, from the cache if possible."""
    found = cached(_baseline_losses, ensemble, kind, size, metric, seed)
    line = {"rows": size, "test_rows": int(found["test_rows"])}
    losses = zip(BASELINES, found["losses"])
    return [line | {"method": name, "loss": loss} for name, loss in losses]


def has_baselines(ensemble: str, kind: str, size: int, metric: str, seed: int) -> bool:
    """Return whether `score_baselines` would find its result in the cache."""
    return is_cached(_baseline_losses, ensemble, kind, size, metric, seed)


def _baseline_losses(ensemble: str, kind: str, size: int, metric: str, seed: int) -> Arrays:
    split, losses = predictions(ensemble, kind, seed), []
    if size <= len(split.y_validation):
        _, validation, y, test, y_test = sample_split(split, size, seed, draw=0)
        outputs = (combine(validation, y, test, metric) for combine in BASELINES.values())
        losses = [row_losses(output, y_test, metric).mean() for output in outputs]
    return {"losses": np.array(losses), "test_rows": np.array(len(split.y_test))}


def _probabilities(combiner: Combiner, sample: Split, where: str) -> Floats:
    """Call a combiner, check what it returns, and rescale each row to sum to one."""
    shape = sample.test.shape[1:]
    try:
        scores = np.array(combiner(sample.validation, sample.y_validation, sample.test), float)
    except Exception as error:
        raise ValueError(f"{where} failed with {type(error).__name__}: {error}") from error
    if scores.shape != shape:
        raise ValueError(
            f"{where} returned the shape {scores.shape}, but (test rows, classes) is {shape}."
        )
    if not np.isfinite(scores).all():
        raise ValueError(f"{where} returned NaN or an infinite value.")
    if (scores < 0).any():
        raise ValueError(
            f"{where} returned a negative value. Return probabilities, not their logarithms."
        )
    scores[~scores.any(axis=1)] = 1  # A row of zeros is a tie between all the classes.
    return scores / scores.sum(axis=1, keepdims=True)
