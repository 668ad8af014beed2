"""Checks on the probabilities and labels that weights are fitted to."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import norm

from linfuse._checks import Floats, Indices, finite_array


def sum_tolerance(n_classes: int) -> float:
    """Return how far from one a row may sum: what rounding to two decimals can explain."""
    return min(0.005 * n_classes, 0.05) + 1e-6


def check_predictions(probabilities: ArrayLike, y: ArrayLike) -> tuple[Floats, Indices]:
    """Return both as arrays. Probabilities that are floats already are not copied."""
    _refuse_misaligned_frames(probabilities)
    try:
        p = np.asarray(probabilities)
        p = p if p.dtype.kind == "f" else p.astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(
            "probabilities must hold numbers, one shape for all members."
        ) from error
    if p.ndim != 3 or p.size == 0 or p.shape[2] < 2:
        raise ValueError(
            "probabilities must have shape (members, rows, classes) with at least two "
            f"classes, got {p.shape}."
        )
    n_rows, n_classes = p.shape[1:]
    for m, member in enumerate(p):
        off = abs(member @ np.ones(n_classes) - 1)
        if not (member.min() >= 0 and off.max() <= sum_tolerance(n_classes)):
            row = np.argmin((member.min(axis=1) >= 0) & (off <= sum_tolerance(n_classes)))
            raise ValueError(
                "probabilities must be non-negative and sum to one in each row, but member "
                f"{m}, row {row} is {member[row]}."
            )
    try:
        labels = finite_array(y, "y", 1)
    except ValueError as error:
        hint = "It holds column indices, as from np.searchsorted(model.classes_, labels)."
        raise ValueError(f"{error} {hint}") from error
    if len(labels) != n_rows:
        raise ValueError(f"y has {len(labels)} labels, but probabilities has {n_rows} rows.")
    outside = (labels < 0) | (labels >= n_classes) | (labels != labels.round())
    if outside.any():
        raise ValueError(
            f"y must hold column indices from 0 to {n_classes - 1}, but row {outside.argmax()} "
            f"is {labels[outside][0]:g}."
        )
    return p, labels.astype(np.intp)


def _refuse_misaligned_frames(probabilities: object) -> None:
    """Arrays are matched by position, which would be wrong for tables in different orders."""
    members = probabilities if isinstance(probabilities, list | tuple) else ()
    frames = [member for member in members if isinstance(member, pd.DataFrame)]
    for frame in frames[1:]:
        for name, ours, first in zip(("rows", "columns"), frame.axes, frames[0].axes):
            if not ours.equals(first) and set(ours) == set(first):
                raise ValueError(
                    f"probabilities holds DataFrames whose {name} are in different orders. "
                    "Align them first, with reindex_like."
                )


def worse_than_chance(member: Floats, y: Indices) -> bool:
    """Say whether some column is clearly lower on the rows of its own class."""
    n_classes = member.shape[1]
    centred = member - member.mean(axis=0, dtype=float)
    counts = np.bincount(y, minlength=n_classes)
    totals = np.bincount(y, centred[np.arange(len(y)), y], n_classes)
    # The spread of those totals if the labels were shuffled.
    spread = np.sqrt(counts * (1 - counts / len(y))) * centred.std(axis=0)
    return bool((totals < norm.ppf(0.025 / (n_classes - 1)) * spread - 1e-6).any())
