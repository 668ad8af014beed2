"""Matching the rows of several tables, and checking that they agree."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linfuse._checks import Indices, InputError
from linfuse.reading import names, roles
from linfuse.reading.columns import has_fractions
from linfuse.reading.table import INDEX, Table

# Joins the parts of an id that has several. No spreadsheet writes it.
_JOINT = "\x1f"


class Matched(NamedTuple):
    """A table, and the order that lines its rows up with the first table's."""

    table: Table
    order: Indices


class Copy(NamedTuple):
    """A column that several tables may repeat, as one of them has it, in matched order."""

    table: Table
    cells: pd.Series


def match_rows(members: list[Table], label_file: Table | None) -> list[Matched]:
    """Match the tables by id if all of them have one, and otherwise by position."""
    tables = [*members, label_file] if label_file else members
    _refuse_index_against_ids(tables)
    if not all(table.keys for table in tables):
        _refuse_missing_rows(members, tables)
    if not all(table.has_named_keys for table in tables):
        _refuse_other_orders(tables)
    if not all(table.keys for table in tables) or _have_one_index(tables):
        return [Matched(table, np.arange(len(table.cells))) for table in tables]

    first = _unique_ids(tables[0])
    matched = [Matched(tables[0], np.arange(len(first)))]
    for table in tables[1:]:
        # The labels may be of more rows, but not if the members only count theirs.
        may_have_more = table is label_file and not _only_counts(tables[0])
        matched.append(Matched(table, _by_id(table, tables[0], first, may_have_more)))
    return matched


def ids_of(table: Table) -> pd.DataFrame | None:
    """Return a table's ids as text, if it has any."""
    if not table.keys:
        return None
    if not table.has_named_keys:
        index = table.cells[INDEX]
        return index.astype(str).str.strip().mask(index.isna(), "").to_frame("id")
    return pd.concat([table.text(name) for name in table.keys], axis="columns")


def joined(parts: pd.DataFrame) -> pd.Series:
    """Return one text for each row's id."""
    first, *others = (column for _, column in parts.items())
    return first.str.cat(others, sep=_JOINT) if others else first


def _have_one_index(tables: list[Table]) -> bool:
    """The same index in the same order needs no matching, and may repeat as joined folds do."""
    if any(table.has_named_keys for table in tables):
        return False
    first, *others = (table.cells[INDEX].to_numpy() for table in tables)
    return all(np.array_equal(first, other) for other in others)


def _only_counts(table: Table) -> bool:
    """Say whether a table's only ids are an index that counts its rows."""
    if table.has_named_keys or not table.keys:
        return False
    steps = np.diff(table.as_numbers(INDEX), prepend=-1)
    return steps[0] in (1, 2) and bool(np.all(steps[1:] == 1))


def _refuse_index_against_ids(tables: list[Table]) -> None:
    """An index with no name may be anything, so only an option joins it to named ids."""
    named = [table for table in tables if table.has_named_keys]
    indexed = [table for table in tables if table.keys and not table.has_named_keys]
    if named and indexed:
        both = f"{','.join(named[0].keys)},{INDEX}"
        raise indexed[0].fault(
            f"its index has no name, and may only count its rows, but {named[0].source} has "
            f"ids. If the index holds those ids, use --id {both}. If the rows are in the same "
            f"order, use --ignore {INDEX}.",
            fixes=[("--ignore", INDEX) if _only_counts(indexed[0]) else ("--id", both)],
        )


def possible_keys(table: Table) -> list[str]:
    """Return the columns with no role that could tell the rows apart."""
    return [name for name in table.free if not names.is_reserved(name)]


def _refuse_other_orders(tables: list[Table]) -> None:
    """Stop if columns with no role show that two tables may list their rows differently."""

    def contents(table: Table) -> dict[tuple[str, ...], str]:
        keys = table.keys if table.has_named_keys else ()
        cells = {name: table.cells[name].astype(str) for name in [*keys, *possible_keys(table)]}
        return {
            tuple(own.str.strip()): name for name, own in cells.items() if own.nunique() > 1
        }

    # Tables whose indexes come in different orders are matched by those.
    if all(table.keys for table in tables) and not _have_one_index(tables):
        return
    telling = [(table, own) for table in tables if (own := contents(table))]
    for (first, theirs), (table, own) in pairwise(telling):
        if not (own.keys() <= theirs.keys() or theirs.keys() <= own.keys()):
            odd = next(name for values, name in own.items() if values not in theirs)
            raise table.fault(
                f"is this the id? Its values are not those of {first.source}, in order. Name "
                "the columns that tell the rows apart with --id, or skip it with --ignore.",
                column=odd,
                fixes=[("--ignore", odd)] if has_fractions(table, odd) else [],
            )


