"""A problem with two classes and one feature, for which the added error is known exactly."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import norm

from linfuse._checks import Floats, finite_array


@dataclass(frozen=True)
class TwoGaussians:
    """Two Gaussian classes, i and j, each with variance one.

    `mean_i` must be below `mean_j`. `prior_i` is the fraction of examples in class i.
    """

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
        """The slope of the difference between the posteriors, P_j - P_i, at the boundary."""
        return (self.mean_j - self.mean_i) / 2

    @property
    def boundary(self) -> float:
        """The ideal decision boundary x*, where the two posterior probabilities are equal."""
        log_odds = np.log(self.prior_i / (1 - self.prior_i))
        return float((self.mean_i + self.mean_j) / 2 + log_odds / (2 * self.t))

    @property
    def s(self) -> float:
        """The constant in Fumera and Roli's Eq. 2.

        It is the slope of `posterior_gap` at the ideal boundary, divided by the density there.
        """
        return float(self.t / self.density(self.boundary))

    def density(self, x: ArrayLike) -> Floats:
        """Return p(x), the density of examples of both classes together."""
        left, right = norm.pdf(x, self.mean_i), norm.pdf(x, self.mean_j)
        return self.prior_i * left + (1 - self.prior_i) * right

    def posterior_gap(self, x: ArrayLike) -> Floats:
        """Return P_j(x) - P_i(x), the difference between the posterior probabilities."""
        return np.tanh(self.t * (np.asarray(x) - self.boundary))

    def error(self, shift: ArrayLike = 0.0) -> Floats:
        """Return the error rate of a boundary at x* + shift. Zero gives the Bayes error."""
        cut = self.boundary + np.asarray(shift)
        missed_i, missed_j = norm.sf(cut, self.mean_i), norm.cdf(cut, self.mean_j)
        return self.prior_i * missed_i + (1 - self.prior_i) * missed_j

    def added_error(self, shift: ArrayLike) -> Floats:
        """Return the exact error that a shift of the boundary adds to the Bayes error."""
        return self.error(shift) - self.error()

    def shift(self, error_gap: ArrayLike) -> Floats:
        """Return exactly how far estimation errors move the decision boundary.

        The estimation errors are taken to be the same at every x. `error_gap` is the error for
        class i minus the error for class j. If its absolute value is one or more, the
        classifier always predicts the same class, and the shift is infinite.
        """
        with np.errstate(divide="ignore"):
            return np.arctanh(np.asarray(error_gap).clip(-1, 1)) / self.t
