"""How soon should the default method rely on log-linear pooling? Only design sets are used.

Pooling's share of the mix is mistakes / (mistakes + K). The criterion was fixed beforehand:
take the K with the least geometric mean loss over all the lines, and keep the present K unless
that gains 0.2%.
"""

import warnings
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.record import save
from linfuse import datasets
from linfuse._checks import Floats, Indices
from linfuse.fusion.metrics import METRICS, row_losses
from linfuse.fusion.recipes import CALIBRATED, LOG_LINEAR, MIXED, SIMPLE, WEIGHTED, fit_recipes
from linfuse.protocols.census import POOLS, train_pool

_SETS = (
    "phoneme segment spambase penbased optdigits vehicle landsat-train pines heart banana "
    "chess contraceptive german marketing ring splice texture titanic twonorm vowel"
)
_PRETRAINED = ["probes ", "prompts ", "prompts gpt2", "prompts smollm2", "prompts flan-t5"]
LINE = ["Loss", "Members", "Labelled examples"]
CANDIDATES = 10, 20, 40, 80, 160, 320
# The number of labelled rows, and how many times they are drawn.
DRAWS = {50: 8, 200: 4, 1000: 2}
LEAST_TEST_ROWS, MOST_ROWS = 100, 3000


def predictions(kind: str, name: str) -> tuple[Floats, Indices]:
    if kind == "pretrained":
        pool, model = name.split(" ")
        members, y = datasets.pretrained(f"polarity-{pool}")
        return np.array([p for member, p in members.items() if member.startswith(model)]), y
    outputs, labels = zip(*train_pool(POOLS[kind](0), *datasets.load(name), 0, MOST_ROWS))
    return np.concatenate(outputs, axis=1), np.concatenate(labels)


def losses(p: Floats, y: Indices, fit: Indices, test: Indices, metric: str) -> dict[str, float]:
    fitted = fit_recipes(p[:, fit], y[fit], metric, np.ones(len(fit)), best=0)
    mistakes = row_losses(p[:, fit].mean(axis=0), y[fit], "error").sum()
    methods = {name: fitted[name] for name in (SIMPLE, WEIGHTED, CALIBRATED, LOG_LINEAR)}
    for k in CANDIDATES:
        methods[f"K = {k}"] = replace(fitted[MIXED], pool_share=mistakes / (mistakes + k))
    # One more mistake for every method, since on some sets a method makes none.
    return {
        name: row_losses(method.apply(p[:, test]), y[test], metric).sum() + 1
        for name, method in methods.items()
    }


def run(kind: str, name: str) -> list[dict[str, Any]]:
    warnings.simplefilter("ignore")
    (p, y), draw, lines = predictions(kind, name), np.random.default_rng(0), []
    for size, n_draws in DRAWS.items():
        for _ in range(n_draws if size + LEAST_TEST_ROWS <= len(y) else 0):
            fit, test = np.split(draw.permutation(len(y)), [size])
            for metric in ("error", "log_loss"):
                line = dict(zip(LINE, [METRICS[metric], kind, size]), Data=name)
                lines.append(line | losses(p, y, fit, test, metric))
    return lines


if __name__ == "__main__":
    jobs = [*product(["mixed", "strong"], _SETS.split()), *product(["pretrained"], _PRETRAINED)]
    runs = Parallel(-1)(delayed(run)(*job) for job in jobs)
    by_set = pd.DataFrame(sum(runs, [])).groupby([*LINE, "Data"]).mean()
    logs = np.log(by_set.div(by_set.pop(SIMPLE), axis=0)).groupby(LINE).mean().reset_index()
    overall = {"Loss": "All lines", **logs.drop(columns=LINE).mean()}
    logs[LINE] = logs[LINE].astype(str)  # Beside an empty cell, 50 would be written as 50.0.
    table = pd.DataFrame([*logs.to_dict("records"), overall], dtype=object).set_index(LINE)
    save("mix-design", np.exp(table.astype(float)).round(3).reset_index(), "scikit-learn")
