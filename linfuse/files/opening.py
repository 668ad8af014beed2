"""What the first lines of a text file say of its separator, its title and its header."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Callable
from statistics import median
from typing import Any

from linfuse._checks import InputError

_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+| ?%)?|nan|[-+]?inf", re.IGNORECASE)
_BELOW_ONE = re.compile(r"0?[.,]0*[1-9]|.*(e-|%)", re.IGNORECASE)
# Whether a column of that name, or position, holds ids or labels, and so stays text.
IsText = Callable[[str], object]
Rows = list[list[str]]


def read_opening(lines: list[str], is_text: IsText, of_labels: bool, path: str) -> Any:
    """Return the options by which pandas should read the file, its header and its title."""
    separator = max("\t;|, ", key=lambda s: _regularity(s, [*_split(lines, s).values()]))
    if not (numbered := _split(lines, separator)):
        raise InputError(f"{path}: the file is empty.")
    starts, rows = [*numbered, len(lines)], list(numbered.values())
    filled = [sum(map(bool, row)) for row in rows]
    wide = [count >= median(filled) for count in filled]
    top = next(n for n, (a, *_) in enumerate(rows) if wide[n] or not a or _NUMBER.fullmatch(a))
    header, place = rows[top], f"{path}, row {starts[top] + 1}"
    is_data = any(map(_NUMBER.fullmatch, header)) and not any(c and is_text(c) for c in header)
    named = len({a for a, *_ in rows[top:]}) == len(rows[top:]) and not _is_decimal(header[0])
    scored = of_labels or header[2:] or any(_is_decimal(row[-1]) for row in rows[top:])
    if top and len(rows[top - 1]) == len(header) - 1 and is_data and named and scored:
        top, header = top - 1, ["", *rows[top - 1]]  # R leaves out the name of its row names.
    elif not _is_header(header, rows[top + 1 :], is_text, of_labels, place):
        header = []
    names = header or [str(k + 1) for k in range(len(rows[top]))]
    if len(rows) > top + 1 and len(rows[top + 1]) > len(names):
        raise InputError(f"{place} has {len(names)} cells, but the next {len(rows[top + 1])}.")
    # Whatever is not plainly a column of decimals stays text, so that 007 is not 7.
    columns = enumerate(zip(*rows[top + bool(header) :]))
    decimals = {k: c for k, c in columns if any(map(_is_decimal, c)) and not is_text(names[k])}
    commas = separator == ";" and any("," in "".join(cells) for cells in decimals.values())
    options = {
        "sep": r"\s+" if separator == " " else separator,
        "decimal": "," if commas else ".",
        "skiprows": starts[top + bool(header)],
        "names": range(len(names)),
        "dtype": {k: str for k in range(len(names)) if k not in decimals},
    }
    return options, [" ".join(c.splitlines()) for c in header], rows[0][0] if top else None


def _split(lines: list[str], separator: str) -> dict[int, list[str]]:
    """Return the rows that are not empty, each under the count of the lines above it."""
    trimmed = (f"{line.strip()}\n" for line in lines) if separator == " " else lines
    reader = csv.reader(trimmed, delimiter=separator, skipinitialspace=True)
    rows = ((reader.line_num, [cell.strip() for cell in next(reader, [])]) for _ in lines)
    return {above: row for above, row in rows if any(row)}


def _regularity(separator: str, rows: Rows) -> tuple[int, int, float]:
    """A separator is the likelier the more rows it cuts alike, and into more numbers."""
    [(width, count)] = Counter(map(len, reversed(rows))).most_common(1) or [(1, 0)]
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for row in rows[-3:] for cell in row)
    cuts = width > 1 and (separator != " " or numbers)
    return (count, numbers, numbers / width) if cuts else (0, 0, 0)


def _is_decimal(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) and re.search(r"[.,%]|e[-+]", cell, re.IGNORECASE))


def _is_header(
    first: list[str], below: Rows, is_text: IsText, of_labels: bool, place: str
) -> bool:
    words = [cell for cell in first if cell and not _NUMBER.fullmatch(cell)]
    # A label recurs below, or an option gives its place. Neither holds for a column's name.
    recurring = {cell for row in below for cell, under in zip(first, row) if cell == under}
    unplaced = (word for word in words if of_labels or not is_text(str(first.index(word) + 1)))
    if any(is_text(word) and word not in recurring for word in unplaced):
        return True
    if of_labels and first[0]:
        return bool(words) and len(first) > 1 and not any(recurring)
    if any(_is_decimal(cell) and _BELOW_ONE.match(cell) for cell in first):
        return False
    if not first[0] and all(cell.lstrip("-").isdecimal() for cell in first[1:]):
        return len(set(first)) == len(first)  # A saved index has no name.
    # Whole numbers may be names: pandas calls an array's columns 0, 1, 2.
    cells = {cell for row in below for cell in row}
    if words or not all(map(str.isdecimal, first)) or len(set(first)) < len(first):
        return words == first or not recurring.issuperset(words)
    if first not in (["0"], ["0", "1"]):
        return not all(map(str.isdecimal, cells)) and first not in (["1"], ["1", "0"])
    # These two are probabilities as well, but pandas would write those as 0.0 and 1.0.
    if {"0", "1"} & cells:
        raise InputError(f"{place}: is this a header or data? Start with names, such as p_0.")
    warnings.warn(f"{place} is taken for a header.", stacklevel=2)
    return True
