"""The kinds of evidence that a chapter can hand in for a claim.

Exact evidence holds or does not, and a proof that SymPy cannot finish does neither.
Experimental evidence is an interval, which may leave the question open. Each takes a label
that says what is being compared.
"""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import sympy
from numpy.typing import ArrayLike
from scipy.special import chdtri, chndtr, fdtrc
from scipy.stats import sem

from linfuse._checks import Floats, finite_array
from linfuse.companion.intervals import Interval

# Chance alone exceeds this about once in two million comparisons.
_STANDARD_ERRORS = 5
# A criterion may rule only if its controls give the wrong answer at most this often.
_SELDOM = 0.2


class Evidence:
    """`holds` is True, False, or None if the evidence does not settle the question."""

    holds: bool | None
    label: str
    summary: str
    estimate: Interval | None = None
    controls: dict[str, Any] | None = None
    # The verdict, if this is all that leaves a question open.
    open_as = "inconclusive"
    # Whether this is a proof by SymPy, and not a comparison of numbers.
    symbolic = False

    @property
    def experimental(self) -> bool:
        """Whether this is a measurement, whose estimate goes on record."""
        return self.estimate is not None

    def controlled(self, if_true: Iterable["Evidence"], if_false: Iterable["Evidence"]) -> Self:
        """Add the same criterion's outcomes where the claim is true, and where it is false.

        A pass stands if the criterion passes at least half of the first and at most a fifth
        of the second. A failure stands if it fails at most a fifth of the first. Any other
        outcome leaves the question open.
        """
        true, false = ([item.holds for item in side] for side in (if_true, if_false))
        passes, fails = (true.count(outcome) / len(true) for outcome in (True, False))
        fooled = false.count(True) / len(false)
        self.controls = {
            "passes_if_true": passes,
            "fails_if_true": fails,
            "passes_if_false": fooled,
        }
        stands = passes >= 0.5 and fooled <= _SELDOM if self.holds else fails <= _SELDOM
        if self.holds is not None and not stands:
            self.holds = None
            self.summary += ", but the controls show that this cannot tell true from false"
        return self

    def _conclude(self, label: str, holds: Any, finding: str) -> None:
        self.holds = None if holds is None else bool(holds)
        self.label, self.summary = label, f"{label}: {finding}"


class Identity(Evidence):
    """Two SymPy expressions, or matrices of them, are equal."""

    symbolic = True

    def __init__(self, label: str, left: Any, right: Any) -> None:
        residual = sympy.simplify(sympy.expand(sympy.sympify(left - right)))
        equal = residual.is_zero_matrix if residual.is_Matrix else residual == 0
        verb = "reduces" if equal else "cannot reduce"
        self._conclude(label, equal or None, f"SymPy {verb} the difference to zero")


class NonNegative(Evidence):
    """A SymPy expression cannot be negative, given the assumptions on its symbols."""

    symbolic = True

    def __init__(self, label: str, expression: Any) -> None:
        proved = sympy.factor(expression).is_nonnegative
        verb = "proves" if proved else "cannot prove"
        self._conclude(label, proved or None, f"SymPy {verb} the sign")


class Close(Evidence):
    """Two numbers, or arrays of them, agree."""

    def __init__(
        self,
        label: str,
        left: ArrayLike,
        right: ArrayLike,
        rtol: float = 1e-9,
        atol: float = 1e-12,
    ) -> None:
        a, b = _pair(left, right)
        close = np.allclose(a, b, rtol=rtol, atol=atol)
        if a.size > 1:
            finding = f"the {a.size:,} values differ by at most {abs(a - b).max():.2g}"
        else:
            finding = f"{_number(a)} {'agrees with' if close else 'differs from'} {_number(b)}"
        self._conclude(label, close, finding)


class Below(Evidence):
    """Every `smaller` is under its `larger`. With `or_equal`, a tie to rounding passes."""

    def __init__(
        self, label: str, smaller: ArrayLike, larger: ArrayLike, or_equal: bool = False
    ) -> None:
        a, b = _pair(smaller, larger)
        passed = a < b + (1e-12 if or_equal else -1e-12)
        if a.size > 1:
            finding = f"this is so in {passed.sum():,} of {a.size:,} cases"
        elif abs(a - b).max() <= 1e-12:
            finding = f"the two are equal, at {_number(a)}"
        else:
            finding = f"{_number(a)} is {'below' if passed.all() else 'above'} {_number(b)}"
        self._conclude(label, passed.all(), finding)


class Simulation(Evidence):
    """The mean of random draws is within five standard errors of a prediction.

    `rtol` allows for a prediction that is only approximate.
    """

    def __init__(self, label: str, draws: ArrayLike, predicted: float, rtol: float = 0) -> None:
        values = finite_array(draws, "draws", 1)
        allowed = _STANDARD_ERRORS * sem(values) + rtol * abs(predicted)
        finding = (
            f"the formula gives {_number(predicted)}, "
            f"and {len(values):,} draws give {_number(values.mean())}"
        )
        self._conclude(label, abs(values.mean() - predicted) <= allowed, finding)


