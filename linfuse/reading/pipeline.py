"""The one way from files, tables or arrays to `Predictions`."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from linfuse._checks import Floats, Indices, InputError, group_numbers, row_weights
from linfuse.reading import classes, doubts, files, objects, roles, rows, scales
from linfuse.reading.columns import labels_in, refuse_unknown_names, skipping
from linfuse.reading.layout import Description, Options, Request, request_for_new_rows
from linfuse.reading.members import Member, find_members
from linfuse.reading.predictions import Predictions
from linfuse.reading.table import Opened, Table

_NO_OPTIONS = Options()


def read_predictions(
    source: Any,
    y: Any = None,
    options: Options = _NO_OPTIONS,
    *,
    groups: Any = None,
    sample_weight: Any = None,
    names: Sequence[str] | None = None,
    fitted: Description | None = None,
    verbose: bool = False,
) -> Predictions:
    """Read the members' predictions from paths, tables or arrays.

    The labels are in the members' tables or in `y`, which may be the path of a file. New rows
    need no labels, and are read as the `fitted` ones were. A `source` that has been read
    already is returned unchanged.
    """
    if isinstance(source, Predictions):
        return source
    in_python = not files.are_paths(source)
    request = Request(options, in_python=in_python)
    if fitted:
        request = request_for_new_rows(options, fitted, in_python)
    if objects.is_table(source):
        request = replace(request, options=replace(request.options, wide=True))
    opened = _open(source, y, request, [groups, sample_weight], verbose)
    try:
        found = _read(opened, request)
    except InputError as error:
        if in_python:
            # In Python the options are the keys of a dict.
            raise InputError(re.sub(r"--([a-z-]+)", r"the option '\1'", str(error))) from None
        fixes = [*roles.id_fixes(opened.every_table), *error.fixes]
        raise InputError(str(error), fixes) from None

    n_rows = found.probabilities.shape[1]
    if groups is not None:
        found = replace(
            found, groups=group_numbers(objects.aligned(groups, found.index), n_rows)
        )
    if sample_weight is not None:
        weights = row_weights(objects.aligned(sample_weight, found.index), n_rows)
        found = replace(found, sample_weight=weights)
    description = replace(found.description, options=options)
    return replace(
        found, description=description if names is None else _renamed(description, names)
    )


def _open(source: Any, y: Any, request: Request, by_row: list[Any], verbose: bool) -> Opened:
    if request.in_python:
        opened = objects.open_objects(source, request, [y, *by_row])
    else:
        opened = files.open_members(source, request, verbose)
    if isinstance(y, str | os.PathLike):
        return replace(opened, label_file=files.open_labels(Path(y), request, source))
    return replace(opened, y=objects.aligned(y, opened.index))


def _read(opened: Opened, request: Request) -> Predictions:
    if not request.fitted:
        refuse_unknown_names(opened.every_table, request.options)

    # Each column gets its role: first the labels, then the members, and then the ids.
    label_file = opened.label_file and roles.of_label_file(opened.label_file, request.options)
    has_labels_apart = label_file is not None or opened.y is not None
    tables = {
        name: roles.find_label(table, name, request, has_labels_apart)
        for name, table in opened.tables.items()
    }
    y = None if opened.y is None else objects.label_texts(opened.y, next(iter(tables.values())))
    known = classes.known_classes([*filter(None, [label_file]), *tables.values()], y, request)
    members, column_order = find_members(tables, known, request)
    class_order = classes.class_order(column_order, known, request)
    for name in tables:
        used = [column for m in members if m.table == name for column in m.reading.used()]
        tables[name] = roles.find_keys(tables[name].taking(used), request.options)

    # The rows are matched, and the columns become probabilities.
    matched = rows.match_rows(list(tables.values()), label_file)
    orders = dict(zip(tables, (order for _, order in matched)))
    probabilities = _probabilities(members, tables, orders, class_order, known, opened, request)
    every_table = [table for table, _ in matched]
    found = Predictions(
        probabilities,
        _description(members, tables, class_order, request),
        ids=rows.ids_of(every_table[0]),
        index=opened.index,
        notes=[*opened.notes, *rows.notes_on(every_table), *_ignored(list(tables.values()))],
        unused=rows.unused_columns(matched),
    )
    if request.fitted:
        return found if request.in_python else _with_key(found, every_table[0], request)

    # The labels and the groups may stand in several tables, which must then agree.
    copies = [rows.Copy(t, labels_in(t, t.label).iloc[at]) for t, at in matched if t.label]
    if y is not None:
        copies.insert(0, rows.Copy(objects.table_of_y(y), y))
    codes, notes = classes.label_codes(copies, class_order, members, request)
    labelled, column = copies[0].table, copies[0].cells.name
    as_given = labelled.cells[column] if opened.y is None else opened.y
    return replace(
        found,
        description=replace(found.description, label_column=column),
        y=codes,
        groups=rows.groups_in(matched, request.options.group),
        labels=classes.typed(class_order, as_given, request),
        notes=[*found.notes, *notes],
    )


def _probabilities(
    members: Sequence[Member],
    tables: Mapping[str, Table],
    orders: Mapping[str, Indices],
    class_order: list[str],
    known: list[str],
    opened: Opened,
    request: Request,
) -> Floats:
    """Apply each member's reading, and put its rows in order."""
    if request.options.wide:
        for name, table in tables.items():
            doubts.of_wide_table(
                table, [m.reading for m in members if m.table == name], request
            )
    if opened.array is not None and request.options == _NO_OPTIONS:
        # A whole array has its classes in order already. It may be huge, so it is not copied.
        for member, numbers in zip(members, opened.array):
            scales.check(tables[member.table], member.reading, numbers)
        return opened.array

    p = np.empty((len(members), len(orders[members[0].table]), len(class_order)))
    for at, member in enumerate(members):
        table = tables[member.table]
        doubts.of_columns(table, member, known, request)
        own = scales.probabilities(table, member.reading, class_order)
        doubts.of_lone_score(table, member, own, class_order)
        p[at] = own[orders[member.table]]
    return p


