"""The one value that every kind of input becomes."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from linfuse._checks import Floats, Indices
from linfuse.reading.layout import Description


@dataclass(frozen=True)
class Predictions:
    """Checked probabilities, of shape (members, rows, classes), and what they mean.

    The rows are in the order of the first member's.
    """

    probabilities: Floats
    description: Description
    # The first member's ids as text, in one column or several, and its index in Python.
    ids: pd.DataFrame | None = None
    index: pd.Index | None = None
    # What was passed over or assumed.
    notes: list[str] = field(default_factory=list)
    # The columns that have no role, by their table and their name.
    unused: dict[tuple[str, str], pd.Series] = field(default_factory=dict)

    # New rows have none of the rest. `y` is each row's place among the classes.
    y: Indices | None = None
    groups: Indices | None = None
    sample_weight: Floats | None = None
    # The classes in the type that the labels came in, unless that was text.
    labels: list[Any] | None = None
