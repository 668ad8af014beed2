"""A comparison and an explanation as figures. Members' names always stay text."""

from typing import TYPE_CHECKING

import pandas as pd

from linfuse.fusion.metrics import METRICS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from linfuse.results.comparison import Comparison
    from linfuse.results.explanation import Explanation

_BLUE, _SKY = "#0072B2", "#56B4E9"


def of_comparison(result: "Comparison") -> "Figure":
    """Draw the recommended method's gains, above its parameters."""
    from matplotlib.figure import Figure

    own, recipe = result.parameters, result.blend.recipe("recommended")
    panels: list[list[pd.Series]] = [[own[column] for column in own]]
    if by_class := recipe.offsets or recipe.constant:
        title = "offset" if recipe.offsets else "frequency"
        values = pd.Series(by_class, result.blend.classes, name=f"{title} of each class")
        panels.append([values[values.abs().rank(ascending=False, method="first") <= 20]])
    panels = [row for row in panels if row]
    heights = [1.6, *(0.22 * len(row[0]) + 0.7 for row in panels)]
    if result.sizes is not None:
        heights.append(2.2)
    figure = Figure(figsize=(6.4, sum(heights)), layout="constrained")
    top, *below = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    ax, gains = top.subplots(), result.gains
    ax.axvline(0, color="grey", linestyle=":")
    ax.hlines("over the " + gains.index, gains.low, gains.high, color=_BLUE)
    ax.plot(gains.gain, "over the " + gains.index, "o", color=_BLUE)
    ax.set(title=f"Recommendation: {result.recommendation}", ylim=(len(gains) - 0.4, -0.6))
    ax.set_xlabel(f"Gain in {METRICS[result.metric]}, with 95% interval")
    for part, row in zip(below, panels):
        for ax, values in zip(part.subplots(1, len(row), sharey=True, squeeze=False)[0], row):
            _draw_bars(ax, values)
    if result.sizes is not None:
        _draw_sizes(below[-1].subplots(), result.sizes, result.metric)
    return figure


def _draw_bars(ax: "Axes", values: pd.Series) -> None:
    """Draw a bar for each member or class, from the top down."""
    ax.barh(range(len(values)), values, color=_SKY)
    ax.axvline(0, color="grey", linewidth=0.7)
    names = [n if len(n) <= 30 else f"{n[:12]}…{n[-17:]}" for n in values.index]
    ax.set_yticks(range(len(values)), names, parse_math=False)
    ax.set(xlabel=str(values.name).capitalize(), ylim=(len(values) - 0.4, -0.6))


def _draw_sizes(ax: "Axes", sizes: pd.DataFrame, metric: str) -> None:
    """Each bar is the interval for the difference from all the members, the dotted line."""
    places, scores = range(len(sizes)), sizes[metric]
    ax.axhline(scores.iloc[-1], color="grey", linestyle=":")
    ax.errorbar(places, scores, sizes.high - sizes.costs, fmt="o-", color=_BLUE)
    ax.set_xticks(places, list(map(str, sizes.index)))
    ax.set(xlabel="Number of members", ylabel=f"Held-out {METRICS[metric]}")


def of_explanation(found: "Explanation") -> "Figure":
    """Draw the members, above the test of the equation."""
    from matplotlib.figure import Figure

    members, trials = found.members, 100 * found.trials
    heights = [0.22 * len(members) + 0.9, 2.6]
    figure = Figure(figsize=(6.4, sum(heights)), layout="constrained")
    top, bottom = figure.subfigures(2, height_ratios=heights, squeeze=False)[:, 0]
    errors, weights, overlap = top.subplots(1, 3, sharey=True, squeeze=False)[0]
    _draw_bars(errors, (100 * members.error).rename("error (%)"))
    _draw_bars(weights, (100 * members.say).rename("effective\nweight (%)"))
    _draw_bars(overlap, (100 * members.differs).rename("least\ndisagreement (%)"))
    weights.axvline(100 / len(members), color="black", linestyle=":")

    ax = bottom.subplots()
    ax.plot(trials.predicted, trials.measured, "o", color=_BLUE, alpha=0.6)
    ax.axline((trials.measured.mean(),) * 2, slope=1, color="black", linestyle=":")
    ax.set(xlabel="Error that the equation predicts (%)", ylabel="Measured error (%)")
    ax.set_title("The book's equation, tried on random weights")
    return figure
