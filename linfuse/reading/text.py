"""What the first lines of a text file say of its separator, its title and its header."""

import csv
import re
from collections import Counter
from statistics import median
from typing import NamedTuple

from linfuse._checks import InputError
from linfuse.reading.layout import Options
from linfuse.reading.table import VECTOR

_SEPARATORS = "\t;|, "
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+| ?%)?|nan|[-+]?inf", re.IGNORECASE)
_WITH_A_COMMA = re.compile(r"-?\d+(,\d+)?([eE]-\d+)?")
# What follows the comma here is no count and no label.
_NO_WHOLE_NUMBER = re.compile(r",0\d|,\d{6}|[eE]")

Row = list[str]


class Opening(NamedTuple):
    """How a file begins. `header` may be empty, and `skip` lines precede the data."""

    separator: str
    title: str | None
    header: Row
    skip: int
    data: list[Row]


def read_opening(lines: list[str], source: str, options: Options, of_labels: bool) -> Opening:
    """Find the separator, pass over any title, and tell a header from a first row of data."""
    lines = [line.removeprefix("# ") for line in lines[:1]] + lines[1:]  # NumPy's header.
    separator = _separator(lines, source, holds_logits=options.logits and not of_labels)
    numbered = _split(lines, separator)
    if not numbered:
        raise InputError(f"{source}: the file is empty.")
    starts, rows = [*numbered, len(lines)], list(numbered.values())

    top = _first_row_of_the_table(rows)
    place = f"{source}, row {starts[top] + 1}"
    if top and _lacks_row_names(rows[top - 1], rows[top:], options, of_labels):
        top, header = top - 1, ["", *rows[top - 1]]
    elif of_labels:
        header = rows[top] if _heads_labels(rows[top], rows[top + 1 :], options) else []
    else:
        header = rows[top] if _heads_members(rows[top], rows[top + 1 :], options, place) else []

    first_of_data = top + 1 if header else top
    width = len(header or rows[top])
    if len(rows) > top + 1 and len(rows[top + 1]) > width:
        raise InputError(f"{place} has {width} cells, but the next {len(rows[top + 1])}.")
    return Opening(
        separator=separator,
        title=rows[0][0] if top else None,
        header=[" ".join(name.splitlines()) for name in header],
        skip=starts[first_of_data],
        data=rows[first_of_data:],
    )


def is_decimal(cell: str) -> bool:
    """Say whether a cell is written as a number that need not be whole."""
    return bool(_NUMBER.fullmatch(cell) and re.search(r"[.,%]|e[-+]", cell, re.IGNORECASE))


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or VECTOR.fullmatch(cell))


def _split(lines: list[str], separator: str) -> dict[int, Row]:
    """Return the rows that are not empty, each under the count of the lines above it."""
    if separator == " ":
        lines = [f"{line.strip()}\n" for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, lines_above = {}, 0
    for cells in reader:
        row = [cell.strip() for cell in cells]
        if any(row):
            rows[lines_above] = row
        lines_above = reader.line_num
    return rows


def _separator(lines: list[str], source: str, holds_logits: bool) -> str:
    """Return the likeliest separator. A comma within a list or a number is none."""
    if _is_one_column_with_commas(lines, source, holds_logits):
        return ";"
    masked = [VECTOR.sub("0", line) for line in lines]
    return max(_SEPARATORS, key=lambda separator: _regularity(masked, separator))


def _is_one_column_with_commas(lines: list[str], source: str, holds_logits: bool) -> bool:
    """Say whether 0,25 is one number, as a spreadsheet saves it, and not two whole ones."""
    rows = [line.strip() for line in lines if line.strip('"\r\n ')]
    if rows and "," not in rows[0]:
        rows = rows[1:]  # That may be the column's name.
    if not (rows and all(map(_WITH_A_COMMA.fullmatch, rows))):
        return False
    are_shares = all(re.match(r"0,|[01]$", row) for row in rows) and max(map(len, rows)) > 3
    are_decimals = are_shares or any(map(_NO_WHOLE_NUMBER.search, rows))
    if holds_logits and not are_decimals and any("," in row for row in rows):
        raise InputError(
            f"{source}: is {rows[0]!r} one logit or two? Save the file with decimal points."
        )
    return are_decimals


def _regularity(lines: list[str], separator: str) -> tuple[int, int, float]:
    """A separator is the likelier the more rows it cuts alike, and into more numbers."""
    rows = list(_split(lines, separator).values())
    widths = Counter(len(row) for row in reversed(rows))
    width, rows_alike = max(widths.items(), key=lambda pair: pair[1], default=(1, 0))
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for row in rows[-3:] for cell in row)
    if width == 1 or (separator == " " and not numbers):
        return 0, 0, 0
    return rows_alike, numbers, numbers / width


