"""A table of numbers, text and intervals, for the page and for download."""

import re

import pandas as pd

from linfuse.companion import markup
from linfuse.companion.intervals import Interval

_NUMBER = r"([-+]?\d+(?:\.\d+)?)"
_FORMATTED = re.compile(rf"{_NUMBER}(?: \({_NUMBER}\sto\s{_NUMBER}\))?")


def as_markdown(table: pd.DataFrame, digits: int | None) -> str:
    """Return the table as the page shows it."""

    def cell(value: object) -> str:
        if isinstance(value, float | Interval):
            value = round(value, 12) if isinstance(value, float) else value
            text = "" if value != value else format(value, _spec(digits))
            return text.replace("-", "−").replace(" to ", "\N{NBSP}to\N{NBSP}")
        return str(value)

    labels = table.index.to_frame().to_numpy(object)
    cells = table.astype(object).map(cell).to_numpy()
    header = [*(name or "" for name in table.index.names), *table]
    return markup.pipe_table(header, ([*a, *b] for a, b in zip(labels, cells)))


def as_csv(table: pd.DataFrame, digits: int | None) -> str:
    """Return the page's numbers, with a column for each end of an interval."""

    def cell(value: object, whole: object) -> object:
        """Format a number, which may be one end of the interval `whole`."""
        if not isinstance(value, float) or value != value:
            return value
        decimals = whole.decimals if digits is None and isinstance(whole, Interval) else digits
        # Rounded first, as an interval's ends are, so that a tie goes the same way.
        return format(round(value, 12), _spec(decimals))

    columns = {}
    for name, cells in table.items():
        ends = list(map(_ends, cells))
        parts = ("", " (low)", " (high)")[: 3 if any(e[1] is not None for e in ends) else 1]
        for at, part in enumerate(parts):
            columns[f"{name}{part}"] = [cell(end[at], whole) for end, whole in zip(ends, cells)]
    return pd.DataFrame(columns, index=table.index).to_csv(lineterminator="\n")


def _spec(digits: int | None) -> str:
    return "" if digits is None else f"z.{digits}f"


def _ends(value: object) -> tuple[object, ...]:
    """Return a cell's value and its ends. As on the page, an interval of no width has none."""
    if isinstance(value, Interval):
        return value if value.low != value.high else (value.mean, None, None)
    # A chapter formats a number itself where one column needs other digits than the rest.
    if isinstance(value, str) and (parts := _FORMATTED.fullmatch(value.replace("−", "-"))):
        return parts.groups()
    return value, None, None


def intervals_in(table: pd.DataFrame) -> dict[str, Interval]:
    """Return each cell that is an interval, labelled by its row and column."""
    rows = [", ".join(map(str, row)) for row in table.index.to_frame().to_numpy(object)]
    return {
        f"{row}: {column}": value
        for column, cells in table.items()
        for row, value in zip(rows, cells)
        if isinstance(value, Interval)
    }
