"""The kinds of evidence that a chapter can hand in for a claim.

Exact evidence holds or does not. Experimental evidence is an interval, and may also leave
the question open. Each takes a label that says what is being compared.
"""

from typing import Any, NamedTuple

import numpy as np
import sympy
from numpy.typing import ArrayLike
from scipy.stats import binomtest, sem
from scipy.stats import t as student

from linfuse._checks import Floats, finite_array

# Chance alone exceeds this about once in two million comparisons.
_STANDARD_ERRORS = 5


class Interval(NamedTuple):
    """An estimate with its 95% interval."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, runs: ArrayLike) -> "Interval":
        """Student's interval for the mean of independent runs."""
        values = finite_array(runs, "runs", 1)
        return cls.around(values.mean(), student.ppf(0.975, len(values) - 1) * sem(values))

    @classmethod
    def around(cls, mean: float, half_width: float) -> "Interval":
        """An interval printed as a mean and a half-width."""
        return cls(float(mean), float(mean - half_width), float(mean + half_width))

    @classmethod
    def share(cls, outcomes: ArrayLike) -> "Interval":
        """The exact interval for the share of trials that came out true."""
        trials = np.asarray(outcomes, dtype=bool)
        return cls(trials.mean(), *binomtest(int(trials.sum()), trials.size).proportion_ci())

    def __format__(self, spec: str) -> str:
        mean, low, high = (format(value, spec or "z.3g") for value in self)
        return f"{mean} ({low} to {high})".replace("-", "−")


class Evidence:
    """`holds` is True, False or, for an experiment that cannot tell, None."""

    holds: bool | None
    summary: str
    experimental = False

    def _conclude(self, label: str, holds: Any, finding: str) -> None:
        self.holds = None if holds is None else bool(holds)
        self.summary = f"{label}: {finding}"


class Identity(Evidence):
    """Two SymPy expressions, or matrices of them, are equal."""

    def __init__(self, label: str, left: Any, right: Any) -> None:
        residual = sympy.simplify(sympy.expand(sympy.sympify(left - right)))
        equal = residual.is_zero_matrix if residual.is_Matrix else residual == 0
        self._conclude(
            label, equal is True, f"SymPy's residual is {'zero' if equal else 'not zero'}"
        )


class NonNegative(Evidence):
    """A SymPy expression cannot be negative, given the assumptions on its symbols."""

    def __init__(self, label: str, expression: Any) -> None:
        proved = sympy.factor(expression).is_nonnegative is True
        self._conclude(
            label, proved, f"SymPy {'proves' if proved else 'cannot prove'} the sign"
        )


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
            finding = f"{a.size:,} values differ by at most {abs(a - b).max():.2g}"
        elif close:
            finding = f"{_number(a)} ≈ {_number(b)}"
        else:
            finding = f"no, {_number(a)} ≠ {_number(b)}"
        self._conclude(label, close, finding)


class Below(Evidence):
    """Every `smaller` is under its `larger`. With `or_equal`, a tie to rounding passes."""

    def __init__(
        self, label: str, smaller: ArrayLike, larger: ArrayLike, or_equal: bool = False
    ) -> None:
        a, b = _pair(smaller, larger)
        passed = a < b + (1e-12 if or_equal else -1e-12)
        if a.size > 1:
            finding = f"true in {passed.sum():,} of {a.size:,} cases"
        else:
            relation = f"{_number(a)} {'≤' if or_equal else '<'} {_number(b)}"
            finding = relation if passed.all() else f"no, that would need {relation}"
        self._conclude(label, passed.all(), finding)


class Simulation(Evidence):
    """The mean of random draws is within five standard errors of a prediction.

    `rtol` allows for a prediction that is only approximate.
    """

    def __init__(self, label: str, draws: ArrayLike, predicted: float, rtol: float = 0) -> None:
        values = finite_array(draws, "draws", 1)
        allowed = _STANDARD_ERRORS * sem(values) + rtol * abs(predicted)
        finding = (
            f"predicted {_number(predicted)}, "
            f"simulated {_number(values.mean())} in {len(values):,} draws"
        )
        self._conclude(label, abs(values.mean() - predicted) <= allowed, finding)


class Within(Evidence):
    """An experiment's interval lies between two limits; it fails if wholly outside them."""

    experimental = True

    def __init__(
        self, label: str, ours: Interval, above: float = -np.inf, below: float = np.inf
    ) -> None:
        finite_array(ours, "ours")
        if above == -np.inf and below == np.inf:
            raise ValueError("Within needs a limit: give above or below.")
        inside = above < ours.low and ours.high < below
        outside = ours.high <= above or below <= ours.low
        limits = (("above", above), ("below", below))
        wanted = " and ".join(
            f"{word} {limit:.3g}".replace("-", "−")
            for word, limit in limits
            if np.isfinite(limit)
        )
        self._conclude(label, inside if inside or outside else None, f"{ours}; wanted {wanted}")


class Replicates(Evidence):
    """An experiment's interval overlaps a printed one and also shows any effect it shows."""

    experimental = True

    def __init__(self, label: str, ours: Interval, printed: Interval) -> None:
        finite_array(ours, "ours")
        overlap = ours.low <= printed.high and printed.low <= ours.high
        effect_unseen = (printed.low > 0 >= ours.low) or (printed.high < 0 <= ours.high)
        holds = None if overlap and effect_unseen else overlap
        self._conclude(label, holds, f"{ours}; printed {printed}")


def _number(value: Floats | float) -> str:
    """Show four digits, and rounding noise as zero."""
    return f"{round(np.asarray(value).item(), 12):z.4g}".replace("-", "−")


def _pair(left: ArrayLike, right: ArrayLike) -> tuple[Floats, ...]:
    a, b = finite_array(left, "left"), finite_array(right, "right")
    if a.ndim and b.ndim and a.shape != b.shape:
        raise ValueError(f"left and right must have one shape, got {a.shape} and {b.shape}.")
    return np.broadcast_arrays(a, b)
