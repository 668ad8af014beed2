"""The table that `linfuse blend` writes: which columns, under which names, in which order."""

import argparse

import pandas as pd

from linfuse._checks import Floats, InputError
from linfuse.reading import names
from linfuse.reading.layout import Description
from linfuse.reading.predictions import Predictions


def output_table(
    blended: Floats, found: Predictions, fitted: Description, args: argparse.Namespace
) -> tuple[pd.DataFrame, list[str]]:
    """Return the table, and a note on whatever its header will not say."""
    every_class = table = pd.DataFrame(blended, columns=fitted.classes)
    is_an_array, notes = args.output.suffix.lower() == ".npy", []
    if column := args.submit or _submitted_column(found.description, fitted.label_column):
        own = _submitted_class(column, found.description, fitted)
        table = table[own].to_frame(column)
        notes.append(f"The column {column!r} holds the probability of {own!r}.")
    elif is_an_array:
        first = next(iter(found.description.readings.values()))
        table = table[fitted.classes if first.is_lone else list(first.columns)]
        notes.append(f"The columns are, in order: {', '.join(table.columns)}.")
    if found.ids is not None:
        table = pd.concat([found.ids.reset_index(drop=True), table], axis="columns")
    if args.decision:
        if is_an_array:
            raise InputError("--decision adds a column of text, which .npy cannot hold.")
        if args.decision in table.columns:
            raise InputError(f"--decision {args.decision}: there is such a column already.")
        table = table.assign(**{args.decision: every_class.idxmax(axis="columns")})
    return table, notes


def _submitted_column(read: Description, label: str | None) -> str | None:
    """Return the label's name, if every member has just one score, under that name."""
    column, *others = {name for reading in read.readings.values() for name in reading.used()}
    if others or column.isdecimal():
        return None
    is_the_labels = column.casefold() == (label or "").casefold()
    return column if is_the_labels or names.LABEL_NAME.fullmatch(column) else None


def _submitted_class(column: str, read: Description, fitted: Description) -> str:
    """Return the class whose probability a lone column of this name should hold."""
    classes = fitted.classes
    if len(classes) != 2:
        raise InputError(f"--submit writes one class of two, not of {classes}.")
    if named := names.class_in_name(column, classes):
        return named
    first, *others = (reading.columns for reading in read.readings.values())
    if list(first.values()) == [column] and all(columns == first for columns in others):
        return next(iter(first))  # The blend is written as its members are.
    stated = read.options.positive and read.positive
    if positive := stated or fitted.positive or read.positive:
        return positive
    raise InputError(
        f"--submit {column}: is that the probability of {classes[0]!r} or of {classes[1]!r}? "
        "Say which with --positive.",
        [("--positive", name) for name in classes],
    )
