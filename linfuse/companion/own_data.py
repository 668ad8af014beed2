"""A reader's CSV file, as features and labels for an experiment."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from linfuse._checks import Floats, Indices
from linfuse._copies import originals
from linfuse.companion import leaks
from linfuse.companion.markup import literal
from linfuse.companion.own_columns import decimal_mark, filled_cells, read_column
from linfuse.protocols.splits import LEAST_ROWS_A_CLASS
from linfuse.reading.files import open_table
from linfuse.reading.names import ID_NAME
from linfuse.reading.table import Table

_LEAST_ROWS, _MOST_ROWS = 60, 100_000


@dataclass(frozen=True)
class Examples:
    """A table's features, as numbers or text with NaN for missing, and its labels.

    `original` has, for each row, the first that it is a copy of. `notes` are sentences of
    Markdown on what was assumed or left out.
    """

    features: pd.DataFrame
    labels: pd.Series
    original: Indices
    notes: tuple[str, ...] = ()

    @property
    def classes(self) -> Indices:
        """The labels as numbers from 0."""
        return np.unique(self.labels, return_inverse=True)[1]

    def describe(self) -> str:
        """Say how the examples were read."""
        counts, texts = (
            self.labels.value_counts(),
            self.features.select_dtypes(exclude="number"),
        )
        summary = (
            f"There are {len(self.labels):,} rows and {self.features.shape[1]} features, with "
            f"{self.features.isna().sum().sum():,} missing values. Features read as text: "
            f"{', '.join(map(literal, texts)) or 'none'}. The column "
            f"{literal(self.labels.name)} has {len(counts)} classes. The rarest class is "
            f"labelled {literal(counts.idxmin())}, and has {counts.min():,} rows."
        )
        return "\n".join([summary, "", *(f"- {note}" for note in self.notes)]).strip()


def read_examples(path: str, label: str = "", keep: Collection[str] = ()) -> Examples:
    """Read a file, and leave out what would flatter a model, except the columns to `keep`."""
    table = open_table(Path(path), as_text=True)
    table = replace(table, cells=table.cells[list(table.free)])  # A saved index is no feature.
    if not _LEAST_ROWS <= len(table.cells) <= _MOST_ROWS:
        limits = f"from {_LEAST_ROWS} to {_MOST_ROWS:,} rows"
        raise table.fault(f"an experiment takes {limits}, and there are {len(table.cells):,}.")
    column = _find(table, label) if label else table.cells.columns[-1]
    labels, kept = table.text(column).rename(column), [_find(table, name) for name in keep]
    if (labels == "?").any():
        raise table.fault("the class is missing.", (labels == "?").idxmax(), column)
    features, notes = _read_features(table, [name for name in table.cells if name != column])

    different = features.drop_duplicates()  # A row may be copied with its number.
    ids = [c for c in features if ID_NAME.search(c) or leaks.only_names_rows(different[c])]
    if ids := [name for name in ids if name not in kept]:
        features = features.drop(columns=ids)
        notes.append(
            f"Left out, as ids, row counters or text that never repeats: {_listed(ids)}."
        )
    _need_features(table, features, "")

    if len(rare := _rare_classes(table, features, labels)):
        features, labels = features[~labels.isin(rare)], labels[~labels.isin(rare)]
        notes.append(
            f"Set aside, as they have under {LEAST_ROWS_A_CLASS} different rows: the classes "
            f"{_listed(rare)}."
        )

    giveaways, suspects = _giveaways(features.drop(columns=kept, errors="ignore"), labels)
    features = features.drop(columns=giveaways)
    _need_features(table, features, f" but {giveaways}, which give the class away")
    if giveaways:
        notes.append(
            f"**Left out, as each gives the class away by itself: {_listed(giveaways)}.** If "
            "you will really know one before the class, name it in the parameter `keep`."
        )
    if suspects:
        notes.append(
            f"Each of these nearly gives the class away by itself: {_listed(suspects)}. Check "
            "that you will know them before the class."
        )

    original = originals(features, labels)
    if n_copies := len(original) - len(np.unique(original)):
        notes.append(f"{n_copies:,} rows are copies of others. No split parts a row's copies.")
    return Examples(features, labels, original, tuple(notes))


def _find(table: Table, name: str) -> str:
    if not (column := table.find(name)):
        raise table.fault(f"there is no column {name!r}, only {list(table.cells)}.")
    return column


def _read_features(table: Table, names: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """Return these columns as numbers or text, and a note on each that needs one."""
    texts = {name: filled_cells(table, name) for name in names}
    mark = decimal_mark(texts.values(), table.separator)
    columns, notes = {}, []
    for name, text in texts.items():
        # An id may look like anything, and is no slip.
        columns[name], note = (
            (text, "") if ID_NAME.search(name) else read_column(table, text, mark)
        )
        if note:
            notes.append(f"The column {literal(name)} {note}.")
    return pd.DataFrame(columns, table.cells.index), notes


def _need_features(table: Table, features: pd.DataFrame, but: str) -> None:
    if features.columns.empty:
        raise table.fault(f"there is no column of features{but}.")


def _rare_classes(table: Table, features: pd.DataFrame, labels: pd.Series) -> pd.Index:
    """Return the classes that have too few rows for every part of a split to get some."""
    counts = labels.iloc[np.unique(originals(features, labels))].value_counts()
    rare = counts[counts < LEAST_ROWS_A_CLASS]
    if len(counts) - len(rare) < 2 or rare.sum() > counts.sum() / 2:
        raise table.fault(
            f"an experiment needs two classes or more, each with {LEAST_ROWS_A_CLASS} "
            f"different rows, but {counts.idxmin()!r} is one of {len(counts)} and has "
            f"{counts.min()}. If this is not the class, name it with the parameter label.",
            column=labels.name,
        )
    return rare.index


def _giveaways(features: pd.DataFrame, labels: pd.Series) -> tuple[list[str], list[str]]:
    """Return the columns that give the class away by themselves, and those that nearly do."""
    y = pd.factorize(labels)[0]
    left = {name: leaks.mistakes_left(column, y) for name, column in features.items()}
    near = [name for name in left if left[name] <= leaks.NEARLY_GIVES_AWAY]
    whole = [name for name in near if left[name] <= leaks.GIVES_AWAY]
    return whole, [name for name in near if name not in whole]


def _listed(names: Collection[str]) -> str:
    return ", ".join(map(literal, names))


def encode(features: pd.DataFrame, train: Indices) -> Floats:
    """Convert every row to standardised numbers. The encoding is fitted on the training rows.

    A missing number is replaced by the median, and an extra column marks it as missing. A text
    column is one-hot encoded, with at most twenty columns for its commonest values.
    """
    texts = features.select_dtypes(exclude="number").columns
    flags = OneHotEncoder(
        handle_unknown="infrequent_if_exist",
        min_frequency=3,
        max_categories=20,
        sparse_output=False,
    )
    numbers = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    steps = make_pipeline(
        make_column_transformer((flags, list(texts)), remainder=numbers), StandardScaler()
    )
    return steps.fit(features.iloc[train]).transform(features)
