"""The results as text and as HTML: a short summary, and the details. Names stay text."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING, NamedTuple

import pandas as pd

from linfuse.display.members import BIAS
from linfuse.display.words import change_text, gain_text, score_text
from linfuse.fusion.crossfit import Gain
from linfuse.fusion.metrics import METRICS
from linfuse.fusion.recipes import MIXED
from linfuse.reading.layout import Reading

if TYPE_CHECKING:
    from linfuse.results.comparison import Comparison
    from linfuse.results.explanation import Explanation

_WIDTH = 100
_DIGITS = "{:.4f}".format
_CLASSES_IN_A_SUMMARY, _CLASSES_IN_DETAIL = 3, 20


class Section(NamedTuple):
    """Some lines of text, and perhaps a title above them and a table below."""

    lines: Sequence[str] = ()
    table: pd.DataFrame | None = None
    title: str = ""


def as_text(sections: Sequence[Section]) -> str:
    """Set the sections for a terminal."""
    texts = []
    for lines, table, title in sections:
        parts = [
            textwrap.fill(line, _WIDTH, subsequent_indent="  ") for line in [title, *lines]
        ]
        if table is not None:
            parts.append(table.to_string(float_format=_DIGITS))
        texts.append("\n".join(filter(None, parts)))
    return "\n\n".join(filter(None, texts))


def as_html(
    summary: Sequence[Section], details: Sequence[Section], warnings: Sequence[str]
) -> str:
    """Set them for a notebook: any warnings, the summary, and the details in a fold."""
    html = [f"<p><strong>Warning.</strong> {escape(text)}</p>" for text in warnings]
    html += map(_html, summary)
    html += ["<details><summary>Details</summary>", *map(_html, details), "</details>"]
    style = "border-left: 3px solid #56B4E9; padding-left: 1em"
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">{"".join(html)}</div>'


def _html(section: Section) -> str:
    html = [f"<p><strong>{escape(section.title)}</strong></p>"] if section.title else []
    html += [f"<p>{escape(line)}</p>" for line in section.lines if line]
    if section.table is not None:
        html.append(section.table.to_html(float_format=_DIGITS, border=0))
    return "".join(html)


def comparison_summary(
    result: "Comparison", explanation: "Explanation | None" = None
) -> list[Section]:
    """Return the three answers, one table of the members, and how they were read."""
    table = _scores(result.members[result.metric])
    table["keep"] = ["yes" if name in result.kept else "no" for name in table.index]
    if explanation:
        table = table.join(_measures(explanation))
    findings = _findings(explanation) if explanation else []
    readings = describe(result.blend.readings, _CLASSES_IN_A_SUMMARY)
    if len(readings) > 1:
        readings = [f"{readings[0]} The details give the other members."]
    return [
        Section(result.paragraphs[0].split("\n")),
        Section(table=table),
        Section([*findings, *readings]),
    ]


def comparison_details(result: "Comparison") -> list[Section]:
    """Return every method's score, the recommended one's parameters, and the verdict."""
    _, on_weights, *on_class_shares = result.paragraphs
    gains = []
    for rival, gain in result.gains.drop(result.recommendation, errors="ignore").iterrows():
        # The oldest comparisons have no interval for some gains.
        text = change_text(gain.gain, result.metric)
        if not math.isnan(gain.low):
            text = gain_text(Gain(*gain), result.metric)
        gains.append(f"The recommended method's gain over the {rival} is {text}.")
    gains.append("A better score alone does not change the advice, as it may be due to chance.")
    parameters = None if result.parameters.empty else result.parameters
    sections = [
        Section(gains, result.table, "Every method, scored on rows that it was not fitted to"),
        Section(
            [*_on_parameters(result), *on_class_shares],
            parameters,
            f"The parameters of the recommended method, {result.recommendation}",
        ),
        Section(
            [on_weights, f"The verdict on plain weights is: {result.verdict}."],
            result.members,
            "The paper's question: do plain weights beat the simple average?",
        ),
    ]
    if result.sizes is not None:
        title = "What fewer members cost, against all of them, with the default method"
        sections.insert(1, Section(table=result.sizes, title=title))
    if readings := describe(result.blend.readings, _CLASSES_IN_DETAIL):
        sections.append(Section([*readings, *result.notes], title="How the members were read"))
    return sections


def _on_parameters(result: "Comparison") -> list[str]:
    recipe, lines = result.blend.recipe("recommended"), []
    if result.recommendation == MIXED:
        lines.append(
            f"The log-linear pool (powers and offsets) makes up {recipe.pool_share:.0%} of the "
            "result, and the calibrated weights the rest."
        )
    for title, values in {"Offsets": recipe.offsets, "Frequencies": recipe.constant}.items():
        if values:
            pairs = [
                f"{name} {value:z.2f}" for name, value in zip(result.blend.classes, values)
            ]
            lines.append(f"{title} by class: {_first_of(pairs, _CLASSES_IN_DETAIL)}.")
    if recipe.exponent:
        lines.append(f"The average's temperature is {1 / recipe.exponent:.2f}.")
    return lines


def explanation_summary(found: "Explanation") -> list[Section]:
    """Return the findings, and a table of the members."""
    table = _scores(found.members[found.metric])
    if found.metric != "error":
        table = table.join(_scores(found.members.error))
    return [Section(_findings(found)), Section(table=table.join(_measures(found)))]


def explanation_details(found: "Explanation") -> list[Section]:
    """Return the test of the equation, and each member's bias towards every class."""
    biases = found.members.filter(like=BIAS).rename(columns=lambda c: c.removeprefix(BIAS))
    return [
        Section([found.on_fit], title="How well the book's equation fits"),
        Section(
            table=biases, title="Each member's bias towards each class, in log probability"
        ),
    ]


