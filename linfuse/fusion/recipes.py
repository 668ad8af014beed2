"""The ways of combining members: how each is fitted, and how it is applied."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from linfuse._checks import Floats, Indices
from linfuse.fusion.log_linear import fit_log_linear
from linfuse.fusion.metrics import LEAST_PROBABILITY, ROW_METRICS, row_losses, weighted_average
from linfuse.fusion.weights import solve_weights

WEIGHTED, SIMPLE, BEST = "weighted average", "simple average", "best member"
CALIBRATED, RECALIBRATED = "calibrated weights", "recalibrated average"
LOG_LINEAR, MIXED, CONSTANT = "log-linear pool", "pool and weights", "constant guess"
# Under a limit on the members, the simple average of just those.
KEPT = "average of those kept"
_NO_WEIGHT = 1e-8
_FLOOR_OF_FORMAT_2, _HIGHEST_FLOOR = 1e-4, 0.01
# One exponent needs no more rows than this. With few, a pull keeps it near one.
_MOST_ROWS, _EXPONENT_SHRINKAGE = 2000, 2.0
# The pool and the calibrated weights see at most so many rows times classes.
_MOST_CELLS = 100_000
# A method learns from mistakes. In the mix, the pool has half the say once the simple average
# has made so many.
MISTAKES_FOR_HALF = 20


@dataclass(frozen=True)
class Recipe:
    """Raise each member to its exponent, average, and raise the result to `exponent`.

    An exponent is an inverse temperature. The log-linear pool of `powers` and `offsets` then
    takes `pool_share` of the result. In both, no probability counts as less than its member's
    floor. A `constant` replaces all of that.
    """

    weights: list[float]
    member_exponents: list[float] | None = None
    exponent: float | None = None
    constant: list[float] | None = None
    floors: list[float] | None = None
    powers: list[float] | None = None
    offsets: list[float] | None = None
    pool_share: float = 0

    def apply(self, p: Floats) -> Floats:
        """Return the combined probabilities, of shape (rows, classes)."""
        if self.constant:
            return np.tile(self.constant, (p.shape[1], 1))
        floors = self.floors or [_FLOOR_OF_FORMAT_2] * len(p)
        pooled = 0.0
        if self.powers:
            parts = zip(self.powers, p, floors, strict=True)
            scores = sum(power * _logs(member, floor) for power, member, floor in parts)
            pooled = self.pool_share * softmax(scores + np.array(self.offsets), axis=1)
        if self.member_exponents:
            p = _calibrated(p, self.member_exponents, floors)
        average = weighted_average(p, np.divide(self.weights, sum(self.weights)))
        if self.exponent:
            return _raised(average, self.exponent, LEAST_PROBABILITY)
        return (1 - self.pool_share) * average + pooled

    def needs(self) -> list[bool]:
        """Say of each member whether it has any effect."""
        powers = self.powers or [0.0] * len(self.weights)
        return [w > _NO_WEIGHT or power != 0 for w, power in zip(self.weights, powers)]

    def widened(self, places: list[int], n_members: int) -> "Recipe":
        """Return the same method among more members, of which its own are at these places."""

        def spread(values: list[float], idle: float) -> list[float]:
            own = dict(zip(places, values, strict=True))
            return [own.get(member, idle) for member in range(n_members)]

        return replace(
            self,
            weights=spread(self.weights, 0.0),
            member_exponents=self.member_exponents and spread(self.member_exponents, 1.0),
            floors=self.floors and spread(self.floors, _HIGHEST_FLOOR),
            powers=self.powers and spread(self.powers, 0.0),
        )


def fit_recipes(
    p: Floats, y: Indices, metric: str, importance: Floats, best: int
) -> dict[str, Recipe]:
    """Return each way of combining, fitted to these rows. `best` is their best member."""
    equal = [1 / len(p)] * len(p)
    totals = np.bincount(y, importance, p.shape[2])
    all_rows, n_classes = (
        totals.sum() ** 2 / (importance @ importance),
        np.count_nonzero(totals),
    )
    # Rows of the commonest class teach little, so count as many as a balanced set would have.
    rarer = (1 - totals.max() / totals.sum()) * n_classes / max(n_classes - 1, 1)
    n_rows = max(float(rarer * all_rows), 1)
    some = sample_rows(p)
    many, few = p[:, some].astype(float), some[:_MOST_ROWS]
    floors = [_floor(member) for member in many]

    rest, pull = (y[few], importance[few] / importance[few].sum()), _EXPONENT_SHRINKAGE / n_rows
    exponents = [_exponent(m[:_MOST_ROWS], *rest, f, pull) for m, f in zip(many, floors)]
    # Between calibrated members, the Brier score finds weights of lower error than error does.
    aim = "brier" if metric == "error" else metric
    repeats = all_rows / n_rows if metric in ROW_METRICS else 1
    weights = solve_weights(
        _calibrated(many, exponents, floors), y[some], aim, importance[some], repeats
    )
    calibrated = Recipe(weights.tolist(), exponents, floors=floors)

    logs = np.array([_logs(member, floor) for member, floor in zip(many, floors)])
    powers, offsets = fit_log_linear(logs, y[some], importance[some])
    if metric == "balanced_error":
        # Its best decision divides each probability by the class's frequency.
        frequencies = np.log(totals[totals > 0])
        offsets[totals > 0] -= frequencies - frequencies.mean()
    mixed = replace(calibrated, powers=powers.tolist(), offsets=offsets.tolist())
    sharpness = _exponent(many[:, :_MOST_ROWS].mean(axis=0), *rest, LEAST_PROBABILITY, pull)
    wrong = row_losses(weighted_average(p, np.array(equal)), y, "error")
    mistakes = float(all_rows * np.average(wrong, weights=importance))
    return {
        WEIGHTED: Recipe(solve_weights(p, y, metric, importance).tolist()),
        SIMPLE: Recipe(equal),
        BEST: Recipe(np.eye(len(p))[best].tolist()),
        RECALIBRATED: Recipe(equal, exponent=sharpness),
        CALIBRATED: calibrated,
        LOG_LINEAR: replace(mixed, weights=equal, member_exponents=None, pool_share=1),
        MIXED: replace(mixed, pool_share=mistakes / (mistakes + MISTAKES_FOR_HALF)),
        CONSTANT: Recipe(equal, constant=(totals / totals.sum()).tolist()),
    }


def sample_rows(p: Floats) -> Indices:
    """Return the rows in a mixed order, or as many of them as a pool needs."""
    most = max(_MOST_ROWS, _MOST_CELLS // p.shape[2])
    return np.random.default_rng(0).permutation(p.shape[1])[:most]


def fit_calibration(member: Floats, y: Indices, importance: Floats) -> Recipe:
    """Return the pool of one member: the temperature and the offsets that suit it."""
    floor = _floor(member)
    powers, offsets = fit_log_linear(_logs(member, floor)[None], y, importance)
    return Recipe(
        [1.0], floors=[floor], powers=powers.tolist(), offsets=offsets.tolist(), pool_share=1
    )


def _floor(member: Floats) -> float:
    """A zero may mean only "no neighbour voted for it": take half the least that was said."""
    return float(np.clip(member[member > 0].min() / 2, LEAST_PROBABILITY, _HIGHEST_FLOOR))


def _logs(probabilities: Floats, floor: float) -> Floats:
    return np.log(np.maximum(probabilities, floor, dtype=float))


def _raised(probabilities: Floats, exponent: float, floor: float) -> Floats:
    powers = _logs(probabilities, floor)
    np.exp(np.multiply(powers, exponent, out=powers), out=powers)
    powers /= (powers @ np.ones(powers.shape[1]))[:, None]
    return powers


def _calibrated(p: Floats, exponents: list[float], floors: list[float]) -> Floats:
    calibrated = np.empty(p.shape)
    for m, (exponent, floor) in enumerate(zip(exponents, floors, strict=True)):
        calibrated[m] = _raised(p[m], exponent, floor)
    return calibrated


def _exponent(q: Floats, y: Indices, share: Floats, floor: float, pull: float = 0) -> float:
    """Return the exponent with the least log loss."""
    logs, ones = _logs(q, floor), np.ones(q.shape[1])
    on_label = share @ logs[np.arange(len(y)), y]

    def loss(log_exponent: float) -> float:
        exponent = np.exp(log_exponent)
        totals = np.exp(exponent * logs) @ ones
        return share @ np.log(totals) - exponent * on_label + pull * log_exponent**2

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 3), options={"xatol": 1e-3}).x))
