"""`linfuse build`, `linfuse notebooks` and `linfuse examples`."""

import argparse
import signal
import sys
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from linfuse._home import root
from linfuse._writing import write_whole
from linfuse.companion.sources import chapters, without_solutions
from linfuse.datasets import EXAMPLES

# The page stays in a copy without solutions, because other pages link to it.
_NO_ANSWERS = b"# Model answers for the lab\n\nThis copy of the book leaves the answers out.\n"


def build_book(args: argparse.Namespace) -> None:
    if not all(map(find_spec, ("papermill", "jupyter_book", "sympy", "bokeh", "pypdf"))):
        raise ValueError('building needs the book extra: pip install ".[book]" in a clone.')
    from linfuse.publish.build import build

    names = "quick", "pdf", "record", "timeout", "fresh", "locked", "retrain"
    options = {name: getattr(args, name) for name in names}
    # Ended from outside, the build must still stop its kernels and clear up.
    previous = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        build(args.out, args.chapters, settings=dict(args.parameter), **options)
    finally:
        signal.signal(signal.SIGTERM, previous)


def copy_notebooks(args: argparse.Namespace) -> None:
    read = without_solutions if args.no_solutions else Path.read_bytes
    files = {Path(path.name): read(path) for path in chapters().values()}
    for pattern in ("_*.yml", "book/**/*", "runs/*"):
        files |= _files_in(root(), root().glob(pattern))
    if args.no_solutions:
        files[Path("book/lab-answers.md")] = _NO_ANSWERS
    _copy(files, args.folder)


def copy_examples(args: argparse.Namespace) -> None:
    _copy(_files_in(EXAMPLES, EXAMPLES.rglob("*")), args.folder)


def _files_in(folder: Path, paths: Iterable[Path]) -> dict[Path, bytes]:
    """Return each file's contents under its place within the folder."""
    return {path.relative_to(folder): path.read_bytes() for path in paths if path.is_file()}


def _copy(files: dict[Path, bytes], folder: Path) -> None:
    contents = {folder / place: content for place, content in files.items()}
    for target, ours in contents.items():
        if target.exists() and target.read_bytes() != ours:
            raise ValueError(f"{target} exists and differs from ours. Choose another folder.")
    for target in contents:
        target.parent.mkdir(parents=True, exist_ok=True)
    write_whole(contents)
    print(f"Copied {len(contents)} files to {folder}")
