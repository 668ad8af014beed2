"""A benchmark's table as text and as a figure."""

from itertools import cycle
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from linfuse.fusion.metrics import METRICS

_ESTIMATES = ["difference", "low", "high"]
_LOOKS = [("#E69F00", "^"), ("#009E73", "s"), ("#0072B2", "o"), ("#CC79A7", "D")]


def as_text(table: pd.DataFrame, metric: str) -> str:
    """Return a short explanation, and then a table for each combiner."""
    estimates, what = _in_units(table, metric)
    digits = 2 if metric == "error" else 3
    cells = estimates.apply(_cell, axis=1, digits=digits)
    parts = [
        fill(
            f"Each cell is the combiner's test {what} minus the baseline's, so a negative "
            "value means that the combiner is better. It is a mean over data sets, with a 95% "
            "confidence interval.",
            width=88,
        )
    ]
    for combiner in table.index.unique("combiner"):
        parts.append(f"{combiner}\n{_by_rows(cells.xs(combiner), ['kind', 'baseline'])}")
    counts = table["data sets"].groupby(["kind", "rows"]).first().astype(str)
    return "\n\n".join([*parts, f"Number of data sets\n{_by_rows(counts, ['kind'])}"])


def plot(table: pd.DataFrame, metric: str) -> Figure:
    """Draw each difference with its interval."""
    estimates, what = _in_units(table, metric)
    combiners, baselines, kinds = map(table.index.unique, ["combiner", "baseline", "kind"])
    sizes = sorted(table.index.unique("rows"))
    looks = dict(zip(sizes, cycle(_LOOKS)))
    shifts = dict(zip(sizes, np.linspace(-0.5, 0.5, len(sizes) + 2)[1:]))
    figure = Figure(figsize=(6.6, 1 + 2.3 * len(combiners)), layout="constrained")
    axes = figure.subplots(len(combiners), len(kinds), sharex="col", sharey=True, squeeze=False)
    handles = {}
    for (combiner, kind, size), part in estimates.groupby(["combiner", "kind", "rows"]):
        ax = axes[combiners.get_loc(combiner), kinds.get_loc(kind)]
        (colour, marker), places = looks[size], np.arange(len(part)) + shifts[size]
        ax.hlines(places, part.low, part.high, color=colour)
        (handles[size],) = ax.plot(part.difference, places, marker, color=colour, markersize=4)
        ax.axvline(0, color="black", linewidth=0.7)
        ax.set_title(f"{combiner}\n{kind} members", fontsize="medium", parse_math=False)
    axes[0, 0].set_yticks(range(len(baselines)), baselines)
    axes[0, 0].invert_yaxis()
    figure.supxlabel(f"The combiner's {what} minus the baseline's", fontsize="medium")
    labels = [f"{size} labelled examples" for size in sizes]
    figure.legend(
        [handles[size] for size in sizes], labels, loc="outside upper center", ncols=3
    )
    return figure


def _in_units(table: pd.DataFrame, metric: str) -> tuple[pd.DataFrame, str]:
    if metric == "error":
        return 100 * table[_ESTIMATES], "error (in percentage points)"
    return table[_ESTIMATES], METRICS[metric]


def _cell(line: pd.Series, digits: int) -> str:
    mean, low, high = (f"{value:+z.{digits}f}" for value in line)
    return mean if np.isnan(line.low) else f"{mean} ({low} to {high})"


def _by_rows(cells: pd.Series, index: list[str]) -> str:
    """Lay out cells with a column for each number of labelled examples."""
    wide = (
        cells.rename("cell")
        .reset_index()
        .pivot_table("cell", index, "rows", "first", sort=False)
    )
    wide = wide.sort_index(axis=1).rename(columns="{} labelled examples".format)
    in_order = wide.loc[cells.index.unique("kind")]
    return in_order.rename_axis(columns=None).to_string(na_rep="")
