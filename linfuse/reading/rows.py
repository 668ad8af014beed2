"""Matching the rows of several tables, and checking that they agree."""

import numpy as np
import pandas as pd

from linfuse._checks import Indices
from linfuse.reading.table import Table, as_numbers


def match_rows(members: list[Table], sheet: Table | None) -> dict[Table, Indices]:
    """Return, for each member and any `sheet` of labels, its rows in the first one's order."""
    tables, first = [*members, *filter(None, [sheet])], members[0]
    _adopt_indexes(members, tables)
    bare = next((table for table in tables if table.ids is None), None)
    _refuse_unnamed_ids([t for t in tables if bare or t.ids.name not in t.cells])
    for table in (t for t in tables if t.ids is not None and not t.ids.is_unique):
        again = table.ids[table.ids.duplicated()]
        problem = f"id {again.iloc[0]!r} is repeated. For a subject's rows, use --group. "
        remedy = "If there is a row for each class, pivot the table."
        raise table.fault(problem + remedy, again.index[0], again.name, id=_like_ids(table))
    if not bare:
        return {table: _by_id(table, first, table is sheet) for table in tables}
    if named := next((table for table in tables if table.ids is not None), None):
        # Position is the only way left, and is no good if the members' orders may differ.
        if len({None if m.ids is None else tuple(m.ids) for m in members}) > 1:
            problem = f"there is no id column, so its rows cannot be matched to {named.source}."
            raise bare.fault(f"{problem} Add ids, or name their column with --id.")
        bare.warn("there are no ids, so rows are matched by position.")
    for table in (table for table in tables if len(table.cells) != len(first.cells)):
        problem = f"{len(table.cells)} rows, but {first.source} has {len(first.cells)}. "
        remedy = "If a header was read as data, name it with --label or delete it."
        raise table.fault(problem + remedy)
    return dict.fromkeys(tables, np.arange(len(first.cells)))


def agreed(copies: dict[Table, pd.Series], what: str) -> pd.Series:
    """Return a column that several tables repeat, in matched order, if they all agree."""
    (source, column), *others = copies.items()
    for table, other in others:
        for at in np.flatnonzero(other.to_numpy() != column.to_numpy()):
            theirs = f"{source.source} has {column.iloc[at]!r} in row {column.index[at]}"
            problem = f"the {what} is {other.iloc[at]!r}, but {theirs}. "
            remedy = "If this column holds something else, skip it with --ignore."
            raise table.fault(problem + remedy, other.index[at], other.name)
    return column


def _adopt_indexes(members: list[Table], tables: list[Table]) -> None:
    """An index serves as ids if every member has one, or if it is no mere row count."""
    everywhere = all(m.ids is None and m.index is not None for m in members)
    bare = [table for table in tables if table.ids is None and table.index is not None]
    indexes = {t: t.index.to_flat_index().map(str) for t in bare}
    for table, index in indexes.items():
        start = int(index[0] == "1")
        counts_rows = list(index) == list(map(str, range(start, start + len(index))))
        # Folds that were joined each count from zero, and then only position is left.
        repeats_alike = not index.is_unique and all(map(index.equals, indexes.values()))
        if (everywhere or not counts_rows) and not repeats_alike:
            table.ids = pd.Series(index, table.cells.index, name="id")


def _like_ids(table: Table) -> list[str]:
    spare = [c for c in map(table.cells.get, table.free) if c.dtype.kind != "f" and len(c) > 2]
    return [c.name for c in spare if c.is_unique and not (as_numbers(c[:20]) % 1 > 0).any()]


def _refuse_unnamed_ids(tables: list[Table]) -> None:
    """A column that is passed over may show that the tables are in different orders."""
    seen: dict[str, list[str]] = {}
    for table, name in ((t, name) for t in tables for name in _like_ids(t)):
        if seen.setdefault(name, column := list(table.text(name))) != column:
            problem = "is this the id? It differs between the files. Use --id or --ignore."
            raise table.fault(problem, column=name, id=[name])


def _by_id(table: Table, first: Table, may_have_more: bool) -> Indices:
    order = pd.Index(table.ids).get_indexer(first.ids)
    if order.min() >= 0 and (may_have_more or len(order) == len(table.cells)):
        return order
    lacking, having = (table, first) if order.min() < 0 else (first, table)
    missing = having.ids[~having.ids.isin(lacking.ids)]
    raise lacking.fault(
        f"id {missing.iloc[0]!r} is missing, which {having.source} has in row "
        f"{missing.index[0]} ({len(missing)} in all). Ids and indexes must hold the same rows."
    )