def _first_row_of_the_table(rows: list[Row]) -> int:
    """Pass over titles: rows that start with a word, and fill fewer cells than most."""
    filled = [sum(map(bool, row)) for row in rows]
    usual = median(filled)

    def is_title(at: int) -> bool:
        start = rows[at][0]
        return filled[at] < usual and bool(start) and not _is_number(start)

    return next(at for at in range(len(rows)) if not is_title(at))


def _lacks_row_names(above: Row, rows: list[Row], options: Options, of_labels: bool) -> bool:
    """Say whether the short row `above` is a header of R's, which skips the rows' names."""
    first = rows[0]
    if len(above) != len(first) - 1 or not any(map(_is_number, first)):
        return False
    if any(cell and options.is_text(cell) for cell in first):
        return False
    names_differ = len({row[0] for row in rows}) == len(rows)
    if not names_differ or is_decimal(first[0]):
        return False
    # Two columns of counts under a title of one cell look the same, but have no score.
    return of_labels or len(first) > 2 or any(is_decimal(row[-1]) for row in rows)


def _heads_labels(first: Row, below: list[Row], options: Options) -> bool:
    """Say whether the first row of a file of labels is a header. A label recurs below."""
    recurring = _recurring(first, below)
    words = [cell for cell in first if cell and not _is_number(cell)]
    if any(options.is_text(word) for word in words if word not in recurring):
        return True
    if first == ["0"] and (options.label == "0" if options.label else options.header):
        return True  # That is pandas' name for a column that had none.
    if not first[0]:
        return True  # A saved index has no name.
    return bool(words) and len(first) > 1 and not any(recurring)


def _heads_members(first: Row, below: list[Row], options: Options, place: str) -> bool:
    """Say whether the first row of a member's file is a header, or ask."""
    if _has_a_name(first, below, options):
        return True
    if options.header is not None:
        return options.header
    numbers = [cell for cell in first if _is_number(cell)]
    are_whole = all(cell.removeprefix("-").isdecimal() for cell in numbers)
    # The names of classes differ, and no tool calls its columns 1, or 1 and 0.
    if not are_whole or len(set(numbers)) < len(numbers) or first in (["1"], ["1", "0"]):
        return False
    # A saved index has no name, and pandas calls an array's columns 0, 1, 2.
    if not first[0] or numbers == [str(k) for k in range(max(len(numbers), 3))]:
        return True
    raise InputError(
        f"{place}: is this a header or data? Say which with --header or --no-header.",
        [("--header",), ("--no-header",)],
    )


def _has_a_name(first: Row, below: list[Row], options: Options) -> bool:
    """Say whether some cell can only be a name: a role's, or a word above numbers."""
    recurring = _recurring(first, below)
    for at, cell in enumerate(first):
        if not cell or _is_number(cell) or cell in recurring:
            continue
        if options.is_text(str(at + 1)):
            continue  # An option gives this place to the labels or the ids.
        column = [row[at] for row in below if len(row) > at and row[at]]
        if options.is_text(cell) or any(map(is_decimal, column)):
            return True
        if column and all(map(_is_number, column)):
            return True
    return not any(map(_is_number, first))


def _recurring(first: Row, below: list[Row]) -> set[str]:
    """Return the cells of the first row that occur again in their own column."""
    return {cell for row in below for cell, under in zip(first, row) if cell == under}
