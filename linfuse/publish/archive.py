"""The site's zip files: the project's source, and the notebooks without their solutions."""

from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import nbformat

from linfuse._home import PACKAGE, bundled
from linfuse.companion.sources import chapters, without_solutions
from linfuse.publish.pages import for_download

ARCHIVE = "linfuse-source.zip"
EXERCISES = "linfuse-exercises.zip"
# Named one by one, so that nothing else in a checkout is published.
_SOURCES = (
    "pyproject.toml requirements.txt environment.yml Makefile README.md CHANGELOG.md "
    "CITATION.cff LICENSE LICENSE-BOOK _config.yml _toc.yml notebooks/[0-9]*-*.ipynb book/**/* "
    "runs/* tests/**/* benchmarks/**/* scripts/**/* .ci/run .github/workflows/*"
)


def write_exercises(path: Path, address: str) -> None:
    """Write each chapter with an empty cell for each solution. `address` is the site's."""
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for chapter in chapters().values():
            notebook = nbformat.reads(without_solutions(chapter).decode(), 4)
            text = nbformat.writes(for_download(notebook, address))
            archive.writestr(f"{path.stem}/{chapter.name}", text)


def write_archive(path: Path) -> None:
    """Write the installed package and its own book, whichever copy is being built."""
    files = {
        file.relative_to(bundled()): file
        for pattern in _SOURCES.split()
        for file in bundled().glob(pattern)
    }
    files |= {file.relative_to(PACKAGE.parent): file for file in PACKAGE.rglob("*")}
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        for name, file in sorted(files.items()):
            left_out = {"_book", "__pycache__", ".ipynb_checkpoints"} & set(name.parts)
            if file.is_file() and not left_out:
                archive.write(file, "linfuse-source" / name)
