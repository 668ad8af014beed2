"""Where the book's sources are, and what parameters its chapters take."""

import ast
import json
import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

# Outputs of this type carry a chapter's verdicts, figures and tables to the build.
RECORD = "application/vnd.linfuse+json"
QUICK_SCALE = 0.1


class BuildError(Exception):
    """A chapter raised, a claim no longer holds, or a page did not render."""


def root() -> Path:
    """Return the folder of `_toc.yml`: $LINFUSE_BOOK, the wheel's copy, or the checkout."""
    package = Path(__file__).resolve().parents[1]
    bundled = package / "_book"
    default = bundled if bundled.is_dir() else package.parent
    return Path(os.environ.get("LINFUSE_BOOK", default)).resolve()


def chapters() -> dict[str, Path]:
    """Return each notebook by its name, in the book's order."""
    return {path.stem: path for path in sorted((root() / "notebooks").glob("*.ipynb"))}


def select(wanted: Sequence[str]) -> list[str]:
    """Return the chapters named by number, title or file name; all if none is."""
    names = list(chapters())
    chosen = set()
    for word in wanted:
        stem = Path(word).stem
        found = [n for n in names if stem in (n, n[3:]) or stem.zfill(2) == n[:2]]
        if not found:
            raise ValueError(f"There is no chapter {word!r}. Choose from: {', '.join(names)}.")
        chosen.update(found)
    return sorted(chosen) or names


def defaults(chapter: str) -> dict[str, Any]:
    """Return the values in a chapter's parameters cell."""
    cells = json.loads(chapters()[chapter].read_bytes())["cells"]
    code = [
        "".join(c["source"]) for c in cells if "parameters" in c["metadata"].get("tags", [])
    ]
    return {
        ast.unparse(line.targets[0]): ast.literal_eval(line.value)
        for line in ast.parse("\n".join(code)).body
        if isinstance(line, ast.Assign)
    }


def overrides(
    selected: Sequence[str], settings: Mapping[str, str]
) -> dict[str, dict[str, Any]]:
    """Return, for each chapter, the settings that it takes and that differ from its own."""
    declared = {chapter: defaults(chapter) for chapter in selected}
    known = {name: value for values in declared.values() for name, value in values.items()}
    if unknown := settings.keys() - known.keys():
        raise ValueError(f"There is no parameter {min(unknown)!r}, only {', '.join(known)}.")
    parsed = {name: _parse(name, text, type(known[name])) for name, text in settings.items()}
    check_settings(parsed.get("seed", 0), parsed.get("scale", 1))
    return {
        chapter: {
            name: value for name, value in parsed.items() if values.get(name, value) != value
        }
        for chapter, values in declared.items()
    }


def check_settings(seed: int, scale: float) -> None:
    """Raise ValueError unless a chapter can run with this seed and scale."""
    if not (isinstance(seed, int) and 0 <= seed < 10**6):
        raise ValueError(f"seed must be a whole number below a million, got {seed!r}.")
    if not (isinstance(scale, int | float) and 0 < scale < math.inf):
        raise ValueError(f"scale must be a positive number, got {scale!r}.")


def _parse(name: str, text: str, kind: type) -> Any:
    try:
        return {"true": True, "false": False}[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        raise ValueError(f"{name} must be of type {kind.__name__}, got {text!r}.") from None
