"""Where a command may write, and a table as the bytes of a file."""

import csv
import io
import os
import re
import warnings
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from stat import S_IWUSR

import numpy as np
import pandas as pd

from linfuse._checks import InputError

# Text that a spreadsheet would run: a sign counts unless a plain number follows.
_FORMULA = re.compile(r"[=@\t\r]|[-+](?!(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\Z)")


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Refuse an output that cannot be written, or that the command also reads."""
    taken = {path.resolve() for path in inputs}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"{path}: this command already uses that file. Choose another.")
        if not path.parent.is_dir() or (path.exists() and not path.is_file()):
            raise InputError(f"{path}: name an ordinary file in a folder that exists.")
        # The system lets an administrator write to anything, so the mode is asked too.
        if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & S_IWUSR):
            raise InputError(f"{path} is read-only, so it is left alone.")
        taken.add(path.resolve())


def as_bytes(table: pd.DataFrame, name: str, verbatim: bool) -> bytes:
    """Return a file of the kind that its name says. An array holds only the numbers."""
    name, file = name.lower(), io.BytesIO()
    is_parquet = name.endswith((".parquet", ".pq"))
    if name.endswith(".npy"):
        np.save(file, table.select_dtypes("number").to_numpy())
    elif is_parquet and find_spec("pyarrow"):
        table.to_parquet(file, index=False)
    elif is_parquet or name.endswith((".zip", ".bz2", ".xz", ".npz", ".xlsx")):
        raise InputError(f"{name}: write .csv, .tsv, .csv.gz, .npy, or .parquet with pyarrow.")
    else:
        texts = [*table.columns, *table.select_dtypes(exclude="number").to_numpy().ravel()]
        safe = table if verbatim else _without_formulas(table, texts)
        safe.to_csv(
            file,
            sep="\t" if ".tsv" in Path(name).suffixes else ",",
            index=False,
            float_format="%.12g",
            lineterminator="\n",
            # Python's writer leaves a lone carriage return unquoted.
            quoting=csv.QUOTE_ALL if "\r" in "".join(texts) else csv.QUOTE_MINIMAL,
            compression={"method": "gzip", "mtime": 0} if name.endswith(".gz") else None,
        )
    return file.getvalue()


def _without_formulas(table: pd.DataFrame, texts: list[str]) -> pd.DataFrame:
    """Put an apostrophe before each of these texts that a spreadsheet would run."""
    safe = {text: f"'{text}" for text in filter(_FORMULA.match, texts)}
    if not safe:
        return table
    warnings.warn(
        "Names that a spreadsheet would run as formulas start with an apostrophe. To keep them "
        "as they are, add --verbatim.",
        stacklevel=2,
    )
    return table.map(lambda cell: safe.get(cell, cell)).rename(columns=safe)