def _findings(found: "Explanation") -> list[str]:
    return [sentence for sentence in found.sentences if sentence != found.on_fit]


def _scores(scores: pd.Series) -> pd.DataFrame:
    metric = str(scores.name)
    return scores.map(lambda value: score_text(value, metric)).to_frame(METRICS[metric])


def _measures(found: "Explanation") -> pd.DataFrame:
    """Return the measures behind the findings, each with its unit."""
    members = found.members
    biases = members.filter(like=BIAS)
    favoured = biases.idxmax(axis="columns").str.removeprefix(BIAS)
    largest = biases.max(axis="columns").map("{:.2f} for class ".format) + favoured
    columns = {
        "effective weight": members.say.map("{:.1%}".format),
        "least disagreement": members.differs.map("{:.1%} with ".format) + members.repeats,
        "largest bias (log prob.)": largest,
    }
    return pd.DataFrame(columns)


def describe(readings: Mapping[str, Reading], most_classes: int) -> list[str]:
    """Say how each member was read, in one line if they all agree."""
    lines = {name: _in_words(reading, most_classes) for name, reading in readings.items()}
    if len(different := set(lines.values())) == 1:
        return [f"Input read as: {different.pop()}."]
    return [f"{name} read as: {line}." for name, line in lines.items()]


def _in_words(reading: Reading, most_classes: int) -> str:
    where = "in column {}".format if reading.width else "in {!r}".format
    parts = [f"class {name} {where(column)}" for name, column in reading.columns.items()]
    shown = _first_of(parts, most_classes)
    if reading.predicted:
        (column,) = reading.columns.values()
        shown = f"the class that {reading.predicted!r} names {where(column)}"
    elif len(parts) > most_classes and not reading.width:
        shown = f"{len(parts)} classes, by their columns' names"
    ids = f"ids in {reading.id!r}" if reading.id else "no ids"
    labels = f"; labels in {reading.label!r}" if reading.label else ""
    return f"{reading.scale} of {shown}; {ids}{labels}"


def _first_of(parts: Sequence[str], most: int) -> str:
    return ", ".join(parts if len(parts) <= most else [*parts[: most - 1], "...", parts[-1]])
