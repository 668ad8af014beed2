"""Values that suggest another meaning than the names gave. They refuse, and never choose."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from linfuse._checks import Floats, sum_tolerance
from linfuse.reading import names, scales
from linfuse.reading.columns import classes_in, holds_classes, skipping
from linfuse.reading.layout import LOGITS, PERCENTAGES, PROBABILITIES, Reading, Request
from linfuse.reading.members import Member
from linfuse.reading.scores import own_or_decided
from linfuse.reading.table import Table

# A few logits or percentages may all lie between 0 and 1 by chance.
_ROWS_TO_DOUBT_A_SAVED_SCALE = 10
# A probability may overshoot a little, so percentages must reach further than this.
_LEAST_TOP_PERCENTAGE = 2
_FRACTION = r"(?<![\w.,])0?[.,]\d*[1-9]"


def of_columns(table: Table, member: Member, known: Sequence[str], request: Request) -> None:
    """Stop if a column may be no class, or the numbers may be on another scale."""
    reading = member.reading
    unlabelled = [column for name, column in reading.columns.items() if name not in known]
    is_an_array = request.in_python and not table.has_header
    if unlabelled and member.is_by_name and not (reading.is_lone or is_an_array):
        _refuse_stray_columns(table, reading, unlabelled)
    if reading.scale in (LOGITS, PERCENTAGES) and not request.scale_is_stated:
        _refuse_other_scale(table, member, request)


def _refuse_stray_columns(table: Table, reading: Reading, unlabelled: list[str]) -> None:
    """A column that labels no row is a class only if the rows need it to sum to one."""
    every, strays = list(reading.columns.values()), unlabelled
    if reading.scale == PROBABILITIES:
        numbers = pd.DataFrame({column: table.as_numbers(column) for column in every})
        excess = numbers.sum(axis="columns") - 1
        gap = excess.abs().median()
        without = pd.Series({c: (excess - numbers[c]).abs().median() for c in unlabelled})
        is_needed = gap <= min(without.min() + 1e-6, sum_tolerance(len(every)))
        strays = [] if is_needed else [without.idxmin()]
    if strays:
        labelled = [column for column in every if column not in unlabelled]
        choices = [column for column in every if column not in strays], labelled, every
        raise table.fault(
            "no row has this label. Is it a class? List the columns of probabilities with "
            "--columns.",
            column=strays[0],
            fixes=[("--columns", ",".join(columns)) for columns in choices],
        )


def _refuse_other_scale(table: Table, member: Member, request: Request) -> None:
    """Stop if numbers that should be logits or percentages look like probabilities."""
    reading, options = member.reading, request.options
    numbers = scales.numbers_in(table, reading)
    if reading.scale == PERCENTAGES:
        is_doubtful, as_before = numbers.max() < _LEAST_TOP_PERCENTAGE, ["--normalize"]
    else:
        is_doubtful = scales.are_on_scale(numbers, PROBABILITIES)
        as_before = [word for name in options.logits_in for word in ("--logits-in", name)]
        as_before = as_before or ["--logits"]
    if not is_doubtful:
        return
    if request.fitted:
        is_too_few = reading.is_lone and len(numbers) < _ROWS_TO_DOUBT_A_SAVED_SCALE
        if not (is_too_few and request.saved(member.name)):
            raise table.fault(
                f"the labelled rows held {reading.scale}, but these look like probabilities. "
                f"Say which scale they are on, with --probabilities or {as_before[0]}.",
                fixes=[("--probabilities",), as_before],
            )
    elif reading.scale == PERCENTAGES:
        raise table.fault(
            "--normalize reads a lone score as a percentage, but these look like "
            "probabilities. Drop --normalize, or save all the members on one scale."
        )
    elif not options.logits_in:
        raise table.fault("these are probabilities. Name the logits with --logits-in.")


def of_lone_score(table: Table, member: Member, p: Floats, classes: list[str]) -> None:
    """Stop if a column of classes shows that a lone score is not what it was taken for."""
    reading = member.reading
    if not reading.is_lone:
        return
    (score,) = reading.columns.values()
    for name in [*table.free, *table.keys, *filter(None, [reading.predicted])]:
        has_classes = holds_classes(table, name, classes)
        if has_classes:
            _refuse_row_for_each_class(table, name, p[:, 1], classes)
        is_a_flag = name in table.keys or names.is_bookkeeping(name)
        may_decide = names.DECISION_NAME.fullmatch(name) or (has_classes and not is_a_flag)
        agrees = has_classes and _are_decisions(table, name, p, classes)
        if member.is_by_name and may_decide and not agrees:
            raise own_or_decided(table, score, [name])


def _are_decisions(table: Table, column: str, p: Floats, classes: list[str]) -> bool:
    """Say whether a column holds the more probable class in every row."""
    is_second = classes_in(table, column, classes) == classes[1]
    return bool(np.where(is_second, p[:, 1], p[:, 0]).min() >= 0.5)


def _refuse_row_for_each_class(
    table: Table, name: str, score: Floats, classes: list[str]
) -> None:
    """Stop if a column says which class each score is for, so that pairs sum to one."""
    is_second = (classes_in(table, name, classes) == classes[1]).to_numpy()
    if 2 * is_second.sum() == len(score) > 2 and not names.DECISION_NAME.fullmatch(name):
        sums = np.sort(score[is_second]) + np.sort(score[~is_second])[::-1]
        if abs(sums - 1).max() <= sum_tolerance(2):
            problem = "there is a row for each class. Pivot the table, to a column for each."
            raise table.fault(problem, column=name)


def of_wide_table(table: Table, readings: Sequence[Reading], request: Request) -> None:
    """Stop if a column that was left out could be a member, or a member may be none."""
    if request.options.columns or request.fitted:
        return
    by_name = [*table.free, *([] if request.options.id else table.keys)]
    first_rows = table.cells.head(100)
    if left_out := [
        c for c in by_name if first_rows[c].astype(str).str.contains(_FRACTION).any()
    ]:
        doubt = f"{left_out[:10]} could be members, though their names or cells say otherwise."
        raise _members_or_not(table, readings, left_out, doubt)

    lone = [column for r in readings if r.is_lone for column in r.columns.values()]
    whole = [name for name in lone if not np.any(table.as_numbers(name) % 1)]
    if 0 < len(whole) < len(readings):
        doubt = f"{whole[:10]} hold only whole numbers. Are they members?"
        raise _members_or_not(table, readings, whole, doubt)
    is_one_member = len(readings) == len(lone) == 2 and len(table.cells) > 2
    if is_one_member and scales.are_on_scale(table.numbers(lone, True), PROBABILITIES):
        raise table.fault(f"{lone} sum to one, as the two classes of a single member do.")


def _members_or_not(
    table: Table, readings: Sequence[Reading], doubtful: list[str], doubt: str
) -> Exception:
    used = [column for reading in readings for column in reading.columns.values()]
    return table.fault(
        f"{doubt} Skip them with --ignore, or list all the members with --columns.",
        fixes=[skipping(doubtful), ("--columns", ",".join(dict.fromkeys([*used, *doubtful])))],
    )
