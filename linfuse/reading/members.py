"""Finding each member's columns: as they were saved, or else by names and options."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from linfuse._checks import InputError
from linfuse.reading import names, scores
from linfuse.reading.class_columns import Columns, find_sets
from linfuse.reading.classes import of_lone_scores
from linfuse.reading.columns import chosen_columns, skipping
from linfuse.reading.files import MAX_MEMBERS
from linfuse.reading.layout import COUNTS, PERCENTAGES, Reading, Request
from linfuse.reading.table import Table


class Member(NamedTuple):
    """A member's name, the name of the table that holds it, and how to read it."""

    name: str
    table: str
    reading: Reading
    # Whether names chose the reading, rather than an option or an earlier fit.
    is_by_name: bool


def find_members(
    tables: Mapping[str, Table], known: Sequence[str], request: Request
) -> tuple[list[Member], list[str]]:
    """Return the members, and the classes in the order of the first one's columns, if any.

    The first member with a column for each class says what the classes are. Lone scores can
    be read only after that.
    """
    column_order = list(known) if request.fitted else []
    found = {source: _as_saved(source, table, request) for source, table in tables.items()}
    unread = [source for source in tables if not _is_complete(found[source], request)]
    for source in sorted(unread, key=lambda source: not tables[source].has_header):
        table = _rest_of(tables[source], found[source])
        sets = find_sets(table, column_order or known, request)
        for columns in sets:
            column_order = _same_classes(table, columns, column_order)
        found[source] += _with_class_columns(source, table, sets, request)

    classes = column_order or of_lone_scores(known, request.options.positive)
    for source in unread:
        if request.options.wide or not found[source]:
            found[source] += _with_lone_scores(
                source, tables[source], found[source], classes, request
            )
    members = [member for source in tables for member in found[source]]
    _check_names(members, tables, request)
    return members, column_order


def _as_saved(source: str, table: Table, request: Request) -> list[Member]:
    """Return the members whose saved columns this table has."""
    saved = request.fitted.readings if request.fitted else {}
    members = []
    for name, old in saved.items():
        has_its_columns = old.width == table.width and old.used() <= set(table.cells)
        if has_its_columns and (request.options.wide or name == source):
            members.append(Member(name, source, old, is_by_name=False))
    return members


def _is_complete(members: list[Member], request: Request) -> bool:
    if request.fitted and request.options.wide:
        return len(members) == len(request.fitted.members)
    return bool(members)


def _rest_of(table: Table, members: list[Member]) -> Table:
    return table.taking(column for member in members for column in member.reading.used())


def _same_classes(table: Table, columns: Columns, column_order: list[str]) -> list[str]:
    """Return the classes so far, or these columns' if there are none yet. All must agree."""
    if column_order and columns.keys() != set(column_order):
        theirs = [column for name, column in columns.items() if name in column_order]
        raise table.fault(
            f"the classes are {list(columns)}, not {column_order}.",
            fixes=[("--columns", ",".join(theirs))],
        )
    return column_order or list(columns)


def _with_class_columns(
    source: str, table: Table, sets: list[Columns], request: Request
) -> list[Member]:
    if len(sets) > 1 and not request.options.wide:
        choices = [list(columns.values()) for columns in sets]
        raise table.fault(
            f"{' and '.join(map(str, choices))} could each be the classes. Choose with "
            "--columns, or use --wide if each set is a member.",
            fixes=[("--wide",), *(("--columns", ",".join(choice)) for choice in choices)],
        )
    own = names.of_sets(sets, source) if request.options.wide else [source]
    members = []
    for name, columns in zip(_paired(own, request), sets):
        reading = Reading(columns, _scale(name, source, False, request))
        members.append(Member(name, source, reading, is_by_name=not request.options.columns))
    return members


def _with_lone_scores(
    source: str, table: Table, others: list[Member], classes: list[str], request: Request
) -> list[Member]:
    """Return a table's members that have one column. It may have `others` already."""
    options, used = request.options, {c for member in others for c in member.reading.used()}
    columns = [name for name in chosen_columns(table, options) if name not in used]
    if not options.columns:
        columns = [name for name in columns if not names.is_bookkeeping(name)]
    if not columns and not others:
        raise table.fault(
            f"there is no column of probabilities among {list(table.cells)[:10]}."
        )
    if columns and others and len(classes) != 2:
        raise table.fault(
            "this is not one of a member's columns for the classes. Skip it with --ignore.",
            column=columns[0],
            fixes=[skipping(columns)],
        )
    if columns and len(classes) != 2:
        raise scores.not_two_classes(table, columns, classes)
    if not options.wide:
        columns = [scores.the_one_score(table, columns)]
    members, named = [], scores.class_in_names(table, columns, classes, options.wide)
    for name, column in zip(_paired(columns if options.wide else [source], request), columns):
        reading = scores.read_lone(table, name, column, named, classes, request)
        reading.scale = _scale(name, source, True, request)
        members.append(
            Member(name, source, reading, not (options.columns or options.predicted))
        )
    return members


def _paired(given: list[str], request: Request) -> list[str]:
    """Give the members of a wide table the names that they were saved under."""
    saved = request.fitted.members if request.fitted else []
    return [names.paired(name, saved, given) for name in given]


def _scale(name: str, source: str, is_lone: bool, request: Request) -> str:
    """Return a member's saved scale, or else that of the options."""
    if saved := request.saved(name):
        if saved.scale in (COUNTS, PERCENTAGES):
            return PERCENTAGES if is_lone else COUNTS
        return saved.scale
    # --logits-in may name a whole wide file.
    return request.options.scale_of(
        source if source in request.options.logits_in else name, is_lone
    )


def _check_names(members: list[Member], tables: Mapping[str, Table], request: Request) -> None:
    seen: list[str] = []
    for name, source, *_ in members:
        if name in seen:
            raise tables[source].fault(f"another member is also called {name!r}. Rename one.")
        seen.append(name)
    if len(seen) > MAX_MEMBERS and not request.in_python:
        raise InputError(f"The limit is {MAX_MEMBERS} members.")
    if not request.fitted:
        for stranger in set(request.options.logits_in) - {*seen, *tables}:
            raise InputError(f"--logits-in {stranger}: the members are {seen}.")
    elif strangers := [name for name in seen if name not in request.fitted.members]:
        raise InputError(
            f"There is no saved weight for {strangers}, only for {request.fitted.members}. A "
            "member is named by its key, its file or, in a wide table, its column."
        )
