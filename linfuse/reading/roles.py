"""Which columns hold the labels and the ids, and which may be probabilities."""

import re
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from linfuse.reading import names
from linfuse.reading.table import Table, as_numbers

_DIGITS = r"-?\d+([.,]\d+([eE]\+\d\d)?)?"
_BOOKKEEPING = r"(?i:^([a-z]+[_ .])?(k?fold|weights?|split|seed|repeat|threshold)(\.id)?$)"
_CLERICAL = re.compile(f"{_BOOKKEEPING}|{names.ID_NAME.pattern}")


def take_label(table: Table, classes: list[str], of_labels: bool) -> None:
    """Find the column of true classes. New rows, whose `classes` are known, need none."""
    wanted = table.layout.label
    usual = (c for c in table.free if names.spelling(c, classes) not in classes)
    named = (c for c in table.free if c == table.find(wanted))
    found = list(named if wanted else filter(names.LABEL_NAME.fullmatch, usual))
    # A submission keeps its probabilities under the label's name, and a class may be Y.
    if found and not (of_labels or (wanted and table.has_header and len(table.free) > 2)):
        lone = classes and not wanted and {*possible_scores(table)} <= {*found}
        found = [c for c in found if table.free[1:] and not lone and _could_be_labels(table, c)]
    table.label = _claim(table, "label", found[:1] if classes else found)
    if of_labels:
        take_ids(table, not table.has_header and len(table.free) > (0 if table.label else 1))
        if not table.label and (len(table.free) != 1 or (wanted and table.has_header)):
            raise no_labels(table)
        table.label = table.label or table.free.pop()


def take_ids(table: Table, unnamed: bool = False) -> None:
    """Find the ids among the columns that are still free. If `unnamed`, they come first."""
    wanted, exact = table.layout.id, [c for c in table.free if c.casefold() == "id"]
    named = [] if wanted else exact or list(filter(names.ID_NAME.search, table.free))
    found = [c for c in table.free[:1] if table.cells[c].is_unique] if unnamed else named
    column = table.find(wanted) or _claim(table, "id", found)
    if wanted and not column and table.has_header:
        raise table.fault(f"there is no column {wanted!r}, only {list(table.cells)}.")
    table.ids = table.text(column) if column else None


def labels_in(table: Table, column: str) -> pd.Series:
    """Return the labels as text, without the 1.0 or 1.00e+00 that tools make of a 1."""
    texts = table.text(column)
    spelt = pd.Series(texts.unique(), texts.unique())
    if not spelt.str.fullmatch(_DIGITS).all() or ((numbers := as_numbers(spelt)) % 1).any():
        return texts
    return texts.map(spelt.mask(spelt.str.contains("[.,]"), [f"{n:.0f}" for n in numbers]))


def no_labels(table: Table) -> ValueError:
    """Return the error for a table in which no column is the label."""
    likely = [c for c in table.free if not (re.search("pred|guess", c) or _CLERICAL.search(c))]
    problem = f"there is no label column among {list(table.cells)[:10]}. "
    remedy = "Name it with --label, or give a file of labels with --labels."
    return table.fault(problem + remedy, label=[c for c in likely if _names_columns(table, c)])


def chosen_columns(table: Table) -> list[str]:
    """Return the columns that these names, patterns and ranges stand for, or all those free."""
    chosen, every, wanted = [], list(table.cells), table.layout.columns
    for item in wanted:
        ends = [table.find(end) for end in item.split(":" if table.has_header else "-")]
        if (name := table.find(item)) or len(ends) != 2 or None in ends:
            chosen += [name] if name else [c for c in table.free if fnmatchcase(c, item)]
        else:
            chosen += every[every.index(ends[0]) : every.index(ends[1]) + 1]
    if wanted and not chosen:
        raise table.fault(f"--columns {','.join(wanted)} fits none of {every[:20]}.")
    return list(dict.fromkeys(chosen or table.free))


def possible_scores(table: Table) -> list[str]:
    """Return the columns that could be probabilities: not text, counts or bookkeeping."""
    if table.layout.columns:
        return chosen_columns(table)
    fractional = {}
    for name, cells in table.cells[table.free].items():
        numbers = as_numbers(cells if cells.dtype.kind == "f" else cells.head(1000))
        numbers = numbers[np.isfinite(numbers)]
        has_fractions = (numbers != numbers.round()).any()
        fits = has_fractions or {*numbers} <= {0, 1}
        if fits and not _CLERICAL.search(name) and 2 * len(numbers) >= min(len(cells), 1000):
            fractional[name] = has_fractions
    # Beside one score, a column of 0 and 1 is a decision or a flag.
    scores = [name for name in fractional if fractional[name]]
    return scores if len(scores) == 1 and not table.layout.wide else list(fractional)


def _could_be_labels(table: Table, column: str) -> bool:
    """Labels hold no number between 0 and 1, unless other columns are named after them."""
    numbers = as_numbers(table.cells[column].drop_duplicates())
    return not ((numbers > 0) & (numbers < 1)).any() or _names_columns(table, column)


def _names_columns(table: Table, column: str) -> bool:
    values = set(table.cells[column].drop_duplicates().dropna().astype(str))
    few = table.has_header and len(values) < table.cells.shape[1]
    return few and any(values <= s.keys() for s in names.class_sets(table.free, values))


def _claim(table: Table, role: str, found: list[str]) -> str | None:
    if len(found) > 1:
        fit = {role: [c for c in found if role != "id" or table.cells[c].is_unique]}
        raise table.fault(f"{found} could each be the {role}. Say which with --{role}.", **fit)
    return table.free.pop(table.free.index(found[0])) if found else None
