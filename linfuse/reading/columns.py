"""A column for each class. Names and options propose them, and values confirm or refuse."""

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from linfuse._checks import Floats, InputError, sum_tolerance
from linfuse.reading import names, roles
from linfuse.reading.layout import COUNTS, LOGITS, PERCENTAGES, PROBABILITIES, Layout, Reading
from linfuse.reading.table import Table, as_numbers

Columns = dict[str, str]


def probabilities(table: Table, reading: Reading, classes: list[str]) -> Floats:
    """Apply a reading, one row at a time, and return a column for each of the classes."""
    lone, rows = len(reading.columns) == 1, table.cells.index
    used = [reading.columns[name] for name in (reading.columns if lone else classes)]
    p = np.column_stack([table.numbers(name, reading.scale == LOGITS) for name in used])
    if reading.scale == LOGITS:
        p = expit(p) if lone else softmax(p.clip(-1e300, 1e300), axis=1)
    most = {COUNTS: np.inf, PERCENTAGES: 100}.get(reading.scale, 1)
    for row, k in np.argwhere((p < 0) | (p > most * (1 + 1e-6))):
        problem = f"{p[row, k]:g} is not a probability. Name the right columns with --columns, "
        remedy = "or the logits with --logits-in. For counts or percentages use --normalize."
        raise table.fault(problem + remedy, rows[row], used[k])
    if lone:
        score, (own,) = (p[:, 0] / most).clip(max=1), reading.columns
        of = decisions(table, reading.predicted, classes) if reading.predicted else own
        return np.column_stack([np.where(of == name, score, 1 - score) for name in classes])
    sums = p.sum(axis=1)
    wrong = sums == 0 if reading.scale == COUNTS else abs(sums - 1) > sum_tolerance(len(used))
    for row in np.flatnonzero(wrong):
        problem = f"the probabilities sum to {sums[row]:.4g}, not 1, over {used[:20]}. "
        remedy = "Name the right columns with --columns, or divide by the sum with --normalize."
        remedy = remedy if sums[row] else "Was this row never predicted?"
        raise table.fault(problem + remedy, rows[row])
    return p / sums[:, None]


def decisions(table: Table, column: str, classes: list[str]) -> pd.Series:
    """Return a column of predicted classes."""
    texts = roles.labels_in(table, column)
    decided = texts.map({text: names.spelling(text, classes) for text in texts.unique()})
    for row, text in texts[~decided.isin(classes)].items():
        raise table.fault(f"{text!r} is not one of the classes {classes}.", row, column)
    return decided


def by_position(table: Table, free: list[str], classes: list[str]) -> Columns:
    """Pair columns that have no names with the classes, unless some of them are the whole."""
    if not len(set(classes)) == len(classes) == len(free):
        raise table.fault(f"{len(free)} columns for the classes {classes}. Try --columns.")
    # Sums cannot confirm counts or logits, so see that no probabilities hide among them.
    numbers = np.nan_to_num([as_numbers(table.cells[c].head(100)).clip(-9, 9) for c in free])
    sums = np.cumsum([0 * numbers[0], *numbers], axis=0)
    doubtful = len(table.cells) >= 5 and abs(sums[-1] - 1).max() > sum_tolerance(len(free))
    for start in range(len(free)) if doubtful else ():
        end = max(np.flatnonzero((abs(sums - sums[start] - 1) < 0.011).all(axis=1)), default=0)
        if end > start + 1 and (numbers[start:end] % 1).any():
            run = f"{free[start]}{'-' if table.width else ':'}{free[end - 1]}"
            problem = f"columns {run} sum to one by themselves. Name them with --columns."
            raise table.fault(problem, columns=[run])
    return dict(zip(classes, free))


