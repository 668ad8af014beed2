"""The held-out loss of following the advice, on data with no part in its design."""

import warnings
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from benchmarks.peers import autogluon_few, autogluon_weights, plain_pool, stacked
from benchmarks.record import save
from benchmarks.sets import SETS
from linfuse import compare, datasets
from linfuse._checks import Floats, Indices
from linfuse.fusion.metrics import METRICS, row_losses, weighted_average
from linfuse.protocols.census import strong
from linfuse.protocols.members import mixed_members

TEXTS = ["subjectivity", "products", "questions"]
SIZES, SPLITS, LEAST_TEST, MOST_ROWS = (50, 200, 1000), 2, 100, 4000
DRAWS = {50: 4, 200: 2, 1000: 1}
FEW_MEMBERS = 3


def predictions(kind: str, name: str, seed: int) -> tuple[Floats, Indices]:
    if kind == "pretrained":
        pool, _, model = name.partition(" ")
        members, y = datasets.pretrained(pool)
        return np.array([p for member, p in members.items() if member.startswith(model)]), y
    X, y = datasets.load(name)
    y = np.unique(y, return_inverse=True)[1]
    X_train, X, y_train, y = train_test_split(
        X, y, train_size=min(len(y) // 4, 1000), stratify=y, random_state=seed
    )
    scaler = StandardScaler().fit(X_train)
    X_train, X = scaler.transform(X_train), scaler.transform(X[:MOST_ROWS])
    models = mixed_members(seed).values() if kind == "mixed" else strong(seed).values()
    return np.array([m.fit(X_train, y_train).predict_proba(X) for m in models]), y[:MOST_ROWS]


def contest(p: Floats, y: Indices, new: Floats, metric: str) -> dict[str, Floats]:
    advice = compare(p, y, metric=metric)
    return {
        "Average": new.mean(axis=0),
        "Advice": advice.predict_proba(new),
        "Plain weights": weighted_average(new, advice.weights),
        "AutoGluon": weighted_average(new, autogluon_weights(p, y, metric)),
        "Stacking": stacked(p, y, new, metric),
        "Plain pool": plain_pool(p, y, new),
        "Geometric mean": plain_pool(p, y, new, fitted=False),
        "Best member": advice.predict_proba(new, use="best member"),
    }


def fewer_members(p: Floats, y: Indices, new: Floats, metric: str) -> dict[str, Floats]:
    advice = compare(p, y, metric=metric, max_members=FEW_MEMBERS)
    return {
        "Advice for three": advice.predict_proba(new),
        "AutoGluon cut at three": weighted_average(
            new, autogluon_few(p, y, metric, FEW_MEMBERS)
        ),
    }


def run(kind: str, name: str, seed: int) -> list[dict[str, Any]]:
    warnings.simplefilter("ignore")
    (p, y), rng, lines = predictions(kind, name, seed), np.random.default_rng(seed), []
    for size in (n for n in SIZES if n + LEAST_TEST <= len(y) for _ in range(DRAWS[n])):
        fit, test = np.split(rng.permutation(len(y)), [size])
        for metric in ("error", "log_loss"):
            outputs = contest(p[:, fit], y[fit], p[:, test], metric)
            if size == max(SIZES) and len(p) > FEW_MEMBERS:
                outputs |= fewer_members(p[:, fit], y[fit], p[:, test], metric)
            line = {"Loss": METRICS[metric], "Members": kind, "Rows": size, "Data": name}
            # One more mistake for every method, since on some sets a method makes none.
            totals = {m: row_losses(q, y[test], metric).sum() + 1 for m, q in outputs.items()}
            lines.append(line | totals)
    return lines


def geometric_mean(ratios: pd.DataFrame) -> pd.DataFrame:
    return np.exp(np.log(ratios).groupby(["Loss", "Members", "Rows"]).mean())


if __name__ == "__main__":
    pools = [f"{task}-probes" for task in [*TEXTS, "fashion"]]
    pools += [f"{t}-prompts{m}" for t in TEXTS for m in ("", " gpt2", " smollm2", " flan-t5")]
    jobs = [*product(["mixed", "strong"], SETS), *product(["pretrained"], pools)]
    runs = Parallel(-1, verbose=5)(
        delayed(run)(*job, seed) for job in jobs for seed in range(SPLITS)
    )
    cell = ["Loss", "Members", "Rows"]
    losses = (
        pd.DataFrame([line for lines in runs for line in lines]).groupby([*cell, "Data"]).mean()
    )
    of_three = losses.filter(like="three").dropna()
    fewer = geometric_mean(of_three.div(losses.Advice[of_three.index], axis=0))
    fewer["Data sets"] = of_three.groupby(cell).size()

    losses = losses.drop(columns=of_three.columns)
    ratios = losses.div(losses.pop("Average"), axis=0)
    worst = ratios.groupby(cell).max()
    worst.insert(1, "Its worst set", ratios.Advice.groupby(cell).idxmax().str[-1])
    tables = {
        "quality": geometric_mean(ratios),
        "worst": worst,
        "by-set": ratios,
        "fewer": fewer,
    }
    for name, table in tables.items():
        save(f"weights-{name}", table.round(3).reset_index(), "scikit-learn autogluon.core")
