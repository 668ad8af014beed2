"""A table's cells, as text or as numbers, and errors that name the cell at fault."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from linfuse._checks import Floats, InputError
from linfuse.reading.names import INDEX_NAME

# The name that a saved index gets, as it has none of its own.
INDEX = "index"
# A list in a cell, as Python, NumPy or Spark prints it.
VECTOR = re.compile(r"\[\s*[-+\d.eE]+([\s,;]+[-+\d.eE]+)+\s*\]")
_THOUSANDS = r"[-+]?[1-9]\d{0,2},\d{3}"
_MISSING = ("", "nan", "NaN", "#N/A", "<NA>")


@dataclass(frozen=True, eq=False)
class Table:
    """The cells of one file or DataFrame. Their index is the row that messages quote.

    Without a header, the columns are named "1", "2" and so on.
    """

    source: str
    cells: pd.DataFrame
    # The number of columns, if they are known only by their position.
    width: int | None
    # The columns that have no role yet.
    free: tuple[str, ...]
    # The column of true classes and those of the ids, once they are found.
    label: str | None = None
    keys: tuple[str, ...] = ()
    # False if the only ids are an index that no option has named.
    has_named_keys: bool = False
    # What a text file had beside its cells. A `gap` is an empty row that may have held data.
    title: str | None = None
    separator: str = ""
    gap: int | None = None

    @property
    def has_header(self) -> bool:
        return self.width is None

    def taking(self, columns: Iterable[str | None]) -> "Table":
        """Return the same table, in which these columns are no longer free."""
        taken = set(columns)
        return replace(self, free=tuple(name for name in self.free if name not in taken))

    def with_label(self, column: str | None) -> "Table":
        """Return the same table, with this as its column of true classes."""
        return replace(self.taking([column]), label=column)

    def with_keys(self, columns: Sequence[str], are_named: bool = True) -> "Table":
        """Return the same table, with these as the columns of its ids."""
        has_named_keys = bool(columns) and are_named
        return replace(self.taking(columns), keys=tuple(columns), has_named_keys=has_named_keys)

    def find(self, name: str | None) -> str | None:
        """Return the column of that name, in any letter case."""
        if name is None or name in self.cells:
            return name
        return next((c for c in self.cells if c.casefold() == name.casefold()), None)

    def text(self, column: str) -> pd.Series:
        """Return a column as text, with no blank cell."""
        cells = self.cells[column]
        texts = [str(cell).strip() for cell in np.asarray(cells.astype(str))]
        values = pd.Series(texts, cells.index, dtype=object, name=column)
        blank = cells.isna() | values.isin(_MISSING)
        if blank.any():
            raise self.fault("the cell is blank or NaN.", blank.idxmax(), column)
        return values

    def as_numbers(self, column: str) -> Floats:
        """Return a column as numbers, with NaN for any cell that is none."""
        return as_numbers(self.cells[column])

    def numbers(self, columns: Sequence[str], may_be_infinite: bool = False) -> Floats:
        """Return some columns of numbers, or name a cell that is no number."""
        numbers = np.column_stack([self.as_numbers(column) for column in columns])
        wrong = np.isnan(numbers) if may_be_infinite else ~np.isfinite(numbers)
        for row, at in np.argwhere(wrong)[:1]:
            problem = f"{self.text(columns[at]).iloc[row]!r} is not a number."
            raise self.fault(problem, self.cells.index[row], columns[at])
        for column in columns:
            if self.cells[column].dtype.kind == "O":
                self._refuse_thousands(column)
        return numbers

    def _refuse_thousands(self, column: str) -> None:
        texts = self.cells[column].astype(str).str.strip()
        commas = texts[texts.str.contains(",")]
        if len(commas) and commas.str.fullmatch(_THOUSANDS).all():
            problem = f"is the comma in {commas.iloc[0]!r} for thousands? Save it without."
            raise self.fault(problem, commas.index[0], column)

    def fault(
        self,
        problem: str,
        row: Any = None,
        column: str | None = None,
        fixes: Iterable[Sequence[str]] = (),
    ) -> InputError:
        """Return an error that names the place, with the options that could mend it."""
        place = [self.source]
        if row is not None:
            place.append(f"row {row}")
        if column:
            place.append(f"column {column!r}")
        return InputError(f"{', '.join(place)}: {problem}", fixes)


@dataclass(frozen=True)
class Opened:
    """The members' tables by name, and what came with them."""

    tables: dict[str, Table]
    notes: Sequence[str] = ()
    # The labels, if they are not in the members' tables: in a file, or from Python.
    label_file: Table | None = None
    y: Any = None
    # From Python: the index of the rows, and the array that holds all the members, if one does.
    index: pd.Index | None = None
    array: Floats | None = None

    @property
    def every_table(self) -> list[Table]:
        return [*self.tables.values(), *filter(None, [self.label_file])]


def make_table(frame: pd.DataFrame, source: str, index: Any = None, **beside: Any) -> Table:
    """Name a DataFrame's columns, and spread out cells of lists.

    A saved index, or else the `index` that is given, becomes the column `INDEX`, not free.
    """
    if frame.empty:
        raise InputError(f"{source}: there are no rows of data.")
    has_header = not frame.columns.equals(pd.RangeIndex(frame.shape[1]))
    columns: dict[str, pd.Series] = {}
    for place, (title, cells) in enumerate(frame.items(), 1):
        name = str(title).strip() if has_header else str(place)
        is_nameless = not (name and has_header)
        if is_nameless and "separator" in beside and cells.isna().all():
            continue  # Spreadsheets pad a text file's rows with empty cells.
        leads_others = not columns and place < frame.shape[1]
        if leads_others and INDEX_NAME.fullmatch(name):
            index = cells.array
        elif not name:
            raise InputError(f"{source}: column {place} has no name.")
        elif name in columns:
            raise InputError(f"{source}, column {name!r}: the name appears twice.")
        else:
            columns |= _spread(name, cells)
    free = tuple(columns)
    if index is not None:
        columns = {INDEX: pd.Series(index, frame.index)} | columns
    named = pd.DataFrame(columns, frame.index, copy=False)
    return Table(source, named, None if has_header else len(free), free, **beside)


def as_numbers(cells: pd.Series) -> Floats:
    """Return NaN for what is no number. A comma is a decimal comma, and 25% is 0.25."""
    if not pd.api.types.is_numeric_dtype(cells):
        texts = cells.astype(str).str.replace(",", ".").str.replace(r"\s*%", "e-2", regex=True)
        cells = pd.to_numeric(texts, errors="coerce")
    return cells.to_numpy(dtype=float, na_value=np.nan)


def _spread(name: str, cells: pd.Series) -> dict[str, pd.Series]:
    """Give a column of lists, or of their text, a column for each place."""
    first = cells.iloc[0]
    if isinstance(first, dict):
        return {name: cells.astype(str)}
    if isinstance(first, str) and VECTOR.fullmatch(first):
        cells = cells.str.strip("[] \n").str.split(r"[\s,;]+", regex=True)
    elif not isinstance(first, list | np.ndarray):
        return {name: cells}
    lists = [list(cell) if pd.api.types.is_list_like(cell) else [] for cell in cells]
    return dict(pd.DataFrame(lists, cells.index).add_prefix(f"{name}_").items())
