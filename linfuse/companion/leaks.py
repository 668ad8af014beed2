"""Finding columns that leak the label, and so make a model seem better than it is."""

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from linfuse._checks import Indices

# Of the mistakes that always guessing the commonest class makes, the share that is left.
GIVES_AWAY, NEARLY_GIVES_AWAY = 0.02, 0.1
_COMMON_VALUES, _LEAST_REPEATS, _LEAST_ROWS = 20, 3, 20


def only_names_rows(column: pd.Series) -> bool:
    """Say whether a column is a row counter, or text that is different in every row."""
    values = column.dropna()
    is_filled = len(values) >= max(0.9 * len(column), _LEAST_ROWS)
    if not (is_filled and values.is_unique):
        return False
    if not pd.api.types.is_numeric_dtype(values):
        return True
    if (values % 1).any():
        return False
    # A counter may have lost some rows, but most of its steps are the smallest.
    steps = np.diff(np.sort(values))
    in_order = values.is_monotonic_increasing or values.is_monotonic_decreasing
    return bool(np.mean(steps == steps.min()) >= (0.5 if in_order else 1))


def mistakes_left(column: pd.Series, y: Indices) -> float:
    """Return the mistakes of a simple rule on one column, as a share of a constant guess's."""
    counts = np.bincount(y)
    if pd.api.types.is_numeric_dtype(column):
        # Ranks, as a tree works in single precision.
        ranks = column.rank().fillna(0).to_frame()
        tree = DecisionTreeClassifier(max_leaf_nodes=2 * len(counts), random_state=0)
        parts = tree.fit(ranks, y).apply(ranks)
    else:
        repeats = column.value_counts().head(max(_COMMON_VALUES, len(counts)))
        common = repeats.index[repeats >= _LEAST_REPEATS]
        parts = np.where(column.isna(), -2, common.get_indexer(column))  # Gaps are told apart.
    right = pd.crosstab(parts, y).max(axis=1).sum()
    return float((len(y) - right) / (len(y) - counts.max()))
