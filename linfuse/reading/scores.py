"""A lone score for two classes: of which class it is, and on what scale."""

from scipy.special import comb

from linfuse._checks import Floats
from linfuse.reading import columns, names
from linfuse.reading.layout import COUNTS, PERCENTAGES, PROBABILITIES, Reading
from linfuse.reading.table import Table


def read_lone(table: Table, name: str, classes: list[str], old: Reading, usual: str) -> Reading:
    """Read a column as of the class that an option or its name says, or the `usual` one."""
    layout, named = table.layout, class_in_name(table, name, classes)
    wanted = layout.predicted or old.predicted
    new = Reading({classes[1]: name}, old.scale, table.find(wanted))
    if new.scale == COUNTS:  # One number has no sum, so it is out of 100 or of 1.
        new.scale = PERCENTAGES if table.numbers(name).max() > 1 else PROBABILITIES
    if wanted and not new.predicted:
        raise table.fault(f"{name!r} needs its column of classes, {wanted!r}.")
    if not (wanted or named or old.columns or layout.wide or layout.columns):
        score = columns.probabilities(table, new, classes)[:, 1]
        new.predicted = _decided_by(table, name, score, classes)
    if not (own := layout.positive or named or usual or (new.predicted and classes[1])):
        problem = f"is this the probability of {classes[0]!r} or of {classes[1]!r}?"
        raise table.fault(f"{problem} Use --positive.", column=name, positive=classes)
    return Reading({names.spelling(own, classes): name}, new.scale, new.predicted)


def class_in_name(table: Table, name: str, classes: list[str]) -> str | None:
    """A 0 may only be pandas' name for a column that had none, and a member's is no class."""
    tells = table.has_header and name != "0" and not table.layout.wide
    return names.named_class(name, classes) if tells else None


def _decided_by(table: Table, name: str, score: Floats, classes: list[str]) -> str | None:
    """Return a column of decisions, if they fit only a score of the decided class."""
    sure, high = bool(names.CONFIDENCE.fullmatch(name)), score.min() >= 0.5
    for other in filter(names.DECISION_NAME.search, table.cells):
        values = table.cells[other].dropna().unique()[:3]
        seen = {names.spelling(str(value), classes) for value in values}
        if other in (name, table.label) or not set() < seen <= set(classes):
            continue
        # Either way, the decisions must be a cut on one class's probability.
        chosen = columns.decisions(table, other, classes) == classes[1]
        sides = sorted(filter(len, (score[chosen], score[~chosen])), key=min)
        fits = sides[0].min() + (sides[1].min() if sides[1:] else 0.5) >= 1 - 1e-6
        # Where every score is high, a few rows may fall either side of a cut by chance.
        split_by_chance = high and (sure or comb(len(score), len(sides[0])) <= 20)
        taken = fits and (split_by_chance or sides[0].max() > sides[-1].min())
        if fits and taken != sure:
            doubt = f"{name!r} is {'' if taken else 'not '}taken for the score of the class in"
            table.warn(f"{doubt} {other!r}. Settle it with --predicted or --columns.")
        if taken:
            return other
    if high and len(score) >= 30:
        doubt = f"{name!r} is never under 0.5. If it is the predicted class's score, "
        table.warn(doubt + "name that class's column with --predicted.")
    return None
