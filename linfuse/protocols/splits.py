"""The splits that the experiments share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from linfuse._checks import Indices
from linfuse._copies import with_copies

# Each quarter of a split, and each fold within it, needs every class.
LEAST_ROWS_A_CLASS = 8


def rotation(
    y: NDArray[Any], split: int, seed: int, most: int | None = None
) -> tuple[Indices, Indices, Indices]:
    """Return the training, validation and test rows of one split of a cross-validation.

    If you set `most=n`, no more than n rows are used. The rows are divided into four stratified
    quarters. One quarter is the test set, the next is the validation set, and the other two are
    the training set. The quarters change roles with each split, and the rows are divided afresh
    after every four splits.
    """
    repeat, turn = divmod(split, 4)
    rows = np.random.default_rng([seed, repeat]).permutation(len(y))[:most]
    rows = rows[np.argsort(y[rows], kind="stable")]
    quarter = (np.arange(len(rows)) - turn) % 4
    return rows[quarter >= 2], rows[quarter == 1], rows[quarter == 0]


def rotation_with_copies(
    y: Indices, original: Indices, split: int, seed: int, most: int | None = None
) -> list[Indices]:
    """Split the rows as `rotation` does, but never separate identical rows.

    The array `original` says which rows are identical. For each row, it holds the index of the
    first row with the same contents.

    If you set `most=n` and the data have more than n rows, each class is sampled so that about
    n rows remain. A rare class keeps enough rows to appear in all three sets.
    """
    rows = np.unique(original)
    if most and len(y) > most:
        shuffled = np.random.default_rng([seed, split // 4]).permutation(rows)
        by_class = [shuffled[y[shuffled] == label] for label in np.unique(y)]
        quotas = [max(len(own) * most // len(y), LEAST_ROWS_A_CLASS) for own in by_class]
        rows = np.concatenate([own[:quota] for own, quota in zip(by_class, quotas)])
    return [with_copies(rows[part], original) for part in rotation(y[rows], split, seed)]
