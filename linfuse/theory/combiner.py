"""The added error of a linear combiner (Fumera and Roli, 2002)."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from linfuse._checks import Floats, finite_array, non_negative, simplex_weights, whole_number
from linfuse.theory.simplex import minimize_quadratic


class WorstCase(NamedTuple):
    """The largest gain from weighting, and the number of best members that gives it."""

    gain: float
    n_best: int


def added_error(
    errors: ArrayLike,
    weights: ArrayLike | None = None,
    correlation: ArrayLike | None = None,
    *,
    boldness: ArrayLike | None = None,
) -> float:
    """Return the expected added error of a weighted average of classifiers.

    The added error is the amount by which an error rate exceeds the Bayes error, which is
    the lowest possible rate. The formula is Fumera and Roli's Eq. 9, corrected so that each
    pair of members is counted once.

    Parameters
    ----------
    errors : array-like of shape (members,)
        Each member's added error, as a fraction. If you use another unit, such as percent,
        the result has that unit.
    weights : array-like of shape (members,), optional
        The members' weights, which must be non-negative and sum to one. By default the
        weights are equal.
    correlation : array-like of shape (members, members), optional
        The correlation matrix of the members' estimation errors. An estimation error is the
        difference between a member's probability for a class and the true probability. By
        default the errors are uncorrelated.
    boldness : array-like of shape (members,), optional
        How quickly each member becomes confident as an example moves away from the decision
        boundary. The function `explain` estimates boldness from your predictions. A member's
        influence on the boundary is proportional to its weight times its boldness. By default
        all members are equally bold, as the paper assumes.

    Returns
    -------
    float
        The added error, in the unit of `errors`.

    Examples
    --------
    >>> round(added_error([0.04, 0.09], [0.75, 0.25], [[1, 0.25], [0.25, 1]]), 6)
    0.03375
    >>> round(added_error([0.04, 0.09], boldness=[1, 3]), 6)
    0.053125
    """
    matrix = _error_matrix(errors, correlation)
    size = len(matrix)
    w = simplex_weights(weights, size)
    if boldness is not None:
        w = real_say(w, _checked_boldness(boldness, size))
    return max(float(w @ matrix @ w), 0.0)


def optimal_weights(
    errors: ArrayLike,
    correlation: ArrayLike | None = None,
    *,
    boldness: ArrayLike | None = None,
) -> Floats:
    """Return the weights that give the smallest added error.

    The weights are non-negative and sum to one. If some members have no added error, they
    share all the weight. If the correlation matrix is singular, several sets of weights can be
    equally good, and the function returns one of them.

    Parameters
    ----------
    errors, correlation, boldness : array-like
        As for `added_error`.

    Returns
    -------
    ndarray of shape (members,)
        The weights.

    Examples
    --------
    >>> optimal_weights([0.02, 0.04, 0.08]).round(3)
    array([0.571, 0.286, 0.143])
    """
    say = minimize_quadratic(_error_matrix(errors, correlation))
    if boldness is None:
        return say
    # A bolder member needs less weight to have the same influence.
    return real_say(say, 1 / _checked_boldness(boldness, len(say)))


def real_say(weights: Floats, boldness: Floats) -> Floats:
    """Return each member's influence: its weight times its boldness, scaled to sum to one."""
    return weights * boldness / (weights @ boldness)


def weighting_gain(errors: ArrayLike, correlation: ArrayLike | None = None) -> float:
    """Return how much the best weights lower the added error of the simple average.

    Parameters
    ----------
    errors, correlation : array-like
        As for `added_error`.

    Returns
    -------
    float
        The gain, which is never negative.

    Examples
    --------
    >>> round(weighting_gain([0.02, 0.04, 0.08]), 6)
    0.004127
    """
    matrix = _error_matrix(errors, correlation)
    weights = minimize_quadratic(matrix)
    return max(float(matrix.mean() - weights @ matrix @ weights), 0.0)


def worst_case_gain(n_members: int, best: float, worst: float) -> WorstCase:
    """Return the largest possible gain from weighting, for uncorrelated members.

    Parameters
    ----------
    n_members : int
        The number of members in the ensemble. With one member, the gain is zero.
    best, worst : float
        The smallest and the largest added error among the members.

    Returns
    -------
    gain : float
        The largest `weighting_gain` of any such ensemble.
    n_best : int
        In the ensemble that gains most, `n_best` members have the smallest added error, and all
        the others have the largest. If two values of `n_best` give the same gain, the smaller
        is returned.

    Examples
    --------
    >>> gain, n_best = worst_case_gain(5, best=0.10, worst=0.35)
    >>> round(gain, 6), n_best
    (0.015, 2)
    """
    n = whole_number(n_members, "n_members")
    a, b = float(non_negative(best, "best", 0)), float(non_negative(worst, "worst", 0))
    if a > b:
        raise ValueError(f"best must not exceed worst, got best={a:g} and worst={b:g}.")
    if n == 1 or a == b:
        return WorstCase(0.0, 1)

    def gain(k: int) -> float:
        return k * (n - k) * (b - a) ** 2 / (n**2 * (k * b + (n - k) * a))

    # The gain is concave in k, so the best whole number is on either side of its peak.
    below = max(1, math.floor(n * math.sqrt(a) / (math.sqrt(a) + math.sqrt(b))))
    n_best = below + 1 if gain(below + 1) > gain(below) * (1 + 1e-12) else below
    return WorstCase(gain(n_best), n_best)


def _checked_boldness(boldness: ArrayLike, size: int) -> Floats:
    slopes = finite_array(boldness, "boldness", 1)
    if len(slopes) != size:
        raise ValueError(f"boldness has {len(slopes)} entries for {size} errors.")
    if slopes.min() <= 0:
        raise ValueError(f"boldness must be above zero, got {slopes.min():g}.")
    return slopes


def _error_matrix(errors: ArrayLike, correlation: ArrayLike | None) -> Floats:
    variances = non_negative(errors, "errors", 1)
    if correlation is None:
        return np.diag(variances)
    rho = finite_array(correlation, "correlation", 2)
    size = len(variances)
    if rho.shape != (size, size):
        raise ValueError(f"correlation must have shape {(size, size)}, got {rho.shape}.")
    rounding = 1e-5 if np.asarray(correlation).dtype == np.float32 else 1e-9
    if abs(rho - rho.T).max() > rounding:
        raise ValueError("correlation must be symmetric.")
    if abs(np.diag(rho) - 1).max() > rounding:
        raise ValueError(f"correlation must have ones on its diagonal, got {np.diag(rho)}.")
    least = np.linalg.eigvalsh(rho)[0]
    if least < -rounding:
        raise ValueError(
            "correlation must be positive semidefinite: these correlations cannot occur "
            f"together (the smallest eigenvalue of the matrix is {least:.3g})."
        )
    return rho * np.outer(np.sqrt(variances), np.sqrt(variances))
