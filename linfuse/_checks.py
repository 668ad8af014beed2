"""Argument checks whose errors name the argument."""

from collections.abc import Iterable, Sequence
from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


class InputError(ValueError):
    """A fault in the user's tables. `fixes` are options, of which one would mend it."""

    def __init__(self, message: str, fixes: Iterable[Sequence[str]] = ()) -> None:
        super().__init__(message)
        self.fixes = [list(fix) for fix in fixes]


def sum_tolerance(n_classes: int) -> float:
    """Return how far from one a row may sum: what rounding to two decimals can explain."""
    return min(0.005 * n_classes, 0.05) + 1e-6


def finite_array(value: ArrayLike, name: str, ndim: int | None = None) -> Floats:
    """Return `value` as a non-empty array of finite floats."""
    try:
        array = np.asarray(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers in a regular array.") from error
    if array.size == 0 or ndim not in (None, array.ndim):
        raise ValueError(f"{name} must be {_shape_in_words(ndim)}, got shape {array.shape}.")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, got NaN or infinity.")
    return array


def _shape_in_words(ndim: int | None) -> str:
    if ndim is None:
        return "a non-empty array"
    return f"a non-empty {ndim}-D array" if ndim else "one number"


def non_negative(value: ArrayLike, name: str, ndim: int) -> Floats:
    """Return `value` as a non-empty array of finite floats, none below zero."""
    array = finite_array(value, name, ndim)
    if array.min() < 0:
        raise ValueError(f"{name} must not be negative, got {array.min():g}.")
    return array


def simplex_weights(weights: ArrayLike | None, n_members: int) -> Floats:
    """Return a non-negative weight for each member, summing to one. None means equal ones."""
    if weights is None:
        return np.full(n_members, 1 / n_members)
    checked = non_negative(weights, "weights", 1)
    if len(checked) != n_members:
        raise ValueError(f"weights has {len(checked)} entries for {n_members} members.")
    if abs(checked.sum() - 1) > 1e-5:
        raise ValueError(f"weights must sum to one, got {checked.sum():g}.")
    return checked


def whole_number(value: object, name: str, least: int = 1) -> int:
    """Return `value` as an int of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, got {value!r}.")
    return int(value)


def group_numbers(groups: ArrayLike, n_rows: int) -> Indices:
    """Return each row's group as a number from 0, in order of appearance."""
    values = np.asarray(groups)
    if values.shape != (n_rows,):
        raise ValueError(f"groups must have shape ({n_rows},), got {values.shape}.")
    numbers = pd.factorize(values)[0]
    if numbers.min() < 0:
        raise ValueError(f"groups has a missing value in row {numbers.argmin()}.")
    return numbers


def row_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats:
    """Return one non-negative weight a row, not all zero."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = non_negative(sample_weight, "sample_weight", 1)
    if len(weights) != n_rows:
        raise ValueError(f"sample_weight has {len(weights)} entries for {n_rows} rows.")
    if not weights.any():
        raise ValueError("sample_weight must not be all zero.")
    return weights