def by_name(table: Table, known: list[str], scale: str) -> list[Columns]:
    """Return the sets of columns that are the classes. There are none for a lone score."""
    free, possible = roles.chosen_columns(table), roles.possible_scores(table)
    named, wide = _named(free, known, table.layout), table.layout.wide
    trimmed = [_trimmed(table, columns, known, possible, scale) for columns in named]
    sets, faults = _confirmed(table, trimmed, scale)
    if wide and len(known) <= 2:  # Here pred_0 and pred_1 are two members.
        return sets if len(sets) > 1 else []
    if len(sets) > 1 and not wide:
        choices = [list(columns.values()) for columns in sets]
        problem = f"{choices[0]} and {choices[1]} could each be the classes. "
        remedy = "Choose with --columns or --ignore, or use --wide if each set is a member."
        raise table.fault(problem + remedy, columns=list(map(",".join, choices)))
    # The labels may count the columns, whose names are then the classes.
    counting = all(map(str.isdecimal, known)) and not any(s.keys() >= {*known} for s in named)
    for part in (possible, free) if counting and possible[1:] and not wide else ():
        sets = sets or _confirmed(table, [dict(zip(part, part))], scale)[0]
    if sets or (len(possible) <= 1 and not (faults and (len(known) > 2 or not possible))):
        return sets
    may_be_wide = len(known) == 2 and len(possible) > 1
    problem = f"cannot tell which of {free[:20]} are the classes {known[:10]}. Use --columns"
    problem += ", or --wide if each is a model." if may_be_wide else "."
    raise faults[0] if faults else table.fault(problem, wide=[""] if may_be_wide else [])


def _named(free: list[str], known: list[str], layout: Layout) -> list[Columns]:
    """A column names a class, its place in --classes, or its stem, as net_cat does xgb_cat."""
    order = [names.spelling(name, known) for name in layout.classes or known]
    sets, places = names.class_sets(free, known), list(map(str, range(len(order))))
    if any(columns.keys() >= set(known) for columns in sets):
        return sets
    for aliases in (places, names.stems(order)) if layout.classes else [names.stems(order)]:
        if found := [s for s in names.class_sets(free, aliases) if s.keys() >= set(aliases)]:
            return [{name: s[alias] for name, alias in zip(order, aliases)} for s in found]
    spelt_out = layout.classes and layout.columns and len(free) == len(order)
    return [dict(zip(order, free))] if spelt_out else sets


def _trimmed(
    table: Table, columns: Columns, known: list[str], possible: list[str], scale: str
) -> Columns:
    """A column that names no label is a class only if the sums leave room for it."""
    kept, numbered = columns.keys() & set(known), all(map(str.isdecimal, known))
    summing = scale == PROBABILITIES  # On other scales there is no sum to go by.
    extras = [
        name
        for name, c in columns.items()
        if name not in kept and (name.isdecimal() or not numbered)
        if c in possible or (summing and table.cells[c].dtype.kind == "f")
        if not names.CONFIDENCE.fullmatch(c)
    ]
    if not (summing and extras):
        return {name: c for name, c in columns.items() if name in kept or name in extras}
    numbers = {n: np.nan_to_num(as_numbers(table.cells[columns[n]])) for n in (*kept, *extras)}
    lack: Floats = 1 - np.sum([numbers[name] for name in sorted(kept)], axis=0)
    for name in sorted(extras, key=lambda name: (abs(lack - numbers[name]).mean(), name)):
        least = -1e-12 if columns[name] in possible else sum_tolerance(len(columns))
        if np.mean(abs(lack) - abs(lack - numbers[name])) > least:
            kept, lack = kept | {name}, lack - numbers[name]
    return {name: column for name, column in columns.items() if name in kept}


def _confirmed(table: Table, proposed: list[Columns], scale: str) -> tuple[list, list]:
    """Return the sets that the values bear out, and what is wrong with the others."""
    sets, faults = [], []
    for columns in (columns for columns in proposed if len(columns) > 1):
        try:
            probabilities(table, Reading(columns, scale), list(columns))
            sets.append(columns)
        except InputError as fault:
            faults.append(fault)
    return sets, faults
