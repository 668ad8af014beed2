"""Large results that several jobs share, such as the predictions of trained members.

They are kept in the user's cache and never in the book's store. Their keys are made as a job's
is, and also cover the versions of the libraries.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from threadpoolctl import threadpool_limits

from linfuse._home import BuildError
from linfuse.store import files
from linfuse.store.keys import fingerprint

# Inside `ignoring_cache`, these are the files that have been computed again so far.
_renewed: ContextVar[set[Path] | None] = ContextVar("renewed", default=None)


def cached(function: Callable[..., files.Arrays], *arguments: str | int) -> files.Arrays:
    """Return `function(*arguments)`, which is computed only if the cache does not have it."""
    path, renewed = _path(function, arguments), _renewed.get()
    if renewed is None or path in renewed:
        with suppress(BuildError):  # A damaged file is computed again.
            if arrays := files.read_arrays(path):
                return arrays
    with threadpool_limits(1):  # A sum split over threads rounds differently.
        arrays = function(*arguments)
    try:
        files.write_arrays(path, arrays)
    except OSError as error:
        raise OSError(
            f"A result cannot be kept: {error}. Name another folder in LINFUSE_CACHE."
        ) from error
    if renewed is not None:
        renewed.add(path)
    return arrays


def is_cached(function: Callable[..., files.Arrays], *arguments: str | int) -> bool:
    """Return whether the cache has a file for this call."""
    return _path(function, arguments).exists()


@contextmanager
def ignoring_cache() -> Iterator[None]:
    """Make `cached` compute each result again, once, and replace the copy in the cache."""
    token = _renewed.set(set())
    try:
        yield
    finally:
        _renewed.reset(token)


def _path(function: Callable[..., files.Arrays], arguments: tuple[str | int, ...]) -> Path:
    folder = _folder_name(function)
    return files.cache_folder() / folder / f"{fingerprint(folder, arguments)[:16]}.npz"


@cache
def _folder_name(function: Callable[..., files.Arrays]) -> str:
    return f"{function.__name__.strip('_')}-{fingerprint(function, files.versions())[:16]}"
