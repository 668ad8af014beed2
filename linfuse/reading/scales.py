"""From a member's columns to probabilities. Each row is turned by itself."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from linfuse._checks import Floats, sum_tolerance
from linfuse.reading.columns import classes_in
from linfuse.reading.layout import COUNTS, LOGITS, PERCENTAGES, PROBABILITIES, Reading
from linfuse.reading.table import Table

_LARGEST = {PROBABILITIES: 1, PERCENTAGES: 100, COUNTS: np.inf}


def probabilities(table: Table, reading: Reading, classes: Sequence[str]) -> Floats:
    """Apply a reading, and return a column for each of the classes."""
    numbers = numbers_in(table, reading)
    check(table, reading, numbers)
    if reading.is_lone:
        return _of_lone_score(table, numbers[:, 0], reading, classes)
    places = {name: at for at, name in enumerate(reading.columns)}
    numbers = numbers[:, [places[name] for name in classes]]
    if reading.scale == LOGITS:
        return softmax(numbers.clip(-1e300, 1e300), axis=1)
    return numbers / numbers.sum(axis=1, keepdims=True)


def numbers_in(table: Table, reading: Reading) -> Floats:
    """Return the numbers in a reading's columns, as they are."""
    return table.numbers(list(reading.columns.values()), reading.scale == LOGITS)


def check(table: Table, reading: Reading, numbers: Floats) -> None:
    """Refuse numbers that are not on the reading's scale, and name the first such cell."""
    if reading.scale == LOGITS or are_on_scale(numbers, reading.scale):
        return
    used = list(reading.columns.values())
    for row, at in np.argwhere(~_in_range(numbers, reading.scale))[:1]:
        raise table.fault(
            f"{numbers[row, at]:g} is not a probability. Name the right columns with "
            "--columns, or the logits with --logits-in. For counts or percentages use "
            "--normalize.",
            table.cells.index[row],
            used[at],
        )
    row = _sums_fit(numbers, reading.scale).argmin()
    total = numbers[row].sum()
    remedy = "Name the right columns with --columns, or divide by the sum with --normalize."
    if total == 0:
        remedy = "Was this row never predicted?"
    problem = f"the probabilities sum to {total:.4g}, not 1, over {used[:20]}. {remedy}"
    raise table.fault(problem, table.cells.index[row])


def are_on_scale(numbers: Floats, scale: str) -> bool:
    """Say whether all these rows, of one number a class or a lone one, are on this scale."""
    if not _in_range(np.array([numbers.min(), numbers.max()]), scale).all():
        return False
    return numbers.shape[1] == 1 or bool(_sums_fit(numbers, scale).all())


def _of_lone_score(
    table: Table, raw: Floats, reading: Reading, classes: Sequence[str]
) -> Floats:
    if reading.scale == LOGITS:
        score = expit(raw)
    else:
        score = (raw / _LARGEST[reading.scale]).clip(0, 1)
    scored = reading.lone_class or classes_in(table, str(reading.predicted), classes)
    return np.column_stack([np.where(scored == name, score, 1 - score) for name in classes])


def _in_range(numbers: Floats, scale: str) -> NDArray[np.bool_]:
    return (numbers >= 0) & (numbers <= _LARGEST[scale] * (1 + 1e-6))


def _sums_fit(numbers: Floats, scale: str) -> NDArray[np.bool_]:
    sums = numbers @ np.ones(numbers.shape[1])
    return sums > 0 if scale == COUNTS else abs(sums - 1) <= sum_tolerance(numbers.shape[1])
