"""The data sets that the book uses. The book's data page gives their sources and terms."""

import hashlib
from pathlib import Path
from typing import Any

import pandas as pd
from numpy.typing import NDArray
from sklearn.datasets import load_breast_cancer, load_wine

from linfuse._checks import Floats

_DATA = Path(__file__).parent / "data"
_PRETRAINED = Path(__file__).parent / "pretrained"
_IN_SCIKIT_LEARN = {"wine": load_wine, "wdbc": load_breast_cancer}
EXAMPLES = Path(__file__).parent / "examples"


def load(name: str) -> tuple[Floats, NDArray[Any]]:
    """Return the features and labels of a bundled set."""
    if name in _IN_SCIKIT_LEARN:
        return _IN_SCIKIT_LEARN[name](return_X_y=True)
    table = _read(name).drop(columns="field", errors="ignore")
    return table.iloc[:, :-1].to_numpy(dtype=float), table["label"].to_numpy()


def pines_fields() -> NDArray[Any]:
    """Return the field of each pixel of "pines": a connected region of one class."""
    return _read("pines")["field"].to_numpy()


def pretrained(name: str) -> tuple[dict[str, Floats], NDArray[Any]]:
    """Return each pretrained member's probabilities on a task, and the labels."""
    table = _read(name, _PRETRAINED)
    labels, members = table.pop("label").to_numpy(), table.columns.str.split("/").str[0]
    return {m: table.loc[:, members == m].to_numpy(float) for m in members.unique()}, labels


def _read(name: str, folder: Path = _DATA) -> pd.DataFrame:
    lines = map(str.split, (folder / "SHA256SUMS").read_text(encoding="utf-8").splitlines())
    checksums = {file.removesuffix(".csv.xz"): checksum for checksum, file in lines}
    if name not in checksums:
        raise ValueError(
            f"name must be one of {[*checksums, *_IN_SCIKIT_LEARN]}, got {name!r}."
        )
    path = folder / f"{name}.csv.xz"
    if hashlib.sha256(path.read_bytes()).hexdigest() != checksums[name]:
        raise ValueError(f"{path} does not match its checksum. Reinstall linfuse.")
    return pd.read_csv(path)
