"""Negative Correlation learning in plain float64 NumPy, written as the paper writes it."""

from collections.abc import Iterable

import numpy as np
from scipy.special import expit, softmax

from linfuse._checks import Floats, Indices
from linfuse.nc.network import Networks


def pairwise_gradient(f: Floats, d: Floats, gamma: float) -> Floats:
    """Return the gradient of the pairwise loss, as in Eq. 16 of Zanda et al.

    `f` holds the outputs, with the shape (members, classes), and `d` is the target.
    """
    f_ij = f[:, :, None] - f[:, None, :]
    d_ij = d[:, None] - d[None, :]
    mean_ij = f_ij.mean(axis=0)
    return 2 / len(f) * ((f_ij - d_ij) - gamma * (f_ij - mean_ij)).sum(axis=2)


def logit_gradient(z: Floats, d: Floats, gamma: float, loss: str) -> Floats:
    """Return the gradient at the logits z, without the constant factor such as 2C / M."""
    if loss == "cross_entropy":
        q = softmax(z, axis=1)
        return (q - d) - gamma * (q - softmax(z.mean(axis=0)))
    f = expit(z)
    if loss == "squared":
        return ((f - d) - gamma * (f - f.mean(axis=0))) * f * (1 - f)
    M, C = f.shape
    return M / (2 * C) * pairwise_gradient(f, d, gamma) * f * (1 - f)


def train(
    start: Networks,
    X: Floats,
    y: Indices,
    order: Iterable[int],
    gamma: float,
    rate: float,
    loss: str,
) -> Networks:
    """Return the networks after one update for each row in `order`."""
    first, second = start
    targets = np.eye(second.shape[1])
    for row in order:
        x = np.append(X[row], 1)
        h = expit(first @ x)
        h_1 = np.column_stack([h, np.ones(len(h))])
        delta = logit_gradient(
            np.einsum("mch,mh->mc", second, h_1), targets[y[row]], gamma, loss
        )
        back = np.einsum("mc,mch->mh", delta, second[:, :, :-1]) * h * (1 - h)
        second = second - rate * delta[:, :, None] * h_1[:, None, :]
        first = first - rate * back[:, :, None] * x
    return Networks(first, second)