def _description(
    members: Sequence[Member], tables: Mapping[str, Table], order: list[str], request: Request
) -> Description:
    readings = {}
    for member in members:
        table = tables[member.table]
        place = table.cells.columns.get_loc
        readings[member.name] = replace(
            member.reading,
            columns=dict(
                sorted(member.reading.columns.items(), key=lambda pair: place(pair[1]))
            ),
            id=",".join(table.keys) or None,
            label=None if request.fitted else table.label,
            width=table.width,
        )
    return Description(list(readings), order, readings, request.options)


def _with_key(found: Predictions, first: Table, request: Request) -> Predictions:
    """A blend of files is written out, so its rows must not lose what tells them apart."""
    if first.has_named_keys:
        return found
    # One value throughout, such as the model's name, tells no rows apart.
    least = min(2, len(first.cells))
    if possible := [n for n in rows.possible_keys(first) if first.cells[n].nunique() >= least]:
        raise first.fault(
            "is this the id? The output would lack it. Name the columns that tell the rows "
            "apart with --id, or skip it with --ignore.",
            column=possible[0],
            fixes=[skipping(possible)],
        )
    group = first.find(request.options.group)
    return replace(found, ids=first.text(group).to_frame()) if group else found


def _renamed(description: Description, names: Any) -> Description:
    count = len(description.members)
    texts = list(map(str, names)) if np.iterable(names) else []
    if len(texts) != count or len(set(texts)) != count:
        raise ValueError(f"names must be {count} different names, got {names!r}.")
    readings = dict(zip(texts, description.readings.values()))
    return replace(description, members=texts, readings=readings)


def _ignored(tables: Sequence[Table]) -> list[str]:
    """Return a note for each table of which a title or a column was passed over."""
    notes = []
    for table in tables:
        if passed := [*filter(None, [table.title]), *table.free]:
            notes.append(f"{table.source}: ignored {', '.join(map(repr, passed))}.")
    return notes
