"""A two-class problem on a line, whose boundary and added error are known exactly."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import norm

from linfuse._checks import Floats, finite_array


@dataclass(frozen=True)
class TwoGaussians:
    """Classes i and j with unit variance; i lies to the left and has prior `prior_i`."""

    mean_i: float = -1.0
    mean_j: float = 1.0
    prior_i: float = 0.5

    def __post_init__(self) -> None:
        if not finite_array(self.mean_i, "mean_i", 0) < finite_array(self.mean_j, "mean_j", 0):
            raise ValueError(f"mean_i must be below mean_j, got {self.mean_i}, {self.mean_j}.")
        if not 0 < self.prior_i < 1:
            raise ValueError(f"prior_i must lie between 0 and 1, got {self.prior_i}.")

    @property
    def t(self) -> float:
        """The slope of P_j - P_i at the boundary."""
        return (self.mean_j - self.mean_i) / 2

    @property
    def boundary(self) -> float:
        """The Bayes boundary x*."""
        log_odds = np.log(self.prior_i / (1 - self.prior_i))
        return float((self.mean_i + self.mean_j) / 2 + log_odds / (2 * self.t))

    @property
    def s(self) -> float:
        """The constant t / p(x*) of Fumera and Roli's Eq. 2."""
        return float(self.t / self.density(self.boundary))

    def density(self, x: ArrayLike) -> Floats:
        """Return p(x)."""
        left, right = norm.pdf(x, self.mean_i), norm.pdf(x, self.mean_j)
        return self.prior_i * left + (1 - self.prior_i) * right

    def posterior_gap(self, x: ArrayLike) -> Floats:
        """Return P_j(x) - P_i(x)."""
        return np.tanh(self.t * (np.asarray(x) - self.boundary))

    def error(self, shift: ArrayLike = 0.0) -> Floats:
        """Return the error of a threshold at x* + shift; with no shift, the Bayes error."""
        cut = self.boundary + np.asarray(shift)
        missed_i, missed_j = norm.sf(cut, self.mean_i), norm.cdf(cut, self.mean_j)
        return self.prior_i * missed_i + (1 - self.prior_i) * missed_j

    def added_error(self, shift: ArrayLike) -> Floats:
        """Return the exact error that a shift adds to the Bayes error."""
        return self.error(shift) - self.error()

    def shift(self, error_gap: ArrayLike) -> Floats:
        """Return the exact shift that a constant eps_i - eps_j causes.

        From a size of one upwards, one class wins everywhere and the shift is infinite.
        """
        with np.errstate(divide="ignore"):
            return np.arctanh(np.asarray(error_gap).clip(-1, 1)) / self.t
