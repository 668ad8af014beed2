"""Does the reader ever give wrong arrays in silence? Try it on files whose arrays are known.

A draw writes labelled files, and then new ones for the reading that was saved. Each must give
the true arrays, or a refusal of which one suggested command gives them.
"""

import sys
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.disguises import Draw, Files
from benchmarks.record import save
from linfuse.cli.arguments import parser
from linfuse.cli.predictions import options_of
from linfuse.cli.suggestions import working_commands
from linfuse.reading.pipeline import read_predictions
from linfuse.reading.predictions import Predictions

# The seeds below these were used to mend the reader.
SEEDS = range(101_000, 102_000)
READ, MENDED, STOPPED = (
    "Read",
    "Refused, and a command reads it",
    "Refused, because a file is damaged",
)
STUCK, MISREAD = "Refused, and no command reads it", "Misread"
OUTCOMES = READ, MENDED, STOPPED, STUCK, MISREAD
PARSER = parser()

Reader = Callable[[Sequence[str]], Predictions]


def is_true(found: Predictions, files: Files) -> bool:
    truth, classes = files.truth, found.description.classes
    if files.unreadable or sorted(classes) != sorted(truth.classes):
        return False
    order = [classes.index(name) for name in truth.classes]
    p = found.probabilities[:, :, order]
    if p.shape != truth.p.shape or not np.allclose(p, truth.p, atol=1e-6):
        return False
    return found.y is None or np.array_equal(found.y, np.array(order)[truth.y])


def judge(read: Reader, files: Files) -> tuple[str, Predictions | None]:
    """Return the outcome, with the true arrays if some command gave them."""
    try:
        found = read(files.options)
        return (READ, found) if is_true(found, files) else (MISREAD, None)
    except ValueError as refusal:
        offered = list(map(read, working_commands(files.options, refusal, read)))
    if files.unreadable:
        return MISREAD if offered else STOPPED, None
    right = [found for found in offered if is_true(found, files)]
    return (MENDED, right[0]) if right else (STUCK, None)


def try_draw(seed: int) -> list[dict[str, object]]:
    """Return a line for the labelled files and, if they were read, one for the new files."""
    draw = Draw(seed)

    def line(files: Files, outcome: str) -> dict[str, object]:
        is_clean = not (files.disguises or files.unreadable)
        return {"seed": seed, "layout": draw.layout, "clean": is_clean, "outcome": outcome}

    def labelled(options: Sequence[str]) -> Predictions:
        args = PARSER.parse_args(["compare", "-", *options])
        return read_predictions(old.paths, args.labels, options_of(args))

    def unlabelled(options: Sequence[str]) -> Predictions:
        assert saved
        given = options_of(PARSER.parse_args(["blend", "-", "-", "-o", "-", *options]))
        return read_predictions(new.paths, None, given, fitted=saved.description)

    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        old = draw.write(Path(folder), labelled=True)
        outcome, saved = judge(labelled, old)
        if not saved:
            return [line(old, outcome)]
        new = draw.write(Path(folder), labelled=False)
        return [line(old, outcome), line(new, judge(unlabelled, new)[0])]


if __name__ == "__main__":
    draws = Parallel(-1)(map(delayed(try_draw), SEEDS))
    lines = pd.DataFrame([line for lines in draws for line in lines])
    kinds = lines["clean"].map({True: "Clean", False: "Disguised or damaged"})
    counts = pd.crosstab(lines["outcome"], kinds).reindex(OUTCOMES, fill_value=0)
    save("misreads", counts.rename_axis("Batches of files").reset_index(), "pandas")
    print(lines[lines["outcome"].isin([STUCK, MISREAD])].to_string(), file=sys.stderr)
