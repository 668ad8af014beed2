"""From prediction files to a comparison or a blend, by way of DataFrames and one reading."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from linfuse._checks import InputError
from linfuse.files.tables import read_tables
from linfuse.fusion.comparison import Comparison, compare
from linfuse.fusion.saved import Blend
from linfuse.reading import names
from linfuse.reading.layout import Layout
from linfuse.reading.members import MAX_MEMBERS, Finder
from linfuse.reading.resolver import Predictions, resolve
from linfuse.reading.table import Table

MAX_TOTAL_BYTES = 1_000_000_000
_NO_WEIGHT, _PLAIN = 1e-8, Layout()
Paths = Sequence[Path]


@dataclass
class Labelled(Predictions):
    """Predictions with their labels, and the options that they were read by."""

    layout: Layout = _PLAIN

    def compare(
        self, metric: str = "error", worthwhile: float = 0.05, verbose: bool = False
    ) -> Comparison:
        """Run `linfuse.compare`. Its blend remembers how the files were read."""
        if len(self.names) < 2:
            raise InputError("Give at least two members: a file each, or one file and --wide.")
        result = compare(self, metric=metric, worthwhile=worthwhile, verbose=verbose)
        return replace(result, blend=replace(result.blend, options=asdict(self.layout)))


def read_table(path: Path, layout: Layout = _PLAIN, of_labels: bool = False) -> Table:
    """Read a file that holds one table."""
    first, *others = read_tables(path, layout.is_text, of_labels)
    if others:
        raise InputError(f"{path}: expected one table, got a 3-D array.")
    return Table(first, str(path), layout)


def read_labelled(
    paths: Paths, layout: Layout, labels_path: Path | None = None, verbose: bool = False
) -> Labelled:
    """Read predictions with their labels, which are in the same files or in `labels_path`."""
    sheet = read_table(labels_path, layout, True) if labels_path else None
    bare = sheet and sheet.cells.shape[1] <= 1 + sheet.has_header
    if labels_path and bare and any(map(labels_path.samefile, paths)):
        raise InputError(f"{labels_path}: the labels are also among the members' files.")
    found = resolve(_open(paths, layout, verbose), Finder(layout), sheet)
    return Labelled(**vars(found), layout=layout)


def read_unlabelled(
    paths: Paths, layout: Layout, classes: list[str], verbose: bool = False
) -> Predictions:
    """Read predictions of the given classes, in that order, ignoring any labels."""
    finder = Finder(replace(layout, positive=None), classes, usual=layout.positive)
    return resolve(_open(paths, finder.layout, verbose), finder)


def blend_files(
    saved: Blend, use: str, paths: Paths, layout: Layout, submit: str | None, verbose: bool
) -> tuple[pd.DataFrame, Predictions]:
    """Return the blend, and the members as they were read."""
    recipe, finder = saved.recipe(use), saved.finder(layout)
    found = resolve(_open(paths, finder.layout, verbose), finder)
    members = [names.paired(name, saved.weights, found.names) for name in found.names]
    used = [m for m, w in zip(saved.weights, recipe.weights) if w > _NO_WEIGHT or recipe.powers]
    if missing := [member for member in used if member not in members]:
        hint = "A member is named by its file's stem or, with --wide, by its column."
        raise InputError(f"The members {missing} are missing; got {found.names}. {hint}")
    if extra := [member for member in members if member not in saved.weights]:
        raise InputError(f"There is no saved weight for {extra}, only {list(saved.weights)}.")
    found.notes += [f"{a} is taken for {b}." for a, b in zip(found.names, members) if a != b]
    # Any file can stand in for a member of no weight.
    order = [members.index(name) if name in members else 0 for name in saved.weights]
    table = pd.DataFrame(recipe.apply(found.probabilities[order]), columns=saved.classes)
    if column := submit or _submitted_column(saved, found):
        if len(saved.classes) != 2:
            raise InputError(f"--submit writes one class of two, not of {saved.classes}.")
        later = (names.conventional_pair(saved.classes) or saved.classes)[1]
        positive = finder.layout.positive or finder.usual or later
        table = table[names.spelling(positive, saved.classes)].to_frame(column)
    if found.ids is not None:
        table.insert(0, str(found.ids.name), found.ids.to_numpy(), allow_duplicates=True)
    return table, found


def _submitted_column(saved: Blend, found: Predictions) -> str | None:
    """Return the label's name, if every member has just one score, under that name."""
    column, *others = {c for reading in found.readings.values() for c in reading.used()}
    label = saved.label_column or saved.options.get("label_column") or ""
    named = names.LABEL_NAME.fullmatch(column) or column.casefold() == label.casefold()
    return column if named and not others and not column.isdecimal() else None


def _open(paths: Paths, layout: Layout, verbose: bool) -> dict[str, Table]:
    """Name each table by its file's stem, or by its folder where the stems are the same."""
    if len(paths) > MAX_MEMBERS or sum(path.stat().st_size for path in paths) > MAX_TOTAL_BYTES:
        raise InputError(f"The limits are {MAX_MEMBERS} files, {MAX_TOTAL_BYTES // 10**6} MB.")
    stems = [Path(re.sub(r"(?i)\.(gz|zip|bz2|xz)$", "", path.name)).stem for path in paths]
    tables, progress = {}, tqdm(paths, "Reading", leave=False, delay=1, disable=not verbose)
    for path, stem in zip(progress, stems):
        stem = path.absolute().parent.name if stems.count(stem) > 1 else stem
        for at, frame in enumerate(frames := read_tables(path, layout.is_text)):
            if (name := stem + f"_{at}" * (len(frames) > 1)) in tables:
                raise InputError(f"{path}: another member is also called {name!r}. Rename one.")
            tables[name] = Table(frame, str(path), layout)
        if sum(table.cells.size for table in tables.values()) > MAX_TOTAL_BYTES // 4:
            raise InputError(f"The limit is {MAX_TOTAL_BYTES // 4:,} cells in all.")
    return tables
