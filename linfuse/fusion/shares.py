"""The share of the rows that each class has: as labelled, and as a user states it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from linfuse._checks import Floats, Indices, finite_array


def labelled_shares(y: Indices, importance: Floats, n_classes: int, metric: str) -> Floats:
    """Return the shares that offsets fitted to these rows assume."""
    totals = np.bincount(y, importance, n_classes).astype(float)
    if metric == "balanced_error":
        totals = 1.0 * (totals > 0)
    return totals / totals.sum()


def _parsed(text: str) -> dict[str, float]:
    pairs = [item.rpartition("=") for item in text.split(",")]
    try:
        return {name.strip(): float(share) for name, _, share in pairs}
    except ValueError:
        raise ValueError(f"class_shares must read as cat=0.9,dog=0.1, got {text!r}.") from None


def stated_shares(stated: Any, classes: Sequence[str], labels: Sequence[Any] | None) -> Floats:
    """Return a dict, a list or a text such as "cat=9,dog=1" as shares that sum to one.

    A class may go by its name, or by its label if the `labels` are not text.
    """
    stated = _parsed(stated) if isinstance(stated, str) else stated
    if isinstance(stated, Mapping) or hasattr(stated, "to_dict"):
        names = dict(zip(labels or (), classes))
        by_name = {names.get(key, str(key)): share for key, share in stated.items()}
        if by_name.keys() != set(classes):
            raise ValueError(
                f"class_shares must name each of {labels or classes}, got {list(by_name)}."
            )
        stated = [by_name[name] for name in classes]
    shares = finite_array(stated, "class_shares", 1)
    if len(shares) != len(classes) or shares.min() <= 0:
        raise ValueError(
            f"class_shares must hold a number above zero for each of {list(classes)}, got "
            f"{shares.tolist()}."
        )
    return shares / shares.sum()


def reweighted(y: Indices, importance: Floats, shares: Floats) -> Floats:
    """Return row weights under which the classes that occur have these shares."""
    return importance * shares[y] / np.bincount(y, importance)[y]


def offset_changes(old: Floats, new: Floats) -> Floats:
    """Return what Bayes' rule adds to each offset when the shares change.

    A class that labelled no row has no old share, and moves by the mean of the others.
    """
    known, changes = old > 0, np.zeros(len(old))
    ratios = np.log(new[known] / old[known])
    changes[known] = ratios - ratios.mean()
    return changes
