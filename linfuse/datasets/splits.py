"""The split that the Negative Correlation experiments share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from linfuse._checks import Floats, Indices


def three_way(X: Floats, y: NDArray[Any], seed: int) -> list[tuple[Floats, Indices]]:
    """Return a training half, a validation quarter and a test quarter, each as (X, y).

    The split is stratified, X is standardised on the training half, and y counts from 0.
    """
    codes = np.unique(y, return_inverse=True)[1]
    rows = np.arange(len(y))
    train, rest = train_test_split(rows, train_size=0.5, stratify=codes, random_state=seed)
    held_out = train_test_split(rest, train_size=0.5, stratify=codes[rest], random_state=seed)
    scaled = StandardScaler().fit(X[train]).transform(X)
    return [(scaled[part], codes[part]) for part in (train, *held_out)]