class Measured(Evidence):
    """An experiment's interval, where the question is how much and nobody claimed a limit."""

    def __init__(self, label: str, ours: Interval) -> None:
        finite_array(ours, "ours")
        self.estimate, self.open_as = ours, "estimated"
        self._conclude(label, None, f"we measure {ours}")


class Within(Evidence):
    """An experiment's interval lies between two limits; it fails if wholly outside them."""

    def __init__(
        self, label: str, ours: Interval, above: float = -np.inf, below: float = np.inf
    ) -> None:
        finite_array(ours, "ours")
        self.estimate = ours
        if above == -np.inf and below == np.inf:
            raise ValueError("Within needs a limit: give above or below.")
        inside = above < ours.low and ours.high < below
        outside = ours.high <= above or below <= ours.low
        holds = inside if inside or outside else None
        lower, upper = (f"{limit:.3g}".replace("-", "−") for limit in (above, below))
        if np.isfinite(above) and np.isfinite(below):
            wanted, missed = f"within {lower} to {upper}", f"outside {lower} to {upper}"
        else:
            wanted = f"above {lower}" if np.isfinite(above) else f"below {upper}"
            missed = f"not {wanted}"
        said = {
            True: f"is {wanted}",
            False: f"is {missed}",
            None: f"may or may not be {wanted}",
        }
        self._conclude(label, holds, f"we measure {ours}, which {said[holds]}")


class Plausible(Evidence):
    """A printed value lies in an experiment's interval.

    With `if_false`, its controls redraw the experiment at the printed value and at that one.
    """

    def __init__(
        self, label: str, printed: float, outcomes: Interval, if_false: float | None = None
    ) -> None:
        finite_array(outcomes, "outcomes")
        self.estimate = outcomes
        holds = outcomes.low <= printed <= outcomes.high
        finding = f"we find {outcomes}, which {'includes' if holds else 'excludes'}"
        self._conclude(label, holds, f"{finding} the paper's {_number(printed)}")
        if if_false is not None:
            true, false = (
                [Plausible("", printed, like) for like in outcomes.redrawn(truth)]
                for truth in (printed, if_false)
            )
            self.controlled(true, false)
            self.controls = {"true": printed, "false": if_false, **(self.controls or {})}


class Typical(Evidence):
    """A printed row of numbers could be one more of our rows, by Hotelling's test at 5%.

    `grain` is the deviation of some noise added to each cell, for numbers that come in steps.
    The controls hold out each of our rows in turn: as it is, and moved by `wrong_by`.
    If no number of rows would let the test tell those apart, the claim is untestable.
    """

    def __init__(
        self,
        label: str,
        printed: ArrayLike,
        rows: ArrayLike,
        grain: float,
        wrong_by: ArrayLike | None = None,
    ) -> None:
        row, ours = finite_array(printed, "printed", 1), finite_array(rows, "rows", 2)
        n, k = ours.shape
        covariance = np.cov(ours.T) + grain**2 * np.eye(k)
        miss = row - ours.mean(axis=0)
        statistic = miss @ np.linalg.solve(covariance, miss) * n * (n - k) / (k * (n**2 - 1))
        chance = fdtrc(k, n - k, statistic) if n > k else 1.0
        self.estimate = Interval.around(chance, 0, n)
        theirs, means = (", ".join(f"{x:z.1f}" for x in xs) for xs in (row, ours.mean(axis=0)))
        finding = f"the paper prints {theirs}, and our {n} splits average {means}".replace(
            "-", "−"
        )
        odds = "below 0.001" if chance < 0.001 else f"{chance:.2g}"
        self._conclude(
            label, chance >= 0.05, f"{finding}. The chance of a row so far off is {odds}"
        )
        if wrong_by is not None:
            self._control(ours, grain, np.asarray(wrong_by), covariance)

    def _control(self, ours: Floats, grain: float, shift: Floats, covariance: Floats) -> None:
        held_out = [(ours[at], np.delete(ours, at, 0)) for at in range(len(ours))]
        self.controlled(
            [Typical("", row, others, grain) for row, others in held_out],
            [Typical("", row + shift, others, grain) for row, others in held_out],
        )
        # Endless splits would give the covariance exactly, and the test would be chi-squared.
        distance, k = shift @ np.linalg.solve(covariance, shift), len(shift)
        fooled = chndtr(chdtri(k, 0.05), k, distance)
        if self.holds is None and fooled > _SELDOM:
            self.open_as = "untestable"
            self.summary += (
                f". With endless splits, {fooled:.0%} of false rows would still pass"
            )


def _number(value: Floats | float) -> str:
    """Show four digits, and rounding noise as zero."""
    return f"{round(np.asarray(value).item(), 12):z.4g}".replace("-", "−")


def _pair(left: ArrayLike, right: ArrayLike) -> tuple[Floats, ...]:
    a, b = finite_array(left, "left"), finite_array(right, "right")
    if a.ndim and b.ndim and a.shape != b.shape:
        raise ValueError(f"left and right must have one shape, got {a.shape} and {b.shape}.")
    return np.broadcast_arrays(a, b)
