"""The kinds of evidence that a chapter can hand in for a claim.

Exact evidence, such as a proof or a comparison of two numbers, either holds or fails. A proof
that SymPy cannot finish does neither. Experimental evidence is a confidence interval, which
may also leave the question open. Every kind takes a label that says what is being compared.
"""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
import sympy
from numpy.typing import ArrayLike
from scipy.special import chdtri, chndtr, fdtrc
from scipy.stats import sem

from linfuse._checks import Floats, finite_array
from linfuse.companion.intervals import Interval, spelt_out

# Chance alone exceeds this about once in two million comparisons.
_STANDARD_ERRORS = 5
# A criterion may rule only if its controls give the wrong answer at most this often.
_SELDOM = 0.2


class Evidence:
    """One check of a claim. `holds` is True, False, or None if the check cannot decide."""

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
        """Add controls: the same check, applied to cases where the right answer is known.

        Pass two lists of checks. In the list `if_true`, the claim is known to be true. In the
        list `if_false`, it is known to be false. If the check often gets these cases wrong, we
        treat its result on the real data as undecided.

        - To trust a pass, we need two things. At least half of the true cases must pass, and at
          most a fifth of the false cases may pass.
        - To trust a failure, we need one thing. At most a fifth of the true cases may fail.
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
            self.summary += (
                ". However, we cannot rely on this check. We tried it on cases with a known "
                "answer (controls), and it often got them wrong"
            )
        return self

    def _conclude(self, label: str, holds: Any, finding: str) -> None:
        self.holds = None if holds is None else bool(holds)
        self.label, self.summary = label, f"{label}: {finding}"


class Identity(Evidence):
    """Check that two SymPy expressions, or matrices of them, are equal."""

    symbolic = True

    def __init__(self, label: str, left: Any, right: Any) -> None:
        residual = sympy.simplify(sympy.expand(sympy.sympify(left - right)))
        equal = residual.is_zero_matrix if residual.is_Matrix else residual == 0
        outcome = "verified" if equal else "could not be verified"
        self._conclude(label, equal or None, f"{outcome} symbolically, with SymPy")


class NonNegative(Evidence):
    """Check that a SymPy expression is never negative, for any allowed value of its symbols."""

    symbolic = True

    def __init__(self, label: str, expression: Any) -> None:
        proved = sympy.factor(expression).is_nonnegative
        verb = "proves" if proved else "cannot prove"
        self._conclude(label, proved or None, f"SymPy {verb} that this is never negative")


class Close(Evidence):
    """Check that two numbers, or arrays of them, are equal up to a tolerance."""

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
            largest = abs(a - b).max()
            finding = f"over {a.size:,} values, the largest difference is {largest:.2g}"
        else:
            finding = f"{_number(a)} {'agrees with' if close else 'differs from'} {_number(b)}"
        self._conclude(label, close, finding)


class Below(Evidence):
    """Check that each value in `smaller` is below the matching value in `larger`.

    Set `or_equal` to allow ties.
    """

    def __init__(
        self, label: str, smaller: ArrayLike, larger: ArrayLike, or_equal: bool = False
    ) -> None:
        a, b = _pair(smaller, larger)
        passed = a < b + (1e-12 if or_equal else -1e-12)
        opening, side = ("we get", "below") if passed.all() else ("instead we get", "above")
        if a.size > 1:
            finding = f"this holds in {passed.sum():,} of {a.size:,} cases"
        elif abs(a - b).max() <= 1e-12:
            finding = f"{opening} {_number(a)} for both"
        else:
            finding = f"{opening} {_number(a)}, which is {side} {_number(b)}"
        self._conclude(label, passed.all(), finding)


class Simulation(Evidence):
    """Check that the mean of random draws is within five standard errors of a prediction.

    If the prediction is only approximate, use `rtol` to add a relative tolerance.
    """

    def __init__(self, label: str, draws: ArrayLike, predicted: float, rtol: float = 0) -> None:
        values = finite_array(draws, "draws", 1)
        allowed = _STANDARD_ERRORS * sem(values) + rtol * abs(predicted)
        finding = (
            f"the formula gives {_number(predicted)}, "
            f"and a simulation with {len(values):,} draws gives {_number(values.mean())}"
        )
        self._conclude(label, abs(values.mean() - predicted) <= allowed, finding)


class Measured(Evidence):
    """Report an experiment's estimate, without a criterion to pass or fail."""

    def __init__(self, label: str, ours: Interval) -> None:
        finite_array(ours, "ours")
        self.estimate, self.open_as = ours, "estimated"
        self._conclude(label, None, spelt_out(ours))


