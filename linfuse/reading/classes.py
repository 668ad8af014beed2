"""What the classes are, in which order they stand, and which class each label is."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from linfuse._checks import Indices, InputError
from linfuse.reading import names, roles
from linfuse.reading.columns import labels_in
from linfuse.reading.layout import Request
from linfuse.reading.rows import Copy, refuse_disagreement
from linfuse.reading.table import Table

if TYPE_CHECKING:
    from linfuse.reading.members import Member

# Such a number loses nothing as an int, as 007 would.
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def known_classes(tables: Sequence[Table], y: pd.Series | None, request: Request) -> list[str]:
    """Return the classes that are known before the columns are: fitted, stated or labelled."""
    if request.fitted:
        return request.fitted.classes
    labelled = [(table, table.label) for table in tables if table.label]
    if y is not None:
        seen = list(y.cat.categories)
    elif labelled:
        seen = names.sorted_classes(labels_in(*labelled[0]).unique())
    else:
        raise roles.no_labels(tables[0])
    stated = request.options.classes or ()
    return [names.spelling(name, set(seen) - set(stated)) for name in stated] or seen


def unnamed_order(
    table: Table, count: int, known: Sequence[str], request: Request
) -> list[str]:
    """Return the classes of so many columns that have no names.

    They are those of --classes, or in Python the labels in sorted order, or the numbers from
    0, or a pair such as no and yes.
    """
    places = list(map(str, range(count)))
    if stated := request.options.classes:
        if not len(set(stated)) == len(stated) == count:
            raise table.fault(f"there are {count} columns for --classes {','.join(stated)}.")
        return [names.spelling(name, known) for name in stated]
    other_order = request.fitted.other_order if request.fitted else ()
    for order in (known, other_order) if request.in_python else ():
        if not names.are_sorted(order):
            raise table.fault(
                f"the columns have no names, and could be in the order {list(order)} or in "
                "sorted order. Give DataFrames whose columns name the classes."
            )
    if request.in_python and len(known) == count:
        return list(known)
    if set(known) <= set(places):
        return places
    if count == 2 and (pair := names.conventional_pair(known)):
        return pair
    raise table.fault(
        f"the {count} columns have no names, and the labels are {list(known)[:10]}. Say "
        "which class each column is, in order, with --classes.",
        fixes=[("--classes", ",".join(names.sorted_classes(known)))],
    )


def of_lone_scores(known: Sequence[str], positive: str | None) -> list[str]:
    """With no columns to name them, the classes are the labels, and any that is implied."""
    if len(known) > 2:
        known = list({name.casefold(): name for name in known}.values())
    if len(known) >= 2:
        return list(known)
    more = [names.spelling(positive, known)] if positive else []
    return names.conventional_pair(known) or list(dict.fromkeys([*known, *more]))


def class_order(column_order: list[str], known: Sequence[str], request: Request) -> list[str]:
    """Return the classes in the order of the array's columns.

    New rows have the fitted order, and Python's tables that of their own columns. Files are
    sorted, with the positive class last, so that the order of the files cannot matter.
    """
    stated = request.options.positive
    classes = column_order or of_lone_scores(known, stated)
    positive = stated and names.spelling(stated, classes)
    if positive and positive not in classes:
        raise InputError(f"--positive {stated} is not one of the classes {classes}.")
    if request.fitted or request.in_python:
        return classes
    by_name = names.conventional_pair(classes) or names.sorted_classes(classes)
    return sorted(by_name, key=lambda name: name == positive)


def label_codes(
    copies: Sequence[Copy], classes: list[str], members: Sequence["Member"], request: Request
) -> tuple[Indices, list[str]]:
    """Return each row's place among the classes, and a note if the labels count the columns."""
    seen = {text for copy in copies for text in copy.cells.unique()}
    meaning = {text: names.spelling(text, classes) for text in seen}
    is_a_class = [name in classes for name in meaning.values()]
    are_names = all(is_a_class) if request.in_python else any(is_a_class)
    notes = []
    if not are_names and (order := _counted_order(members, classes, request)):
        meaning |= {str(place): name for place, name in enumerate(order)}
        notes.append(f"The labels 0, 1 and so on are taken for {order}.")
    place = {text: classes.index(n) if n in classes else -1 for text, n in meaning.items()}
    codes = [np.asarray(copy.cells.map(place), np.intp) for copy in copies]
    refuse_disagreement(copies, codes, "label")
    if codes[0].min() < 0:
        (table, texts), at = copies[0], codes[0].argmin()
        problem = f"the label {texts.iloc[at]!r} is not one of the classes {classes}."
        raise table.fault(problem, texts.index[at], texts.name)
    return codes[0], notes


def _counted_order(
    members: Sequence["Member"], classes: list[str], request: Request
) -> list[str]:
    """Return the classes that the labels 0, 1 and so on stand for."""
    if request.options.classes:
        return [names.spelling(name, classes) for name in request.options.classes]
    orders = {tuple(m.reading.columns) for m in members if not m.reading.is_lone}
    if len(orders) > 1:
        raise InputError(
            f"The labels in y count the columns, which come in the orders {sorted(orders)}. "
            "Give labels that name the classes, or their order with --classes."
        )
    return list(orders.pop()) if orders else []


def typed(classes: list[str], labels: Any, request: Request) -> list[Any] | None:
    """Return the classes in the type that the labels came in, unless that is text."""
    seen = pd.Series(pd.unique(np.asarray(labels))).infer_objects()
    if request.in_python and seen.dtype.kind in "biuf":
        named = pd.to_numeric(pd.Series(classes), errors="coerce")
        are_named = named.notna().all() and seen.isin(named).all()
        return np.array(named if are_named else range(len(classes))).astype(seen.dtype).tolist()
    # In a file everything is text, so the spelling gives the type, as it would for pandas.
    if not request.in_python and all(map(_WHOLE_NUMBER.fullmatch, classes)):
        return list(map(int, classes))
    is_of_truth_values = sorted(map(str.casefold, classes)) == ["false", "true"]
    if not request.in_python and is_of_truth_values:
        return [name.casefold() == "true" for name in classes]
    return None
