"""The folds on which an estimator makes its out-of-fold predictions."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn import model_selection
from sklearn.model_selection import StratifiedGroupKFold, check_cv

from linfuse._checks import Indices
from linfuse._copies import originals, with_copies

# These give no meaning to a row's place, so they may as well split the rows less their copies.
_PLACE_BLIND = (
    model_selection.KFold,
    model_selection.LeaveOneOut,
    model_selection.RepeatedKFold,
    model_selection.RepeatedStratifiedKFold,
    model_selection.ShuffleSplit,
    model_selection.StratifiedKFold,
    model_selection.StratifiedShuffleSplit,
)
# A stray repeat is no reason to leave scikit-learn's own folds.
_FEW_COPIES = 0.05
# Nor is a class of one or two rows a reason to refuse them.
_FEW_UNSEEN = 0.05

Split = tuple[Indices, Indices]


def copied_from(X: Any, y: NDArray[Any]) -> Indices:
    """Return each row's original, or just the rows if no class has more than a few copies."""
    original, own = originals(X, y), np.arange(len(y))
    by_class = pd.Series(original != own).groupby(y).mean()
    return original if by_class.max() > _FEW_COPIES else own


def make_folds(cv: Any, X: Any, y: NDArray[Any], groups: Any, original: Indices) -> list[Split]:
    """Return each fold's training and test rows.

    Without `groups`, each row goes where its `original` does, if `cv` leaves that choice.
    """
    if groups is not None and (cv is None or isinstance(cv, int | np.integer)):
        splitter = StratifiedGroupKFold(cv or 5)
    else:
        splitter = check_cv(cv, y, classifier=True)
    if groups is None and isinstance(splitter, _PLACE_BLIND):
        rows = np.unique(original)
        return [
            (with_copies(rows[train], original), with_copies(rows[test], original))
            for train, test in splitter.split(rows, y[rows])
        ]
    rows = np.arange(len(y))
    return [(rows[train], rows[test]) for train, test in splitter.split(X, y, groups)]


def check_groups(splits: list[Split], groups: NDArray[Any]) -> None:
    """Refuse folds that train on some rows of a group and test on others."""
    for number, (train, test) in enumerate(splits, 1):
        for group in pd.Index(groups[train]).intersection(groups[test])[:1]:
            raise ValueError(
                f"cv ignores groups: fold {number} trains and tests on the group {group!r}. "
                "Give cv as a number, or as a splitter such as GroupKFold."
            )


def teachable_rows(splits: list[Split], y: NDArray[Any], classes: NDArray[Any]) -> NDArray[Any]:
    """Say of each tested row whether the members could have given its class.

    The other rows say nothing about the members. Refuse folds that have many of them.
    """
    is_known = np.isin(y, classes)
    if not splits:
        return is_known
    unseen = [is_known[test] & ~np.isin(y[test], y[train]) for train, test in splits]
    if np.concatenate(unseen).mean() > _FEW_UNSEEN:
        worst = int(np.argmax([rows.sum() for rows in unseen]))
        lacking = np.unique(y[splits[worst][1]][unseen[worst]]).tolist()
        raise ValueError(
            f"In cv, fold {worst + 1} tests the classes {lacking}, which its training rows "
            "lack. Use stratified or shuffled folds."
        )
    return np.concatenate([is_known[test] & ~own for (_, test), own in zip(splits, unseen)])
