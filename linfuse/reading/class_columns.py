"""A member with a column for each class. Names and options say which column is which."""

from collections.abc import Sequence

from linfuse.reading import names
from linfuse.reading.classes import unnamed_order
from linfuse.reading.columns import chosen_columns
from linfuse.reading.layout import Request
from linfuse.reading.table import Table

# Each class's column.
Columns = dict[str, str]


def find_sets(table: Table, known: Sequence[str], request: Request) -> list[Columns]:
    """Return each set of columns that has one for every `known` class.

    A table whose members are lone scores has no such set.
    """
    options = request.options
    columns = chosen_columns(table, options)
    if len(columns) < 2:
        return []
    if not table.has_header:
        return [] if options.wide else [_by_position(table, columns, known, request)]

    sets = _by_name(columns, known, options.columns)
    if not sets or options.classes:
        # Columns such as p0, p1 and p2 are only numbered, and so count as having no names.
        numbered = _by_name(columns, ["0", "1"], options.columns)
        numbered = [found for found in numbered if len(found) >= len(known)]
        in_order = ([found[n] for n in sorted(found, key=int)] for found in numbered)
        sets = [_by_position(table, c, known, request, options.wide) for c in in_order] or sets
    if options.wide:
        # Columns such as model_0 and model_1, with nothing beside them, are a member each.
        is_one_series = len(sets) == 1 and len(known) == 2 and _are_numbered(sets[0], columns)
        return [] if is_one_series else list(filter(None, sets))
    return sets or _named_by_the_user(table, columns, known, request)


def _by_name(columns: list[str], known: Sequence[str], stated: Sequence[str]) -> list[Columns]:
    """Return the sets that name every known class, under one prefix and suffix each.

    Another column with that prefix and suffix is a class that labels no row.
    """
    are_numbers = all(map(str.isdecimal, known))
    sets: list[Columns] = []
    for found in names.class_sets(columns, known):
        of_labels = {name: column for name, column in found.items() if name in known}
        taken = {column for earlier in sets for column in earlier.values()}
        if names.covers(of_labels, known) and taken.isdisjoint(of_labels.values()):
            sets.append(found)
    of_any_label = {found[name] for found in sets for name in found if name in known}

    def is_a_class(name: str, column: str) -> bool:
        if name in known:
            return True
        has_another_role = column in of_any_label or (names.is_reserved(column) and not stated)
        return not has_another_role and (name.isdecimal() or not are_numbers)

    sets = [
        {n: column for n, column in found.items() if is_a_class(n, column)} for found in sets
    ]
    return [found for found in sets if len(found) > 1]


def _by_position(
    table: Table, columns: list[str], known: Sequence[str], request: Request, wide: bool = False
) -> Columns:
    """Pair columns that have no names with the classes."""
    if wide and len(known) == 2 and not request.options.classes:
        return {}  # Each is a member's lone score.
    return dict(zip(unnamed_order(table, len(columns), known, request), columns))


def _are_numbered(found: Columns, columns: list[str]) -> bool:
    members = [name for name in columns if not names.is_bookkeeping(name)]
    return all(map(str.isdecimal, found)) and len(found) == len(members)


def _named_by_the_user(
    table: Table, columns: list[str], known: Sequence[str], request: Request
) -> list[Columns]:
    """Take columns for the classes although no label names them, if the user says so."""
    options = request.options
    if not options.columns:
        columns = [name for name in columns if not names.is_reserved(name)]
    if len(columns) < 2 or not (options.columns or request.in_python):
        return []
    if options.classes:
        return [_by_position(table, columns, known, request)]
    if set(known) <= set(map(str, range(len(columns)))):
        # The labels count the columns, whose own names then name the classes.
        return [dict(zip(names.without_affixes(columns), columns))]
    return []
