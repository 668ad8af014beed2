"""From Python's arrays and tables to a `Table` for each member."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from linfuse._checks import Floats
from linfuse.reading.layout import Request
from linfuse.reading.table import Opened, Table, make_table

_PANDAS = pd.Series | pd.DataFrame
_SHAPE = "probabilities must have shape (members, rows, classes), or be a dict of members"


def is_table(value: Any) -> bool:
    """Say whether this has named columns, as a pandas, Polars or Arrow table has."""
    return hasattr(value, "columns")


def open_objects(source: Any, request: Request, by_row: Sequence[Any]) -> Opened:
    """Make a table of each member of a dict, a list or an array, or of one wide table.

    `by_row` holds the other arguments that have an entry for each row, and perhaps an index.
    """
    array = None
    if is_table(source):
        parts = {"probabilities": source}
    elif isinstance(source, Mapping):
        parts = {str(name): member for name, member in source.items()}
    else:
        if not isinstance(source, list | tuple):
            source = _as_floats(source)
            array = source if source.ndim == 3 and source.shape[2] > 1 else None
        members = list(source) if np.iterable(source) else []
        own = [f"member {at}" for at in range(len(members))]
        parts = dict(
            zip(request.fitted.names_for(len(own)) if request.fitted else own, members)
        )
    if not parts:
        raise ValueError(f"{_SHAPE}, got {source!r}.")

    of_members = _first_index(list(parts.values()))
    tables = {}
    for name, part in parts.items():
        frame = _frame(part, name, of_members)
        place = name if is_table(source) else f"probabilities of {name}"
        ids = None if of_members is None else frame.index.to_flat_index()
        tables[name] = make_table(frame, place, ids)
    index = _first_index([*parts.values(), *by_row])
    return Opened(tables, index=index, array=array)


def _first_index(parts: Sequence[Any]) -> pd.Index | None:
    return next((part.index for part in parts if isinstance(part, _PANDAS)), None)


def _frame(member: Any, name: str, index: pd.Index | None) -> pd.DataFrame:
    """Return a member as a DataFrame. One with no index takes its rows by position."""
    if is_table(member):
        if isinstance(member, pd.DataFrame):
            return member.rename(columns=str)
        titles = getattr(member, "column_names", member.columns)
        frame = pd.DataFrame({title: np.asarray(member[title]) for title in titles})
    else:
        frame = pd.DataFrame(_one_member(member), copy=False)
        # A Series that is called as its member is names no class.
        title = getattr(member, "name", None)
        if isinstance(title, str) and title not in ("", name):
            frame.columns = [title]
    if isinstance(member, pd.Series):
        return frame.set_axis(member.index)
    return frame.set_axis(index) if index is not None and len(index) == len(frame) else frame


def _one_member(member: Any) -> Floats:
    p = _as_floats(member)
    if p.ndim not in (1, 2) or not p.size:
        raise ValueError(f"{_SHAPE}, but a member has the shape {p.shape}.")
    if p.shape[1:] == (1,) and (p == 1).all():
        raise ValueError(f"{_SHAPE}, but a member saw only one class, and does not say which.")
    return p


def _as_floats(numbers: Any) -> Floats:
    """Return them as an array. Numbers that are floats already are not copied."""
    try:
        p = np.asarray(numbers)
        return p if p.dtype.kind == "f" else p.astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(
            "probabilities must hold numbers, one shape for all members."
        ) from error


def aligned(part: Any, index: pd.Index | None) -> Any:
    """Put a Series in the order of the members' index. Anything else goes by position."""
    if not isinstance(part, _PANDAS) or index is None or part.index.equals(index):
        return part
    unique = index.is_unique and part.index.is_unique
    if not (unique and index.symmetric_difference(part.index).empty):
        raise ValueError(
            "The indexes of probabilities, y, groups and sample_weight must hold the same "
            "rows, each once. To match rows by position instead, pass arrays."
        )
    return part.reindex(index)


def label_texts(y: Any, first: Table) -> pd.Series:
    """Return y as text, with the classes for categories, in scikit-learn's order."""
    if (labels := np.asarray(y)).ndim != 1 or pd.isna(labels).any():
        raise ValueError("y must be a 1-D array of labels, with none missing.")
    if len(labels) != len(first.cells):
        raise first.fault(f"{len(first.cells)} rows, but y has {len(labels)} labels.")
    codes, values = pd.factorize(labels)
    if pd.Series(values).infer_objects().dtype.kind in "biuf":
        are_whole = not np.any(values % 1)
        texts = [str(int(value) if are_whole else value) for value in values]
        order = sorted(set(texts), key=float)
    else:
        texts = list(map(str, values))
        order = sorted(set(texts))
    return pd.Series(pd.Categorical(texts, order)[codes], name="y")


def table_of_y(y: pd.Series) -> Table:
    """Return a table for the errors that name a row of y."""
    return make_table(y.to_frame(), "y")
