"""How a data set is written into the package."""

import hashlib
from pathlib import Path

import pandas as pd

DATA = Path(__file__).parents[1] / "linfuse" / "datasets" / "data"
MOST_ROWS, LEAST_ROWS_A_CLASS = 6000, 10


def bundle(name: str, features: pd.DataFrame, labels: pd.Series) -> None:
    """Write a sample of a set, with a flag for each category and no very rare class."""
    table = pd.get_dummies(features, dtype=int)
    table = table.fillna(table.median())
    table.columns = [f"x{at}" for at in range(1, table.shape[1] + 1)]
    table = table.assign(label=pd.factorize(labels.astype(str), sort=True)[0])
    if len(table) > MOST_ROWS:
        table = table.sample(MOST_ROWS, random_state=0)
    table = table[table.groupby("label").label.transform("size") >= LEAST_ROWS_A_CLASS]
    table.to_csv(DATA / f"{name}.csv.xz", index=False, float_format="%.10g")
    print(f"{name}: {len(table)} x {table.shape[1] - 1}, {table.label.nunique()} classes")


def write_checksums() -> None:
    """List every bundled file with its checksum, which is verified on loading."""
    lines = [
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n"
        for path in sorted(DATA.glob("*.csv.xz"))
    ]
    (DATA / "SHA256SUMS").write_text("".join(lines), encoding="utf-8")
