"""Labelled predictions, made ready to fit to: read, put in order, and looked over."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from linfuse._checks import Floats, Indices
from linfuse.fusion.metrics import ROW_METRICS
from linfuse.fusion.shares import reweighted, stated_shares
from linfuse.reading.predictions import Predictions
from linfuse.reading.rows import joined
from linfuse.results.diagnosis import of_members, of_rows


class Rows(NamedTuple):
    """The labelled rows that have some weight, as the methods of `fusion` take them."""

    p: Floats
    y: Indices
    groups: Indices
    importance: Floats


def labelled_rows(found: Predictions) -> Rows:
    """Return the rows in order of id, so that the order of a table cannot move the folds."""
    p, y = found.probabilities, np.asarray(found.y)
    importance = np.ones(len(y)) if found.sample_weight is None else found.sample_weight
    groups = np.arange(len(y)) if found.groups is None else found.groups
    order = np.arange(len(y))
    if found.ids is not None:
        ids = joined(found.ids)
        order = np.lexsort((ids.to_numpy(str), ids.str.len()))
    order = order[importance[order] > 0]
    if not np.array_equal(order, np.arange(len(y))):
        p = p.take(order, axis=1)
    return Rows(p, y[order], pd.factorize(groups[order])[0], importance[order])


def rows_to_judge(found: Predictions, metric: str, class_shares: Any) -> Rows:
    """Return the rows, weighted to any stated shares, if the metric can be measured on them."""
    rows = labelled_rows(found)
    if rows.groups.max() == 0:
        what = "rows in y" if found.groups is None else "different groups"
        raise ValueError(f"There must be at least two {what}, got one.")
    if metric not in ROW_METRICS and rows.y.min() == rows.y.max():
        raise ValueError(f"The metric {metric} needs two classes in y, got one.")
    if class_shares is None:
        return rows
    if metric == "balanced_error":
        raise ValueError("balanced_error counts each class alike, so it takes no class_shares.")
    shares = stated_shares(class_shares, found.description.classes, found.labels)
    return rows._replace(importance=reweighted(rows.y, rows.importance, shares))


def warn_about(found: Predictions, for_intervals: bool = True) -> tuple[str, ...]:
    """Warn of anything that suggests the predictions are not what they are taken for.

    Rows that depend on one another matter only where an interval is to be given.
    """
    p, y = found.probabilities, np.asarray(found.y)
    counted = slice(None) if found.sample_weight is None else found.sample_weight > 0
    messages = of_members(p[:, counted], y[counted], found.description.members)
    if for_intervals and found.groups is None:
        messages += of_rows(p, y, found.unused)
    for message in messages:
        warnings.warn(message, stacklevel=3)
    return tuple(messages)
