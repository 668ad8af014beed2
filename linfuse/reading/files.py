"""From paths to tables of cells, whose rows have the numbers that messages quote."""

import io
import os
import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from glob import glob
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd
from pandas.io.common import get_handle
from tqdm import tqdm

from linfuse._checks import InputError
from linfuse.reading import names
from linfuse.reading.layout import Options, Request
from linfuse.reading.table import Opened, Table, make_table
from linfuse.reading.text import Opening, is_decimal, read_opening

MAX_FILE_BYTES, MAX_COLUMNS, MAX_CELLS = 200_000_000, 2_000, 50_000_000
MAX_MEMBERS, MAX_TOTAL_BYTES, MAX_TOTAL_CELLS = 200, 1_000_000_000, 250_000_000
_OPENING_LINES = 100
_NO_OPTIONS = Options()
_OTHER_FORMATS = ".npz .xlsx .xls .ods .pkl .pickle .joblib .feather .h5 .pt .rds .mat"


def are_paths(source: Any) -> bool:
    """Say whether this is a path, or a list of them."""
    items = source if isinstance(source, list | tuple) else [source]
    return bool(items) and all(isinstance(item, str | os.PathLike) for item in items)


def expanded(source: Any) -> list[Path]:
    """Return the paths, with any pattern expanded. A Windows shell leaves that to us."""
    paths: list[Path] = []
    for item in map(Path, source if isinstance(source, list | tuple) else [source]):
        matches = [] if item.exists() else sorted(glob(str(item)))
        paths += list(map(Path, matches)) or [item]
    return paths


def open_members(source: Any, request: Request, verbose: bool) -> Opened:
    """Open each member's table. New rows get the names that the members were saved under."""
    paths, fitted = expanded(source), request.fitted
    if len(paths) > MAX_MEMBERS or sum(path.stat().st_size for path in paths) > MAX_TOTAL_BYTES:
        raise InputError(f"The limits are {MAX_MEMBERS} files, {MAX_TOTAL_BYTES // 10**6} MB.")
    saved = fitted.members if fitted and not request.options.wide else []
    tables: dict[str, Table] = {}
    progress = tqdm(paths, "Reading", leave=False, delay=1, disable=not verbose)
    for path, stem in zip(progress, _names_of(paths, saved)):
        found = open_file(path, request.options)
        own = [f"{stem}_{at}" for at in range(len(found))] if _is_a_stack(path) else [stem]
        if fitted and len(paths) == 1 and _is_a_stack(path):
            own = fitted.names_for(len(found))
        for name, table in zip(own, found):
            if name in tables:
                raise InputError(f"{path}: another member is also called {name!r}. Rename one.")
            tables[name] = table
        if sum(table.cells.size for table in tables.values()) > MAX_TOTAL_CELLS:
            raise InputError(f"The limit is {MAX_TOTAL_CELLS:,} cells in all.")
    paired = {name: names.paired(name, saved, tables) for name in tables}
    notes = [f"{new} is taken for {old}." for new, old in paired.items() if new != old]
    return Opened({paired[name]: table for name, table in tables.items()}, notes=notes)


def open_labels(path: Path, request: Request, members: Any) -> Table:
    """Open a file of labels. A pattern for the members may have caught it by mistake."""
    table = open_table(path, request.options, of_labels=True)
    holds_labels_alone = table.cells.shape[1] <= (2 if table.has_header else 1)
    if holds_labels_alone and are_paths(members) and any(map(path.samefile, expanded(members))):
        raise InputError(f"{path}: the labels are also among the members' files.")
    return table


def open_table(
    path: Path, options: Options = _NO_OPTIONS, of_labels: bool = False, as_text: bool = False
) -> Table:
    """Open a file that holds one table."""
    table, *others = open_file(path, options, of_labels, as_text)
    if others:
        raise InputError(f"{path}: expected one table, got a 3-D array.")
    return table


def open_file(
    path: Path, options: Options, of_labels: bool = False, as_text: bool = False
) -> list[Table]:
    """Open a CSV, TSV, Parquet or .npy file, by its name. A 3-D array gives a table a member.

    With `as_text`, every cell of a text file stays as it was written.
    """
    suffixes = [suffix.lower() for suffix in path.suffixes[-2:]]
    if path.suffix.lower() in _OTHER_FORMATS.split():
        raise InputError(f"{path}: {path.suffix} is not read. Save it as CSV, Parquet or .npy.")
    try:
        _check_size(path, n_bytes=path.stat().st_size)
        if path.suffix.lower() == ".npy":
            return _open_array(path)
        if ".parquet" in suffixes or ".pq" in suffixes:
            return [_open_parquet(path)]
        return [_open_text(path, options, of_labels, as_text)]
    except (InputError, MemoryError):
        raise
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: this is not UTF-8 text. Save it as CSV UTF-8.") from error
    except Exception as error:  # Each format's library has errors of its own for damage.
        cause = str(error).strip() or type(error).__name__
        if "Python objects" in cause:
            cause += " Save it with .astype(float) or .astype(str)."
        raise InputError(f"{path}: cannot be read: {cause}") from error


def _names_of(paths: Sequence[Path], saved: Sequence[str]) -> list[str]:
    """Name each file by its stem, or by its folder if stems repeat or that name was saved."""
    packing = r"(?i)\.(gz|gzip|zip|bz2|xz)$"
    stems = [Path(re.sub(packing, "", path.name)).stem for path in paths]
    folders = [path.absolute().parent.name for path in paths]
    found = []
    for stem, folder in zip(stems, folders):
        is_saved_by_folder = folder in saved and names.paired(stem, saved, stems) not in saved
        found.append(folder if stems.count(stem) > 1 or is_saved_by_folder else stem)
    return found


