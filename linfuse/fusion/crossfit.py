"""Predictions made on rows that were not fitted to, and the interval for a gain in them."""

import numpy as np
from scipy.special import stdtrit
from sklearn.model_selection import GroupKFold
from tqdm import tqdm

from linfuse._checks import Floats, Indices
from linfuse.fusion.metrics import ROW_METRICS, balanced, contributions
from linfuse.fusion.recipes import CONSTANT, WEIGHTED, Recipe, fit_recipes

_FOLDS = 10
# Past so many rows outside the commonest class, more cost time and hardly move a fold's fit.
_ENOUGH_ROWS = 40_000
# What one row that is yet to be seen may cost a method. It can change only some of its ranks.
# Where no mistake has been seen, the boldest method has the least log loss, until it errs.
_ONE_ROW = {"error": 1, "balanced_error": 1, "auc": 0.5, "brier": 0, "log_loss": 2}


def cross_fit(
    p: Floats,
    y: Indices,
    groups: Indices,
    metric: str,
    seed: int,
    importance: Floats,
    verbose: bool = False,
) -> tuple[dict[str, Floats], Floats, dict[str, Recipe]]:
    """Return each method's held-out probabilities, each fold's weights, and the final fits."""
    by_row = np.array([contributions(m, y, metric, importance) for m in p])

    def fit(rows: Indices) -> dict[str, Recipe]:
        part = p.take(rows, axis=1), y[rows], metric, importance[rows]
        plain = metric in ROW_METRICS and not np.ptp(importance)
        losses = by_row[:, rows] if plain else [contributions(m, *part[1:]) for m in part[0]]
        return fit_recipes(*part, int(np.sum(losses, axis=1).argmin()))

    final = fit(np.arange(len(y)))
    methods = {name: np.empty(p.shape[1:]) for name in final}
    fold_weights = []
    folds = GroupKFold(min(_FOLDS, groups.max() + 1), shuffle=True, random_state=seed)
    splits = folds.split(y, groups=groups)
    for train, test in tqdm(
        splits, "Comparing", folds.n_splits, leave=False, delay=1, disable=not verbose
    ):
        # Frequencies that changed from fold to fold would rank the rows backwards.
        recipes = fit(_enough(train, y, importance, metric)) | {CONSTANT: final[CONSTANT]}
        held_out = p.take(test, axis=1)
        fold_weights.append(recipes[WEIGHTED].weights)
        for name, recipe in recipes.items():
            methods[name][test] = recipe.apply(held_out)
    return methods, np.array(fold_weights), final


def _enough(rows: Indices, y: Indices, importance: Floats, metric: str) -> Indices:
    """Return these rows, or a sample of very many. Where each class counts alike, keep all."""
    own = importance[rows]
    totals = np.bincount(y[rows], own)
    rarer = (totals.sum() - totals.max()) * totals.sum() / (own @ own)
    if metric not in ROW_METRICS or rarer <= _ENOUGH_ROWS:
        return rows
    # Seeded by its rows, each fold draws its own sample.
    return rows[np.random.default_rng(rows.sum()).random(len(rows)) < _ENOUGH_ROWS / rarer]


class GainInterval:
    """A 95% interval for the mean of cross-fitted gains, one a row.

    `baseline` holds the simple average's losses, which show how alike a group's rows are.
    """

    def __init__(
        self, y: Indices, groups: Indices, metric: str, importance: Floats, baseline: Floats
    ) -> None:
        share = (
            importance / importance.sum() if metric in ROW_METRICS else balanced(y, importance)
        )
        self.groups, masses = groups, np.bincount(groups, share)
        # This is the jackknife. A large group pulls the mean its way, and so hides its own say.
        self.stretch = np.sqrt(1 - 1 / len(masses)) / (1 - masses) / len(y)
        # Unequal groups, or a rare class, are worth fewer observations than their number.
        self.freedom = max(1 / (masses @ masses) - 1, 1)
        # Agreement on every row so far does not rule out a difference on the next one, or on as
        # many as move together within a group.
        alone = baseline.var(ddof=1) / len(y)
        together = self._variance(baseline) / alone if alone else np.inf
        step = min(max(together, 1) * float(share @ share), float(masses @ masses))
        self.floor = (step * _ONE_ROW[metric]) ** 2

    def __call__(self, gains: Floats, choices: int = 1) -> tuple[float, float]:
        """Return the interval, wide enough to hold whichever of so many `choices` was made."""
        quantile = stdtrit(self.freedom, 1 - 0.025 / choices)
        # Folds share training rows, so their errors are correlated: hence the factor of two.
        half_width = quantile * np.sqrt(2 * (self._variance(gains) + self.floor))
        return float(gains.mean() - half_width), float(gains.mean() + half_width)

    def _variance(self, values: Floats) -> float:
        totals = np.bincount(self.groups, values - values.mean()) * self.stretch
        return float(totals @ totals)
