"""Scoring fitted candidates, and choosing among them on a validation set."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linfuse._checks import Floats, Indices


def mark(
    fit: Any, X: Floats, y: NDArray[Any], validation: Indices, test: Indices
) -> dict[str, Any]:
    """Score a trained model on the validation rows and the test rows.

    The result is a dict. "validation" is the validation error in percent, and "rows" lists the
    test rows. "wrong" holds 100 for each test row that is misclassified, and 0 for the others.
    """
    return {
        "validation": 100 * np.mean(fit.predict(X[validation]) != y[validation]),
        "rows": test.astype(np.int32),
        "wrong": np.float32(100) * (fit.predict(X[test]) != y[test]),
    }


def choose(candidates: pd.DataFrame, within: Sequence[str] = ("split",)) -> pd.DataFrame:
    """Return the model with the lowest validation error in each split.

    The table `candidates` has one line for each trained model. It holds the model's results
    from the function `mark`, and a column named "split". In a tie, the first model is chosen.

    To make a separate choice for each network size too, pass ``within=["split", "size"]``,
    where "size" is another column of your table.
    """
    return candidates.loc[candidates.groupby(list(within)).validation.idxmin()]


def mistakes_of(candidates: pd.DataFrame, within: Sequence[str] = ("split",)) -> pd.Series:
    """Choose the best models as the function `choose` does, and return their test mistakes.

    The result has one value for each test row in each split: 100 for a mistake, and 0
    otherwise. If `within` names further columns, each split has several chosen models. We then
    average their values.
    """
    chosen = choose(candidates, within)
    splits, rows = np.repeat(chosen.split, chosen.rows.map(len)), np.concatenate([*chosen.rows])
    index = pd.MultiIndex.from_arrays([splits, rows], names=["split", "row"])
    wrong = pd.Series(np.concatenate([*chosen.wrong]), index, dtype=float)
    return wrong.groupby(["split", "row"]).mean()
