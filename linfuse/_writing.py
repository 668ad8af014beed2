"""Writing files so that none is ever seen half written."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import chain, count
from pathlib import Path
from uuid import uuid4


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """Make a folder for files that will be moved into `parent`, and remove it afterwards.

    A `TemporaryDirectory` is private to its owner. On Windows its files inherit that
    restriction, and keep it when they are moved out.
    """
    folder = parent / f".draft-{uuid4().hex[:8]}"
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def write_whole(contents: Mapping[Path, bytes], keep: bool = False) -> dict[Path, Path]:
    """Write all the files, or none if the disk is full. Permissions stay as they were.

    With `keep`, a file that is replaced moves aside to a new name. Return those names.
    """
    drafts, kept = {}, {}
    with ExitStack() as folders:
        for path, data in contents.items():
            if not (path.is_file() and path.read_bytes() == data):
                folder = folders.enter_context(draft_folder(path.resolve().parent))
                drafts[path] = folder / "draft"
                with drafts[path].open("wb") as file:
                    # First the permissions, so that a private file's draft is private too.
                    if path.exists():
                        shutil.copymode(path, drafts[path])
                    file.write(data)
        for path, draft in drafts.items():
            target = path.resolve()
            if keep and target.exists() and target.stat().st_size:
                kept[path] = target.rename(_free_name(target))
            draft.replace(target)
    return kept


def _free_name(path: Path) -> Path:
    numbered = (Path(f"{path}~{n}~") for n in count(2))
    names = chain([Path(f"{path}~")], numbered)
    return next(name for name in names if not (name.exists() or name.is_symlink()))
