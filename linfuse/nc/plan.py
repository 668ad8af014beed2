"""An estimator's parameters and data, checked and made ready for training."""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from linfuse._checks import Floats, Indices, group_numbers, row_weights, whole_number

_LOSSES = ("pairwise", "squared", "cross_entropy")
_SAMPLE_ROWS = 500


class Plan(NamedTuple):
    """The data and parameters that are shared by ensembles which are fitted together.

    If there is a `scaler`, it has already been applied to `X` and `held_out`. `sample` holds
    the indices of some training examples, drawn by weight, on which the fit is checked.
    """

    X: Floats
    y: Indices
    row_weight: Floats
    groups: Indices | None
    sample: Indices
    held_out: tuple[Floats, Indices] | None
    classes: NDArray[Any]
    scaler: StandardScaler | None
    n_members: int
    hidden_units: int
    max_epochs: int | None
    eval_every: int
    seed: int
    verbose: bool


def check_parameters(model: Any) -> None:
    """Raise ValueError unless an estimator's parameters are in range."""
    for name in ("n_members", "hidden_units", "eval_every"):
        whole_number(getattr(model, name), name)
    if model.max_epochs is not None:
        whole_number(model.max_epochs, "max_epochs")
    if not isinstance(model.standardize, bool | np.bool_):
        raise ValueError(f"standardize must be True or False, got {model.standardize!r}.")
    if not (isinstance(model.gamma, Real) and 0 <= float(model.gamma) <= 1):
        raise ValueError(
            f"gamma must lie in [0, 1], got {model.gamma!r}. Below 0, the loss rewards "
            "the members for agreeing. Above 1, the loss is not convex in their outputs."
        )
    if not (isinstance(model.learning_rate, Real) and 0 < float(model.learning_rate) < np.inf):
        raise ValueError(f"learning_rate must be positive, got {model.learning_rate!r}.")
    if model.loss not in _LOSSES:
        raise ValueError(f"loss must be one of {_LOSSES}, got {model.loss!r}.")


def make_plan(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    groups: ArrayLike | None,
    X_val: ArrayLike | None,
    y_val: ArrayLike | None,
) -> Plan:
    """Check and prepare the data for an estimator, without changing the estimator."""
    checker = clone(model)
    rows, labels = validate_data(checker, X, y, dtype=float)
    check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y must hold at least two classes, got 1 class: {classes[0]}.")
    weights = row_weights(sample_weight, len(rows))
    kept = weights > 0
    scaler = StandardScaler().set_output(transform="default") if model.standardize else None
    if scaler:
        rows = scaler.fit(rows[kept]).transform(rows)
    held_out = None
    if X_val is not None or y_val is not None:
        if X_val is None or y_val is None:
            raise ValueError("X_val and y_val must be given together.")
        try:
            val_rows, val_labels = validate_data(
                checker, X_val, y_val, reset=False, dtype=float
            )
        except ValueError as error:
            raise ValueError(f"In X_val and y_val: {error}") from error
        val_rows = scaler.transform(val_rows) if scaler else val_rows
        held_out = val_rows, pd.Index(classes).get_indexer(val_labels)
        if held_out[1].min() < 0:
            raise ValueError(f"y_val holds {val_labels[held_out[1].argmin()]}, which y lacks.")
    return Plan(
        X=rows[kept],
        y=codes[kept],
        row_weight=weights[kept] / weights[kept].mean(),
        groups=None if groups is None else group_numbers(groups, len(rows))[kept],
        sample=np.random.default_rng(0).choice(
            kept.sum(), _SAMPLE_ROWS, p=weights[kept] / weights.sum()
        ),
        held_out=held_out,
        classes=classes,
        scaler=scaler,
        n_members=int(model.n_members),
        hidden_units=int(model.hidden_units),
        max_epochs=model.max_epochs,
        eval_every=model.eval_every,
        seed=check_random_state(model.random_state).randint(2**31 - 1),
        verbose=model.verbose,
    )