def _is_a_stack(path: Path) -> bool:
    return path.suffix.lower() == ".npy" and np.lib.format.open_memmap(path, "r").ndim == 3


def _open_array(path: Path) -> list[Table]:
    array = np.lib.format.open_memmap(path, mode="r")
    if array.ndim not in (1, 2, 3) or array.dtype.kind not in "biufU" or not array.size:
        raise ValueError(f"expected (rows, classes) numbers, got {array.shape} {array.dtype}.")
    members = array if array.ndim == 3 else array.reshape(1, len(array), -1)
    n_members, n_rows, n_columns = members.shape
    _check_size(path, n_cells=array.size, n_columns=max(n_members, n_columns))
    frames = (pd.DataFrame(np.array(member), range(1, n_rows + 1)) for member in members)
    return [make_table(frame, str(path)) for frame in frames]


def _open_parquet(path: Path) -> Table:
    from pyarrow.parquet import read_metadata

    about = read_metadata(path)
    groups = [about.row_group(at) for at in range(about.num_row_groups)]
    n_cells = sum(g.column(c).num_values for g in groups for c in range(about.num_columns))
    _check_size(path, sum(g.total_byte_size for g in groups), n_cells, about.num_columns)
    frame = pd.read_parquet(path).rename(columns=str)
    only_counts = frame.index.identical(pd.RangeIndex(len(frame)))
    is_a_column_too = set(frame.index.names) <= set(frame.columns)
    frame = frame.reset_index(drop=only_counts or is_a_column_too)
    return make_table(frame.set_axis(range(1, len(frame) + 1)), str(path))


def _open_text(path: Path, options: Options, of_labels: bool, as_text: bool) -> Table:
    data = _unpacked(path).removeprefix(BOM_UTF8)
    _check_size(path, n_bytes=len(data))
    lines = list(
        islice(io.TextIOWrapper(io.BytesIO(data), "utf-8", newline=""), _OPENING_LINES)
    )
    opening = read_opening(lines, str(path), options, of_labels)
    width = len(opening.header or opening.data[0])
    _check_size(path, n_columns=width)

    decimals = {} if as_text else _decimal_columns(opening, options)
    has_commas = any("," in cell for column in decimals.values() for cell in column)
    # pandas miscounts the lines that it skips, unless they are plain.
    body = b"\n" * opening.skip + data[len("".join(lines[: opening.skip]).encode()) :]
    frame = pd.read_csv(
        io.BytesIO(body),
        sep=r"\s+" if opening.separator == " " else opening.separator,
        decimal="," if has_commas and opening.separator == ";" else ".",
        skiprows=opening.skip,
        nrows=MAX_CELLS // width + 1,
        names=range(width),
        # Whatever is not plainly a column of decimals stays text, so that 007 is not 7.
        dtype={at: str for at in range(width) if at not in decimals},
        # Only an empty cell is missing, so that NA can be an id. Empty rows keep their numbers.
        na_values=[""],
        keep_default_na=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        low_memory=False,
    )
    _check_size(path, n_cells=frame.size)
    frame = frame.set_axis(frame.index + opening.skip + 1).dropna(how="all")
    gap = _first_gap(data, frame.index, opening, width)
    if opening.header:
        frame = frame.set_axis(opening.header, axis="columns")
    return make_table(
        frame, str(path), title=opening.title, separator=opening.separator, gap=gap
    )


def _unpacked(path: Path) -> bytes:
    """Return a file's contents, up to one byte past the limit."""
    if path.suffix.lower() != ".zip":
        with get_handle(path, "rb", compression="infer", is_text=False) as opened:
            return opened.handle.read(MAX_FILE_BYTES + 1)
    with ZipFile(path) as archive:
        # The macOS Finder adds a folder of its own, and hidden files.
        held = [n for n in archive.namelist() if not re.search(r"^__MACOSX/|(^|/)\.|/$", n)]
        if len(held) != 1:
            raise InputError(f"{path}: a zip must hold one file, and this has {held[:10]}.")
        with archive.open(held[0]) as file:
            return file.read(MAX_FILE_BYTES + 1)


def _decimal_columns(opening: Opening, options: Options) -> dict[int, Sequence[str]]:
    """Return the first cells of each column of decimals, by its place."""
    decimals: dict[int, Sequence[str]] = {}
    for at, column in enumerate(zip(*opening.data)):
        name = opening.header[at] if opening.header else str(at + 1)
        if any(map(is_decimal, column)) and not options.is_text(name):
            decimals[at] = column
    return decimals


def _first_gap(data: bytes, filled: pd.Index, opening: Opening, width: int) -> int | None:
    """Return the first empty row that may be a row of missing values. `filled` has the rest."""
    if filled.empty:
        return None
    if width == 1 and (quoted := re.search(rb'(?m)^""\r?$', data)):
        return data.count(b"\n", 0, quoted.start()) + 1  # So pandas writes a lone NaN.
    empty = pd.RangeIndex(filled[0], filled[-1]).difference(filled)
    if empty.empty:
        return None
    if width == 1:
        is_double_spaced = len(filled) > 2 and set(np.diff(filled)) == {2}
        return None if is_double_spaced else int(empty[0])
    # A row of missing values still has its separators.
    lines = data.splitlines()
    return next((int(n) for n in empty if opening.separator.encode() in lines[n - 1]), None)


def _check_size(path: Path, n_bytes: int = 0, n_cells: int = 0, n_columns: int = 0) -> None:
    if n_bytes > MAX_FILE_BYTES or n_cells > MAX_CELLS or n_columns > MAX_COLUMNS:
        size = f"{MAX_FILE_BYTES // 10**6} MB unpacked, with {MAX_COLUMNS} columns"
        raise InputError(f"{path}: the limit is {size} and {MAX_CELLS:,} cells.")
