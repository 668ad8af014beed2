"""Where the jobs' results are kept: the book's store in `runs/`, and a reader's cache.

A file is a NumPy archive of plain arrays. Its checksum also covers its name, so a build
notices if the results were edited or were copied from another experiment.
"""

import hashlib
import io
import json
import os
import platform
import zlib
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from linfuse._home import BuildError, root
from linfuse._writing import write_whole

Arrays = dict[str, NDArray[Any]]


def store_folder() -> Path:
    """Return the folder of the results that come with the book."""
    return root() / "runs"


def cache_folder() -> Path:
    """Return the folder of the results that were trained on this machine."""
    return Path(os.environ.get("LINFUSE_CACHE") or user_cache_path("linfuse"))


def versions() -> dict[str, str]:
    """Return the versions of what trains a job here."""
    libraries = "numpy", "scipy", "scikit-learn", "pandas", "numba"
    return {"python": platform.python_version()} | {name: version(name) for name in libraries}


def read_arrays(path: Path) -> Arrays:
    """Return a file's arrays, if there is a file. Raise BuildError if it is damaged."""
    if not path.exists():
        return {}
    try:
        with path.open("rb") as file:
            arrays = dict(np.load(file, allow_pickle=False))
        if arrays.pop("checksum") != _checksum(path, arrays):
            raise ValueError("it does not match its checksum")
    except (
        BadZipFile,
        EOFError,
        KeyError,
        OSError,
        RuntimeError,
        ValueError,
        zlib.error,
    ) as error:
        raise BuildError(
            f"{path} is damaged or was edited: {error}. Restore it, or delete it to train its "
            "jobs again."
        ) from error
    return arrays


def write_arrays(path: Path, arrays: Arrays) -> None:
    """Write a file whose bytes depend on nothing but its name and the arrays."""
    members: dict[str, Any] = {
        "checksum": _checksum(path, arrays),
        **dict(sorted(arrays.items())),
    }
    np.savez_compressed(buffer := io.BytesIO(), **members)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole({path: buffer.getvalue()})


def same_arrays(path: Path, other: Path) -> bool:
    """Return whether two files hold the same results, however they were compressed."""
    with suppress(BuildError):
        return _checksum(path, read_arrays(path)) == _checksum(path, read_arrays(other))
    return False


def read_index() -> dict[str, dict[str, Any]]:
    """Return each stored experiment's chapter, scale, jobs, seconds a job and versions."""
    return read_record(store_folder() / "index.json", "experiments")


def read_record(path: Path, key: str) -> dict[str, Any]:
    """Return what a JSON file of format 1 holds under a key, or nothing if there is no file."""
    if not path.exists():
        return {}
    try:
        record = json.loads(path.read_bytes())
        if record["format"] != 1:
            raise ValueError(f"its format is {record['format']}, and this version reads 1")
        return record[key]
    except (ValueError, KeyError, TypeError) as error:
        raise BuildError(f"{path} cannot be read: {error}") from error


def write_index(experiments: Mapping[str, Mapping[str, Any]]) -> None:
    """Replace the index."""
    text = json.dumps({"format": 1, "experiments": experiments}, indent=1, sort_keys=True)
    write_whole({store_folder() / "index.json": f"{text}\n".encode()})


def _checksum(path: Path, arrays: Arrays) -> str:
    digest = hashlib.sha256(path.stem.encode())
    for name, array in sorted(arrays.items()):
        digest.update(ascii((name, array.dtype.descr, array.shape)).encode() + array.tobytes())
    return digest.hexdigest()
