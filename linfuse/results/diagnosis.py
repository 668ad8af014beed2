"""Warnings that some predictions may not be what they are taken for."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.stats import binom

from linfuse._checks import Floats, Indices
from linfuse.fusion.metrics import row_losses
from linfuse.reading.names import ID_NAME

# In standard errors of what shuffled labels would give.
_CHANCE, _CLEAR_SKILL = 2.5, 6
# As shares of the mistakes that always guessing the commonest class makes.
_NEARLY_PERFECT, _FAR_FROM_PERFECT = 0.05, 0.08
_ROWS_TO_TELL = 50
# With fewer rows of a class, a confident mistake or two looks like a swap.
_ROWS_TO_MOVE_A_CLASS = 10
# These faults are gross, so a sample of this many cells a member shows them.
_MOST_CELLS, _LEAST_SAMPLE = 40_000, 4000
_SUBJECT = re.compile("patient|subject|case|user|customer|person|group", re.IGNORECASE)


def of_members(p: Floats, y: Indices, names: Sequence[str]) -> list[str]:
    """Return a warning for each member that looks wrong, with the likely cause."""
    if len(y) > (most := max(_MOST_CELLS // p.shape[2], _LEAST_SAMPLE)):
        sample = np.random.default_rng(0).choice(len(y), most, replace=False)
        p, y = p[:, sample], y[sample]
    skills, misplaced = zip(*(_skill(member, y) for member in p))
    memorised = _in_sample(p, y, np.array(skills))
    found = []
    for at, (name, member) in enumerate(zip(names, p)):
        if fault := _fault_of_order(member, skills[at], misplaced[at], max(skills)):
            found.append(f"{name} {fault}.")
        elif memorised[at]:
            found.append(
                f"{name} is nearly perfect while others are not: its predictions are "
                "probably in-sample, made on rows that it was trained on."
            )
        if ((member == 0) | (member == 1)).all():
            found.append(f"{name} holds only 0 and 1: probably votes, not probabilities.")
        elif skills[at] > _CHANCE and (n_rows := _unfilled(member, y)):
            found.append(
                f"{name} is exactly 0, or the same for every class, in {n_rows / len(y):.0%} "
                "of the rows, whatever their label: those were probably never predicted."
            )
    if max(skills) < _CHANCE and len(y) >= _ROWS_TO_TELL and np.ptp(y) and not found:
        found.append("Every member is at chance: the labels are probably in another order.")
    return found


def _fault_of_order(member: Floats, skill: float, misplaced: list[int], best: float) -> str:
    """Say what is wrong, if a member's columns or rows seem to be in another order."""
    varies = np.ptp(member, axis=0).any()
    is_sorted = member.shape[1] > 2 and (np.diff(member) <= 0).all()
    if is_sorted and varies and len(member) >= _ROWS_TO_TELL and skill < _CLEAR_SKILL:
        return "is sorted in every row: its columns are probably ranks, not classes"
    if misplaced:
        how = "worse than chance" if skill < 0 else "better with its columns in another order"
        return f"is {how}: columns {misplaced} are probably flipped or swapped"
    if abs(skill) < _CHANCE and best > max(_CLEAR_SKILL, 3 * skill):
        cause = "its rows may be in another order" if varies else "it probably failed to train"
        return f"is at chance: {cause}"
    return ""


def of_rows(p: Floats, y: Indices, unused: Mapping[tuple[str, str], pd.Series]) -> list[str]:
    """Return a warning if the rows seem to come in groups that nobody has named."""
    for (source, name), cells in unused.items():
        repeats = 10 <= cells.nunique() <= 0.8 * len(y)
        if repeats and (_SUBJECT.search(name) or ID_NAME.search(name)):
            return [
                f"{source}: {name!r} repeats, and was ignored. If its rows share a patient or "
                f"a case, say --group {name}, or the intervals are too narrow."
            ]
    if (share := _repeated_share(p, y)) > 0.1:
        return [
            f"About {share:.0%} of the rows are repeated: probably several cases share a "
            "subject or a source. Say which belong together, with groups or --group."
        ]
    return []


