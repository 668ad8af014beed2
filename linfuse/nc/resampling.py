"""Decomposing an ensemble's squared error, by training it on many samples."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.preprocessing import StandardScaler

from linfuse._checks import Floats, Indices
from linfuse.nc.estimator import NegativeCorrelationClassifier
from linfuse.nc.path import gamma_path
from linfuse.theory.decompositions import ambiguity_decomposition, bias_variance_covariance


def decompose_over_samples(
    model: NegativeCorrelationClassifier,
    X: Floats,
    y: Indices,
    test: Indices,
    gammas: ArrayLike,
    n_samples: int,
    sample_rows: int,
    draw: np.random.Generator,
) -> pd.DataFrame:
    """Train the model on several bootstrap samples, and decompose its squared test error.

    The argument `test` lists the test examples, and the samples are drawn from the other
    examples. The classes must be 0 and 1. The result has one row for each gamma. Its columns
    are the terms of the ambiguity and bias-variance-covariance decompositions.

    The decompositions need one number from each member. We use the member's output for class 1
    minus its output for class 0. The target is 1 for examples of class 1, and -1 for the
    others.
    """
    pool, target = np.setdiff1d(np.arange(len(y)), test), 2 * y[test] - 1
    X = StandardScaler().fit(X[pool]).transform(X)
    leads = []
    for state in draw.integers(2**31, size=n_samples):
        rows = draw.choice(pool, sample_rows)
        path = gamma_path(clone(model).set_params(random_state=state), X[rows], y[rows], gammas)
        leads.append([fit.member_outputs(X[test]) @ [-1, 1] for fit in path])
    lines = []
    for gamma, runs in zip(np.asarray(gammas), np.swapaxes(leads, 0, 1)):
        ambiguity = pd.DataFrame(ambiguity_decomposition(run, target) for run in runs).mean()
        terms = bias_variance_covariance(runs, target)._asdict()
        lines.append({"gamma": gamma, **ambiguity, **terms})
    return pd.DataFrame(lines)