class Within(Evidence):
    """Check that an experiment's confidence interval lies between two limits.

    The check holds if the whole interval is inside the limits, and fails if the whole interval
    is outside them. If the interval crosses a limit, the check is undecided.
    """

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
            wanted = f"between {lower} and {upper}"
        else:
            wanted = f"above {lower}" if np.isfinite(above) else f"below {upper}"
        whole = "the whole interval" if ours.low < ours.high else "this value"
        outcome = {
            True: f"and {whole} lies in the required range",
            False: f"but {whole} lies outside the required range",
            None: "but only part of the interval lies in the required range",
        }
        finding = f"{spelt_out(ours)}. The claim requires a value {wanted}, {outcome[holds]}"
        self._conclude(label, holds, finding)


class Plausible(Evidence):
    """Check that a paper's value is inside our experiment's confidence interval.

    A wide interval would accept a wrong value too. To guard against this, choose a value that
    is clearly wrong, and pass it as `if_false`. This adds two kinds of control. In the first,
    we simulate experiments in which the paper's value is true. In the second, we simulate
    experiments in which your wrong value is true.
    """

    def __init__(
        self, label: str, printed: float, outcomes: Interval, if_false: float | None = None
    ) -> None:
        finite_array(outcomes, "outcomes")
        self.estimate = outcomes
        holds = outcomes.low <= printed <= outcomes.high
        finding = (
            f"{spelt_out(outcomes)}. The paper prints {_number(printed)}, which is "
            f"{'inside' if holds else 'outside'} this interval"
        )
        self._conclude(label, holds, finding)
        if if_false is not None:
            true, false = (
                [Plausible("", printed, like) for like in outcomes.redrawn(truth)]
                for truth in (printed, if_false)
            )
            self.controlled(true, false)
            self.controls = {"true": printed, "false": if_false, **(self.controls or {})}


class Typical(Evidence):
    """Check that a paper's results look like the results of one of our own runs.

    Use this check when the paper reports several numbers together, such as the gains of four
    ensembles. Pass these numbers as `printed`. Pass our results as `rows`, with one row for
    each run. Hotelling's test, which is a t-test for several numbers, compares them at the 5%
    level.

    An error rate on a small test set changes in steps, such as 2% for 50 examples. Set `grain`
    to this step. The test then tolerates differences of about one step, because it adds the
    square of `grain` to each variance.

    To add controls, give `wrong_by`: for each number, a change that would make it clearly
    wrong. In a control, one of our own runs stands in for the paper's results, so the test
    should pass. We then add `wrong_by` to that run's numbers, and the test should fail. If
    the controls often go wrong, and more runs could not help, the verdict is "untestable".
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
        finding = f"the paper reports {theirs}. Our means over {n} splits are {means}".replace(
            "-", "−"
        )
        p_value = "p < 0.001" if chance < 0.001 else f"p = {chance:.2g}"
        is_typical = chance >= 0.05
        explains = "can" if is_typical else "cannot"
        finding += f". Chance {explains} explain how much the two lists differ ({p_value})"
        self._conclude(label, is_typical, finding)
        if wrong_by is not None:
            self._control(ours, grain, np.asarray(wrong_by), covariance)

    def _control(self, ours: Floats, grain: float, shift: Floats, covariance: Floats) -> None:
        held_out = [(ours[at], np.delete(ours, at, 0)) for at in range(len(ours))]
        self.controlled(
            [Typical("", row, others, grain) for row, others in held_out],
            [Typical("", row + shift, others, grain) for row, others in held_out],
        )
        # Unlimited splits would give the covariance exactly, and the test would be chi-squared.
        distance, k = shift @ np.linalg.solve(covariance, shift), len(shift)
        fooled = chndtr(chdtri(k, 0.05), k, distance)
        if self.holds is None and fooled > _SELDOM:
            self.open_as = "untestable"
            self.summary += (
                ". One split of these data is too noisy, so more runs of ours would not help. "
                f"A clearly wrong result would still pass the check {fooled:.0%} of the time"
            )


def _number(value: Floats | float) -> str:
    """Show four digits, and rounding noise as zero."""
    return f"{round(np.asarray(value).item(), 12):z.4g}".replace("-", "−")


def _pair(left: ArrayLike, right: ArrayLike) -> tuple[Floats, ...]:
    a, b = finite_array(left, "left"), finite_array(right, "right")
    if a.ndim and b.ndim and a.shape != b.shape:
        raise ValueError(f"left and right must have one shape, got {a.shape} and {b.shape}.")
    return np.broadcast_arrays(a, b)
