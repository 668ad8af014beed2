"""The suite: its data sets, its kinds of ensemble, and the members' held-out predictions."""

from math import ceil
from typing import NamedTuple

import numpy as np

from linfuse._checks import Floats, Indices
from linfuse.datasets import load, pretrained
from linfuse.protocols.census import LARGER_SETS, POOLS, UNTOUCHED_SETS, train_pool
from linfuse.store.files import Arrays
from linfuse.store.shared import cached

_FIRST_NINE = "australian letter magic mammographic nursery page-blocks pima wdbc yeast"
_TEXT_TASKS = "subjectivity products words questions names nouns languages gadgets books"
# No constant of `fit_weights` or `compare` was chosen on these. But Yeast exposed a fault in
# `fit_weights`, and the advice was changed after a benchmark on all but the larger sets.
HELD_OUT_SETS = _FIRST_NINE.split() + UNTOUCHED_SETS + LARGER_SETS
# Each task's pretrained ensembles. Polarity is left out, as the advice was designed on it.
HELD_OUT_TASKS = {
    **{task: [f"{task}-prompts", f"{task}-probes"] for task in _TEXT_TASKS.split()},
    "fashion": ["fashion-probes"],
}
MOST_ROWS = 6000


class Split(NamedTuple):
    """The members' names, and their predictions on rows that they were not trained on.

    `validation` and `test` have the shape (members, rows, classes). Each label is an index into
    the last axis.
    """

    members: list[str]
    validation: Floats
    y_validation: Indices
    test: Floats
    y_test: Indices


def predictions(
    data: str, kind: str, seed: int = 0, most_rows: int = MOST_ROWS, turn: int = 0
) -> Split:
    """Return one ensemble's predictions on a validation set and on a test set.

    If `kind` is "mixed", "strong", "neighbours" or "trees", the argument `data` names a data
    set. The members are trained by `train_pool`, and the returned rows are sorted by class.

    If `kind` is "pretrained", the argument `data` names a pretrained ensemble, for example
    "names-prompts". Half of the rows are used for validation, and half for testing.
    """
    if kind == "pretrained":
        return _pretrained_split(data, seed, most_rows, turn)
    if kind not in POOLS:
        raise ValueError(f"kind must be one of {[*POOLS, 'pretrained']}, got {kind!r}.")
    arrays = cached(_train_members, data, kind, seed, most_rows, turn)
    return Split(list(POOLS[kind](seed)), **arrays)


def rows_per_part(data: str, most_rows: int = MOST_ROWS) -> int:
    """Return about how many training, validation or test rows a data set has."""
    return min(len(load(data)[1]), most_rows) // 3


def count_turns(data: str, most_rows: int = MOST_ROWS) -> int:
    """Return how many turns test as many rows as a large set has, or else every row once."""
    return min(3, ceil(most_rows / 3 / rows_per_part(data, most_rows)))


def sample_split(split: Split, n_labelled: int, seed: int, draw: int) -> Split:
    """Copy a `Split`, but keep only a random sample of its validation rows.

    All the test rows are kept, and they are shuffled. Otherwise they could be sorted by class,
    and their order would reveal their labels.
    """
    rng = np.random.default_rng([seed, n_labelled, draw])
    labelled = rng.choice(len(split.y_validation), n_labelled, replace=False)
    shuffled = rng.permutation(len(split.y_test))
    return Split(
        split.members,
        split.validation.take(labelled, axis=1),
        split.y_validation[labelled],
        split.test.take(shuffled, axis=1),
        split.y_test[shuffled],
    )


def _train_members(data: str, kind: str, seed: int, most_rows: int, turn: int) -> Arrays:
    validation, test = train_pool(POOLS[kind](seed), *load(data), seed, most_rows, turn)
    return dict(zip(["validation", "y_validation", "test", "y_test"], [*validation, *test]))


def _pretrained_split(data: str, seed: int, most_rows: int, turn: int) -> Split:
    members, y = pretrained(data)
    p = np.array(list(members.values()))
    p /= p.sum(axis=2, keepdims=True)  # They were rounded to four digits.
    halves = np.array_split(np.random.default_rng(seed).permutation(len(y))[:most_rows], 2)
    validation, test = reversed(halves) if turn % 2 else halves
    return Split(list(members), p[:, validation], y[validation], p[:, test], y[test])
