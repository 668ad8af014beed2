"""Two ways to split the squared error of a simple average into terms."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from linfuse._checks import Floats, finite_array


class Ambiguity(NamedTuple):
    """Terms with ensemble_error = member_error - ambiguity."""

    ensemble_error: float
    member_error: float
    ambiguity: float


class BiasVarianceCovariance(NamedTuple):
    """Terms with ensemble_error = bias_squared + variance / M + (1 - 1 / M) covariance."""

    ensemble_error: float
    bias_squared: float
    variance: float
    covariance: float


def ambiguity_decomposition(outputs: ArrayLike, target: ArrayLike) -> Ambiguity:
    """Split an ensemble's mean squared error into the members' error and the ambiguity.

    The ambiguity is the variance of the members' outputs, so it measures their disagreement.

    Parameters
    ----------
    outputs : array-like of shape (members, ...)
        Each member's estimates.
    target : array-like of shape (...)
        The correct values.
    """
    errors = _errors(outputs, target, leading=("members",))
    ensemble = errors.mean(axis=0)
    terms = ensemble**2, errors**2, (errors - ensemble) ** 2
    return Ambiguity(*(float(term.mean()) for term in terms))


def bias_variance_covariance(outputs: ArrayLike, target: ArrayLike) -> BiasVarianceCovariance:
    """Split an ensemble's mean squared error into bias, variance and covariance.

    The ensemble must have been trained several times. Variances and covariances are divided
    by the number of runs, and not by that number minus one, so that the terms add up
    exactly. With one member, the covariance is zero.

    Parameters
    ----------
    outputs : array-like of shape (runs, members, ...)
        Each member's estimates after each training run.
    target : array-like of shape (...)
        The correct values, which are the same in every run.
    """
    errors = _errors(outputs, target, leading=("runs", "members"))
    n_members = errors.shape[1]
    deviations = np.moveaxis(errors - errors.mean(axis=0), 1, 0).reshape(n_members, -1)
    moments = deviations @ deviations.T / deviations.shape[1]
    return BiasVarianceCovariance(
        ensemble_error=float(np.mean(errors.mean(axis=1) ** 2)),
        bias_squared=float(np.mean(errors.mean(axis=(0, 1)) ** 2)),
        variance=float(moments.trace() / n_members),
        covariance=float((moments.sum() - moments.trace()) / max(n_members**2 - n_members, 1)),
    )


def _errors(outputs: ArrayLike, target: ArrayLike, leading: tuple[str, ...]) -> Floats:
    estimates, truth = finite_array(outputs, "outputs"), finite_array(target, "target")
    if estimates.ndim < len(leading) or estimates.shape[len(leading) :] != truth.shape:
        raise ValueError(
            f"outputs must have the axes ({', '.join(leading)}) and then the shape of target, "
            f"{truth.shape}, got {estimates.shape}."
        )
    return estimates - truth
