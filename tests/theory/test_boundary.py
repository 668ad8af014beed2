import numpy as np
import pytest
from numpy.testing import assert_allclose

from linfuse.theory.boundary import TwoGaussians

SYMMETRIC, ASYMMETRIC = TwoGaussians(), TwoGaussians(0, 3, 0.7)


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        (SYMMETRIC, [0, 0.241971, 1, 4.13273, 0.158655]),
        (ASYMMETRIC, [1.78243, 0.114064, 1.5, 13.1506, 0.0596458]),
    ],
)
def test_constants(problem, expected):
    x = problem.boundary
    assert_allclose(
        [x, problem.density(x), problem.t, problem.s, problem.error()], expected, 1e-5
    )


@pytest.mark.parametrize(
    ("problem", "shift", "exact", "modelled"),
    [
        (SYMMETRIC, 0.1, 0.00120784, 0.00120183),
        (SYMMETRIC, 0.25, 0.00748331, 0.00725733),
        (SYMMETRIC, 0.5, 0.0290171, 0.0258367),
        (SYMMETRIC, 1, 0.102720, 0.0701746),
        (SYMMETRIC, 2, 0.262692, 0.112438),
        (ASYMMETRIC, -1, 0.0962280, 0.0311505),
        (ASYMMETRIC, -0.5, 0.0231273, 0.0153383),
        (ASYMMETRIC, -0.1, 0.000871209, 0.000842806),
        (ASYMMETRIC, 0.1, 0.000839015, 0.000842806),
        (ASYMMETRIC, 0.5, 0.0191701, 0.0153383),
        (ASYMMETRIC, 1, 0.0664075, 0.0311505),
    ],
)
def test_added_error(problem, shift, exact, modelled):
    gap = problem.posterior_gap(problem.boundary + shift)
    assert_allclose(
        [problem.added_error(shift), gap**2 / 2 / problem.s], [exact, modelled], 1e-5
    )
    assert problem.shift(gap) == pytest.approx(shift)


def test_mean_added_error_under_gaussian_errors():
    nodes, weights = np.polynomial.hermite_e.hermegauss(20)
    exact = SYMMETRIC.added_error(SYMMETRIC.shift(0.1 * np.sqrt(2) * nodes))
    assert np.average(exact, weights=weights) == pytest.approx(0.00249722, rel=1e-4)


def test_a_huge_error_gives_one_class_everything():
    assert ASYMMETRIC.error(ASYMMETRIC.shift(1.5)) == pytest.approx(0.3)
