"""Optimisation over the simplex, the set of non-negative weights that sum to one."""

from itertools import combinations

import numpy as np
from scipy.optimize import nnls

from linfuse._checks import Floats


def minimize_quadratic(matrix: Floats) -> Floats:
    """Return the weights that minimise w'Sw, for a positive semidefinite S.

    The weights are non-negative and sum to one. The solver, non-negative least squares, ends in
    a finite number of steps. It does not invert S, so S may be singular.
    """
    # Write S as A'A. The non-negative u that minimises |Au|^2 + (sum(u) - 1)^2 is a multiple of
    # the best weights, so least squares needs no constraint on the sum.
    spread = np.sqrt(np.diag(matrix))
    if not spread.all():
        return (spread == 0) / np.count_nonzero(spread == 0)
    # Scaling the diagonal to one avoids rounding errors when members differ greatly.
    values, vectors = np.linalg.eigh(matrix / spread / spread[:, None])
    root = np.sqrt(values.clip(min=0))[:, None] * vectors.T
    unscale = spread.min() / spread
    target = np.append(np.zeros(len(matrix)), 1.0)
    solution, _ = nnls(np.vstack([root, unscale]), target, maxiter=100 * len(matrix))
    weights = solution * unscale
    return weights / weights.sum()


def minimize_by_faces(matrices: Floats) -> tuple[Floats, Floats]:
    """Return the weights w that minimise w'Sw, and the minimum, for any symmetric matrix S.

    The weights are non-negative and sum to one. The function tries every choice of which
    weights are zero, and keeps the best result. This works even if w'Sw is not convex, but
    takes 2^N steps for N weights. `matrices` has the shape (..., N, N).
    """
    size = matrices.shape[-1]
    best_weights = np.zeros(matrices.shape[:-1])
    best = np.full(matrices.shape[:-2], np.inf)
    for count in range(1, size + 1):
        for face in map(list, combinations(range(size), count)):
            lagrange = np.ones((*best.shape, count + 1, count + 1))
            lagrange[..., :-1, :-1] = matrices[..., face, :][..., face]
            lagrange[..., -1, -1] = 0
            weights = np.zeros_like(best_weights)
            weights[..., face] = np.linalg.pinv(lagrange, hermitian=True)[..., :-1, -1]
            feasible = (weights.min(axis=-1) >= 0) & (abs(weights.sum(axis=-1) - 1) < 1e-10)
            value = np.einsum("...m,...mn,...n", weights, matrices, weights)
            better = feasible & (value < best)
            best_weights = np.where(better[..., None], weights, best_weights)
            best = np.where(better, value, best)
    return best_weights, best


def project(points: Floats) -> Floats:
    """Return the point of the simplex nearest to each row."""
    descending = -np.sort(-points, axis=-1)
    shifts = (descending.cumsum(axis=-1) - 1) / np.arange(1, points.shape[-1] + 1)
    return (points - shifts.max(axis=-1, keepdims=True)).clip(0, 1)