def _refuse_missing_rows(members: list[Table], tables: list[Table]) -> None:
    """Position is no good if the members' orders may differ, or a row may be missing."""
    with_ids = [table for table in members if table.keys and not _only_counts(table)]
    orders = {tuple(_ids(table)) for table in with_ids}
    without = [table for table in (tables if len(orders) > 1 else members) if not table.keys]
    if with_ids and without:
        raise without[0].fault(
            f"there is no id column, so its rows cannot be matched to {with_ids[0].source}. "
            "Add ids, or name their column with --id.",
        )
    first = tables[0]
    for table in tables:
        has_labels_to_hold_it = table.label and table in members
        if table.gap and not (table.keys or has_labels_to_hold_it):
            problem = (
                "the row is blank. With no ids, it may be a missing row: fill or delete it."
            )
            raise table.fault(problem, table.gap)
        if len(table.cells) != len(first.cells):
            raise table.fault(
                f"{len(table.cells)} rows, but {first.source} has {len(first.cells)}. If its "
                "first row was misread, give the label's name, or its position, with --label.",
                fixes=[("--label", str(table.cells.iloc[0, -1])), ("--label", "1")],
            )


def _ids(table: Table) -> pd.Series:
    return joined(ids_of(table))


def _unique_ids(table: Table) -> pd.Series:
    ids = _ids(table)
    if not ids.is_unique:
        again, key = ids[ids.duplicated()], ",".join(table.keys)
        wider = [("--id", f"{key},{name}") for name in possible_keys(table)]
        raise table.fault(
            f"id {_shown(again.iloc[0])} is repeated. Name all the columns of the id with "
            "--id. For a subject's rows, use --group. If there is a row for each class, pivot "
            "the table.",
            again.index[0],
            key,
            fixes=[*wider, ("--group", key)],
        )
    return ids


def _by_id(table: Table, first: Table, first_ids: pd.Series, may_have_more: bool) -> Indices:
    ids = _unique_ids(table)
    order = pd.Index(ids).get_indexer(first_ids)
    if order.min() < 0:
        raise _missing(table, first, first_ids[order < 0])
    if len(order) < len(ids) and not may_have_more:
        raise _missing(first, table, ids[~ids.isin(first_ids)])
    return order


def _missing(lacking: Table, having: Table, ids: pd.Series) -> Exception:
    return lacking.fault(
        f"id {_shown(ids.iloc[0])} is missing, which {having.source} has in row {ids.index[0]} "
        f"({len(ids)} in all). Ids and indexes must hold the same rows."
    )


def _shown(joined_id: str) -> str:
    return ", ".join(map(repr, joined_id.split(_JOINT)))


def refuse_disagreement(
    copies: Sequence[Copy], values: Sequence[NDArray[Any]], what: str
) -> None:
    """Stop unless all the copies of a column have the same `values`."""
    source, cells = copies[0]
    for (table, other), own in zip(copies[1:], values[1:]):
        for at in np.flatnonzero(own != values[0])[:1]:
            raise table.fault(
                f"the {what} is {other.iloc[at]!r}, but {source.source} has {cells.iloc[at]!r} "
                f"in row {cells.index[at]}. If this column holds something else, skip it with "
                "--ignore.",
                other.index[at],
                other.name,
                fixes=[*roles.label_fixes(table), ("--ignore", other.name)],
            )


def groups_in(matched: Sequence[Matched], group: str | None) -> Indices | None:
    """Return each row's group as a number, on which all tables that have the column agree."""
    if not group:
        return None
    columns = [(table, table.find(group), order) for table, order in matched]
    copies = [
        Copy(table, table.text(name).iloc[order]) for table, name, order in columns if name
    ]
    if not copies:
        raise InputError(f"--group {group}: no file has such a column.")
    refuse_disagreement(copies, [copy.cells.to_numpy() for copy in copies], "group")
    return pd.factorize(copies[0].cells)[0]


def unused_columns(matched: Sequence[Matched]) -> dict[tuple[str, str], pd.Series]:
    """Return the columns that have no role, by their table and name, in matched order."""
    return {
        (table.source, name): table.cells[name].iloc[order]
        for table, order in matched
        for name in table.free
    }


def notes_on(tables: Sequence[Table]) -> list[str]:
    """Say so if some tables have ids, and the rows are matched by position all the same."""
    without = [table for table in tables if not table.keys]
    if without and any(table.has_named_keys for table in tables):
        return [f"{without[0].source} has no ids, so its rows are matched by position."]
    return []
