"""Choosing columns by name, and reading a column of classes."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from linfuse._checks import InputError
from linfuse.reading import names
from linfuse.reading.layout import Options
from linfuse.reading.table import Table, as_numbers

_NUMBER_AS_LABEL = r"-?\d+([.,]\d+([eE]\+\d\d)?)?"
_ROWS_TO_SEE_TEXT = 1000
# A column of these alone is a score that is missing, and not text.
_NO_VALUE = "NA", "N/A", "#N/A", "<NA>", "nan", "NaN", "null", "NULL", "None"


def chosen_columns(table: Table, options: Options) -> list[str]:
    """Return the columns that --columns stands for, or else the free ones that are not text."""
    if not options.columns:
        return numeric_columns(table, table.free)
    chosen = [name for item in options.columns for name in _columns_for(item, table)]
    if not chosen:
        wanted = ",".join(options.columns)
        raise table.fault(f"--columns {wanted} fits none of {list(table.cells)[:20]}.")
    return list(dict.fromkeys(chosen))


def refuse_unknown_names(tables: Sequence[Table], options: Options) -> None:
    """Stop at a misspelt option. Each file may have its own names, so one match is enough."""
    for option, items in {"--ignore": options.ignore, "--columns": options.columns}.items():
        for item in items:
            if not any(_columns_for(item, table) for table in tables):
                raise InputError(f"{option} {item}: no file has such a column.")


def _columns_for(item: str, table: Table) -> list[str]:
    """Return the columns of a name, of a range or of a pattern."""
    if name := table.find(item):
        return [name]
    ends = [table.find(end) for end in item.split(":" if table.has_header else "-")]
    if len(ends) == 2 and all(ends):
        return list(table.cells.loc[:, ends[0] : ends[1]])
    return [name for name in table.free if fnmatchcase(name, item)]


def numeric_columns(table: Table, columns: Iterable[str]) -> list[str]:
    """Leave out the columns of text, in which no cell is a number. They cannot be scores."""
    kinds = table.cells.dtypes

    def holds_text(name: str) -> bool:
        cells = table.cells[name].head(_ROWS_TO_SEE_TEXT).dropna()
        cells = cells[~cells.isin(_NO_VALUE)]
        return len(cells) > 0 and bool(np.isnan(as_numbers(cells)).all())

    return [name for name in columns if kinds[name].kind == "f" or not holds_text(name)]


def skipping(columns: Iterable[str]) -> list[str]:
    """Return the options that skip these columns."""
    return [word for name in columns for word in ("--ignore", name)]


def has_fractions(table: Table, column: str) -> bool:
    """Say whether any of a column's first cells is a number that is not whole."""
    fractions, _ = np.modf(as_numbers(table.cells[column].head(_ROWS_TO_SEE_TEXT)))
    return bool(np.any(abs(fractions) > 0))


def labels_in(table: Table, column: str) -> pd.Series:
    """Return a column as text, without the 1.0 or 1.00e+00 that tools make of a 1."""
    texts = table.text(column)
    different = pd.Series(texts.unique(), texts.unique())
    if not different.str.fullmatch(_NUMBER_AS_LABEL).all():
        return texts
    numbers = as_numbers(different)
    if (numbers % 1).any():
        return texts
    whole = [f"{number:.0f}" for number in numbers]
    return texts.map(different.mask(different.str.contains("[.,]"), whole))


def classes_in(table: Table, column: str, classes: Sequence[str]) -> pd.Series:
    """Return a column of classes, each spelt as `classes` has it."""
    texts = labels_in(table, column)
    spelt = texts.map({text: names.spelling(text, classes) for text in texts.unique()})
    strangers = texts[~spelt.isin(classes)]
    if len(strangers):
        problem = f"{strangers.iloc[0]!r} is not one of the classes {list(classes)}."
        raise table.fault(problem, strangers.index[0], column)
    return spelt


def holds_classes(table: Table, column: str, classes: Sequence[str]) -> bool:
    """Say whether every cell of a column is a class."""
    values = table.cells[column].unique()
    texts = (str(value).strip().removesuffix(".0") for value in values)
    return all(names.spelling(text, classes) in classes for text in texts)
