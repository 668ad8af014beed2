"""The book's chapters, and the settings that each takes."""

import json
import math
from itertools import groupby
from pathlib import Path
from typing import Any

from linfuse._home import root

# Outputs of this type carry a chapter's verdicts, figures and tables to the build.
RECORD = "application/vnd.linfuse+json"
# How long a cell may run, unless the build is told otherwise.
CELL_SECONDS = 3600
_UNANSWERED = {
    "cell_type": "code",
    "source": ["# Your answer"],
    "outputs": [],
    "execution_count": None,
}


def chapters(book: Path | None = None) -> dict[str, Path]:
    """Return each notebook by its name, in the book's order."""
    book = book or root()
    folder = book / "notebooks"
    # In a reader's copy the chapters lie at the top, perhaps beside their own outputs.
    paths = folder.glob("*.ipynb") if folder.is_dir() else book.glob("[0-9]*-*.ipynb")
    return {path.stem: path for path in sorted(paths)}


def without_solutions(path: Path) -> bytes:
    """Return a notebook with one empty cell in place of each solution."""
    notebook, cells = json.loads(path.read_bytes()), []
    for is_solution, group in groupby(notebook["cells"], _is_solution):
        first, *others = group
        cells += [first | _UNANSWERED] if is_solution else [first, *others]
    return json.dumps(notebook | {"cells": cells}, indent=1, ensure_ascii=False).encode()


def _is_solution(cell: dict[str, Any]) -> bool:
    return "solution" in cell["metadata"].get("tags", [])


def check_settings(seed: int, scale: float) -> None:
    """Raise ValueError unless a chapter can run with this seed and scale."""
    if not (isinstance(seed, int) and 0 <= seed < 10**6):
        raise ValueError(f"seed must be a whole number below a million, got {seed!r}.")
    if not (isinstance(scale, int | float) and 0 < scale < math.inf):
        raise ValueError(f"scale must be a positive number, got {scale!r}.")
