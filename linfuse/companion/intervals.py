"""Estimates with their 95% confidence intervals, and the resampling that controls use."""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit
from scipy.stats import binomtest

from linfuse._checks import Floats, Indices, finite_array

# How many times a control repeats an experiment.
REPEATS = 200


class _Ends(NamedTuple):
    mean: float
    low: float
    high: float


class Interval(_Ends):
    """An estimate with its 95% interval. It unpacks as (mean, low, high).

    `n` counts the runs, trials or data sets behind it.
    """

    n: int
    _redraw: Callable[[float, np.random.Generator], "Interval"] | None = None

    def __new__(cls, mean: float, low: float, high: float, n: int = 1) -> "Interval":
        interval = super().__new__(cls, float(mean), float(low), float(high))
        interval.n = int(n)
        return interval

    @classmethod
    def of(cls, runs: ArrayLike) -> "Interval":
        """Student's interval for the mean of independent runs."""
        return cls.by(_student, runs)

    @classmethod
    def by(cls, estimator: Callable[[Floats], "Interval"], runs: ArrayLike) -> "Interval":
        """An interval that you compute with your own function, for example for a median.

        Your function takes the values of independent runs, and returns an `Interval`.
        """
        values = finite_array(runs, "runs", 1)
        interval = estimator(values)
        interval._redraw = partial(_resampled, estimator, values - interval.mean)
        return interval

    @classmethod
    def around(cls, mean: float, half_width: float, n: int = 1) -> "Interval":
        """An interval given as a mean and a half-width."""
        return cls(mean, mean - half_width, mean + half_width, n)

    @classmethod
    def share(cls, outcomes: ArrayLike) -> "Interval":
        """The exact interval for the share of trials that came out true."""
        trials = np.asarray(outcomes, dtype=bool)
        low, high = binomtest(int(trials.sum()), trials.size).proportion_ci()
        interval = cls(trials.mean(), low, high, trials.size)
        interval._redraw = partial(_tossed, trials.size)
        return interval

    @classmethod
    def ratio(cls, ratios: ArrayLike) -> "Interval":
        """Student's interval for the geometric mean of independent ratios."""
        logs = cls.of(np.log(finite_array(ratios, "ratios", 1)))
        mean, low, high = np.exp(logs)
        interval = cls(mean, low, high, logs.n)
        interval._redraw = partial(_resampled_ratios, np.divide(ratios, mean))
        return interval

    @classmethod
    def quotient(cls, above: ArrayLike, below: ArrayLike) -> "Interval":
        """The interval for one mean divided by another, from independent pairs of values."""
        top, bottom = finite_array(above, "above", 1), finite_array(below, "below", 1)
        estimate = top.mean() / bottom.mean()
        # How far each pair pulls the quotient. Their scatter gives its interval.
        return cls.of(estimate + (top - estimate * bottom) / bottom.mean())

    @classmethod
    def pooled(cls, points: pd.Series) -> "Interval":
        """The interval for a mean over random splits that reuse the same examples.

        `points` holds one value for each test example in each split, with the index levels
        "split" and "row". The values are in percent: for an error rate, a mistake is 100 and a
        correct answer is 0. The interval allows for correlation between values from the same
        split, and between values from the same example.

        If two methods agree on every example, the interval of their difference would have zero
        width. To avoid this, we always add a small term to the variance. The term is the
        variance that we would get if the methods disagreed on one example.
        """
        splits, rows = (
            pd.factorize(points.index.get_level_values(level))[0] for level in ("split", "row")
        )
        interval = _pooled(points.to_numpy(float), splits, rows)
        interval._redraw = partial(
            _flipped, points.to_numpy(float) - interval.mean, splits, rows
        )
        return interval

    def redrawn(self, truth: float, seed: int = 0) -> list["Interval"]:
        """Simulate the experiment many times, and return the interval of each simulation.

        The simulated results are as noisy as the real ones, but their true mean is the value
        that you pass as `truth`. Use them as controls for a check.
        """
        if self._redraw is None:
            raise ValueError("This interval was not made from runs, so it cannot be redrawn.")
        draw = np.random.default_rng(seed)
        return [self._redraw(truth, draw) for _ in range(REPEATS)]

    def percent(self) -> "Interval":
        """The same interval, times a hundred."""
        return Interval(100 * self.mean, 100 * self.low, 100 * self.high, self.n)

    @property
    def brief(self) -> str:
        """The estimate as text, with its usual rounding but without its interval."""
        return f"{self}".partition(" ")[0]

    @property
    def decimals(self) -> int:
        """The number of decimals that gives the interval's width two significant digits."""
        width = round(self.high - self.low, 7)
        return max(0, 1 - math.floor(math.log10(width))) if width > 0 else 3

    def __format__(self, spec: str) -> str:
        spec = spec or f"z.{self.decimals}f"
        mean, low, high = (format(round(value, 12), spec).replace("-", "−") for value in self)
        return mean if self.low == self.high else f"{mean} ({low} to {high})"


def spelt_out(interval: Interval, unit: str = "") -> str:
    """Return an estimate for a sentence, such as "2.8 points (95% interval: 2.2 to 3.5)"."""
    mean, _, ends = f"{interval}".partition(" (")
    return " ".join(filter(None, [mean, unit, ends and f"(95% interval: {ends}"]))


def as_percent(share: Interval) -> str:
    """Return a share for a sentence, such as "62% (95% interval: 31% to 93%)"."""
    return f"{share:z.0%}".replace("(", "(95% interval: ")


def _around(values: Floats, variance: float, n: int) -> Interval:
    return Interval.around(values.mean(), stdtrit(n - 1, 0.975) * np.sqrt(variance), n)


def _student(values: Floats) -> Interval:
    n = len(values)
    return _around(values, float(values.var(ddof=1)) / n if n > 1 else np.nan, n)


def _pooled(points: Floats, splits: Indices, rows: Indices) -> Interval:
    centred = (points - points.mean()) / len(points)
    by_row, by_split = np.bincount(rows, centred), np.bincount(splits, centred)
    variance = by_row @ by_row + max(by_split @ by_split - centred @ centred, 0)
    return _around(points, float(variance) + (100 / len(by_row)) ** 2, len(by_split))


def _resampled(
    estimator: Callable[[Floats], Interval],
    noise: Floats,
    truth: float,
    draw: np.random.Generator,
) -> Interval:
    return estimator(truth + draw.choice(noise, len(noise)))


def _resampled_ratios(noise: Floats, truth: float, draw: np.random.Generator) -> Interval:
    return Interval.ratio(truth * draw.choice(noise, len(noise)))


@cache
def _share_of(hits: int, n: int) -> Interval:
    return Interval.share(np.arange(n) < hits)


def _tossed(n: int, truth: float, draw: np.random.Generator) -> Interval:
    return _share_of(int(draw.binomial(n, truth)), n)


def _flipped(
    noise: Floats, splits: Indices, rows: Indices, truth: float, draw: np.random.Generator
) -> Interval:
    """Splits share their rows, so give the noise random signs instead of resampling it.

    Flip each row's part as one, and each split's as far as the rows do not explain it.
    """
    of_split = np.bincount(splits, noise) / np.bincount(splits)
    by_rows_alone = float(noise @ noise / (np.sum(np.bincount(splits, noise) ** 2) or 1))
    of_split *= np.sqrt(max(1 - by_rows_alone, 0))
    row_signs, split_signs = (draw.choice([-1, 1], at.max() + 1) for at in (rows, splits))
    by_row = row_signs[rows] * (noise - of_split[splits])
    return _pooled(truth + by_row + (split_signs * of_split)[splits], splits, rows)
