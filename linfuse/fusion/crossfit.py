"""Predictions made on rows that were not fitted to, and the interval for a gain in them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit
from sklearn.model_selection import GroupKFold

from linfuse._checks import Floats, Indices
from linfuse.fusion.metrics import ROW_METRICS, balanced, contributions, losses_by_label
from linfuse.fusion.recipes import CONSTANT, SIMPLE
from linfuse.fusion.selection import Fits, fit_methods

# A method by its name, or the default method by its number of members.
Key = str | int
# Wraps the list of folds, as a progress bar does.
Track = Callable[[list[Any]], Iterable[Any]]

_FOLDS = 10
# Past so many rows outside the commonest class, more cost time and hardly move a fold's fit.
_ENOUGH_ROWS = 40_000
# The least that one row, yet to be seen, may cost a method. It can change only some of its
# ranks. Until it errs, the boldest method has the least log loss.
_ONE_ROW = {"error": 1, "balanced_error": 1, "auc": 0.5, "brier": 0, "log_loss": 2}
_ROWS_FOR_A_SWING = 2000
ROUNDING = 1e-6


class Gain(NamedTuple):
    """How much less one method loses than another, with the ends of a 95% interval."""

    gain: float
    low: float
    high: float

    @property
    def is_shown(self) -> bool:
        """Whether the whole interval lies above zero."""
        return self.low > ROUNDING


class CrossFit:
    """Every method, fitted to all the rows, and again without each of ten folds."""

    def __init__(
        self,
        p: Floats,
        y: Indices,
        groups: Indices,
        metric: str,
        importance: Floats,
        max_members: int | None,
        seed: int,
        track: Track,
    ) -> None:
        self._p = p
        self.final = fit_methods(p, y, metric, importance, max_members)
        # Each fold's test rows, and what was fitted to the other rows.
        self.folds: list[tuple[Indices, Fits]] = []
        splitter = GroupKFold(min(_FOLDS, groups.max() + 1), shuffle=True, random_state=seed)
        for train, test in track(list(splitter.split(y, groups=groups))):
            rows = _enough(train, y, importance, metric)
            part = p.take(rows, axis=1), y[rows], metric, importance[rows]
            self.folds.append((test, fit_methods(*part, max_members)))

    def predict(self, wanted: Mapping[Key, tuple[str, int]]) -> dict[Key, Floats]:
        """Return held-out probabilities for each pair of a method and a number of members."""
        outputs = {key: np.empty(self._p.shape[1:]) for key in wanted}
        for test, fits in self.folds:
            held_out = self._p.take(test, axis=1)
            for key, (method, size) in wanted.items():
                # Frequencies that changed from fold to fold would rank the rows backwards.
                fitted = self.final if method == CONSTANT else fits
                outputs[key][test] = fitted.by_size[size][method].apply(held_out)
        return outputs


class HeldOut:
    """Each method's probabilities on rows that it was not fitted to, and its gains there.

    Losses and gains are multiplied by `unit`, which is how the user's metric counts them.
    """

    def __init__(
        self,
        probabilities: Mapping[Key, Floats],
        y: Indices,
        groups: Indices,
        metric: str,
        importance: Floats,
        unit: float,
    ) -> None:
        self.probabilities, self._metric, self._unit = probabilities, metric, unit
        self._losses = {
            key: contributions(q, y, metric, importance) for key, q in probabilities.items()
        }
        self._interval = GainInterval(y, groups, metric, importance, self._losses[SIMPLE])

    def loss(self, method: Key) -> float:
        return self._unit * float(self._losses[method].mean())

    def gain(self, method: Key, over: Key, choices: int = 1) -> Gain:
        """Return one method's gain over another, if it was chosen from so many `choices`."""
        if method == over:
            return Gain(0.0, 0.0, 0.0)
        by_row = self._losses[over] - self._losses[method]
        low, high = self._interval(by_row, choices, self._swing(method, over))
        return Gain(self._unit * float(by_row.mean()), self._unit * low, self._unit * high)

    def _swing(self, *methods: Key) -> float:
        """Return the most that two methods would differ on a row, whatever its label.

        A rare label that one method rules out can outweigh all the rows seen so far.
        """
        if self._metric not in ("brier", "log_loss"):
            return 0
        one, other = (self.probabilities[method] for method in methods)
        some = slice(None, None, 1 + len(one) // _ROWS_FOR_A_SWING)
        ours, theirs = (losses_by_label(q[some], self._metric) for q in (one, other))
        return float(abs(ours - theirs).max())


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
        self.step = min(max(together, 1) * float(share @ share), float(masses @ masses))
        self.least_swing = _ONE_ROW[metric]

    def __call__(
        self, gains: Floats, choices: int = 1, swing: float = 0
    ) -> tuple[float, float]:
        """Return the interval, wide enough to hold whichever of so many `choices` was made.

        It allows for one more row, on which the two methods differ by `swing`.
        """
        quantile = stdtrit(self.freedom, 1 - 0.025 / choices)
        unseen = (self.step * max(swing, self.least_swing)) ** 2
        # Folds share training rows, so their errors are correlated: hence the factor of two.
        half_width = quantile * np.sqrt(2 * (self._variance(gains) + unseen))
        return float(gains.mean() - half_width), float(gains.mean() + half_width)

    def _variance(self, values: Floats) -> float:
        totals = np.bincount(self.groups, values - values.mean()) * self.stretch
        return float(totals @ totals)