def _skill(member: Floats, y: Indices) -> tuple[float, list[int]]:
    """Return how far above chance a member is, and the columns that clearly belong elsewhere.

    The confusion matrix is of centred probabilities, so that a bias does not look like a swap.
    """
    n_classes, centred = member.shape[1], member - member.mean(axis=0, dtype=float)
    counts = np.bincount(y, minlength=n_classes)
    by_label = csr_array((np.ones(len(y)), (y, np.arange(len(y)))), (n_classes, len(y)))
    totals = by_label @ centred
    # The spread of those totals if the labels were shuffled.
    spread = np.outer(np.sqrt(counts * (1 - counts / len(y))), centred.std(axis=0))
    whole = np.sqrt(np.sum(spread.diagonal() ** 2) * n_classes / (n_classes - 1)) + 1e-6
    confusion = totals / (spread + 1e-6)
    classes, columns = linear_sum_assignment(confusion, maximize=True)
    moved = (confusion[classes, columns] - confusion.diagonal()) > 2 * _CHANCE
    moved &= counts >= _ROWS_TO_MOVE_A_CLASS
    clear = confusion[classes, columns].sum() - confusion.trace() > 2 * _CHANCE * max(
        moved.sum(), 2
    )
    return totals.trace() / whole, (np.flatnonzero(moved & clear) + 1).tolist()


def _in_sample(p: Floats, y: Indices, skills: Floats) -> list[bool]:
    """Say of each member whether it is nearly perfect, and no honest one comes near it."""
    mistakes = np.array([row_losses(member, y, "error").sum() for member in p])
    of_a_guess = max(len(y) - np.bincount(y).max(), 1)
    # On a small, easy set a mistake or two is honest work, so five more must not matter.
    perfect = (mistakes == 0) | (mistakes + 5 <= _NEARLY_PERFECT * of_a_guess)
    # Members that guess are no measure of how hard the problem is.
    rival = mistakes[~perfect & (skills > _CHANCE)].min(initial=np.inf)
    apart = (np.maximum(_FAR_FROM_PERFECT * of_a_guess, 4 * mistakes) <= rival) & (
        rival < np.inf
    )
    return list(perfect & apart & (binom.cdf(mistakes, len(y), min(rival / len(y), 1)) < 1e-3))


def _unfilled(member: Floats, y: Indices) -> int:
    """Count the rows that hold a placeholder, if the member's other outputs are fine."""
    even = member.max(axis=1) == member.min(axis=1)
    blocks = [
        (even, y >= 0),
        *((member[:, c] == 1, y != c) for c in (0, 1) if member.shape[1] == 2),
    ]
    for block, missed in blocks:
        large = block.sum() >= max(10, 0.05 * len(y)) and missed[block].sum() >= 3
        blind = large and missed[block].mean() > 0.6 * missed.mean()
        if blind and len(np.unique(member[~block, 0])) >= 20:
            return int(block.sum())
    return 0


def _repeated_share(p: Floats, y: Indices) -> float:
    """Coarse outputs repeat by chance, but then doubtful rows differ in their labels."""
    mixers = np.random.default_rng(0).normal(size=(len(p), p.shape[2]))
    doubtful = p.mean(axis=0).max(axis=1) < 0.9
    prints = sum((member * mixer).sum(axis=1) for member, mixer in zip(p, mixers))
    rows = pd.DataFrame({"print": prints, "y": y})[doubtful]
    repeats = rows.duplicated("print").sum()
    varied = len(rows) - repeats >= 10
    same_label = rows.duplicated().sum() >= 0.99 * repeats
    return repeats / len(rows) if repeats >= 20 and varied and same_label else 0
