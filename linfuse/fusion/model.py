"""The model of noise, boldness and bias, measured on sound arrays: the core of `explain`."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from sklearn.utils import gen_batches

from linfuse._checks import Floats, Indices
from linfuse.fusion.metrics import row_losses, weighted_average
from linfuse.fusion.recipes import fit_calibration, sample_rows
from linfuse.theory.combiner import real_say

_TRIALS = 60
# Q has an entry for each pair of members and each row, so it is made in batches of rows.
_CELLS_PER_BATCH = 40_000_000


@dataclass(frozen=True)
class Model:
    """`form` is Q: the error of any real say v is v'Qv.

    The model is tried on other ensembles of the same members. `measured` and `predicted` are
    their errors, and `noise` is how far apart chance alone would put the two, on average.
    """

    boldness: Floats
    form: Floats
    measured: Floats
    predicted: Floats
    noise: float


def error_matrix(p: Floats, y: Indices, boldness: Floats | None = None) -> Floats:
    """Return the matrices from which Fumera and Roli's Eq. 9 predicts an ensemble's error.

    The result has the shape (members, members, examples). Take the mean over the examples to
    get a single matrix, Q. For weights v, the predicted error is v'Qv.

    Q is computed from measured errors. Each diagonal entry is one member's own error. Each
    other entry belongs to a pair of members. It is chosen so that the prediction is exact for
    the simple average of this pair.

    Pass `boldness` to allow for members that differ in confidence. The vector v must then hold
    the effective weights. A member's effective weight is its weight times its boldness, scaled
    so that the effective weights sum to one. The prediction for a pair is then exact when its
    two effective weights are equal.
    """
    # Dividing by the boldness gives an equal say. A decision does not depend on a row's sum.
    level = p if boldness is None else p / boldness[:, None, None]
    of_pairs = np.empty((len(p), len(p), len(y)))
    for m, n in combinations_with_replacement(range(len(p)), 2):
        of_pairs[m, n] = of_pairs[n, m] = row_losses((level[m] + level[n]) / 2, y, "error")
    alone = of_pairs.diagonal().T
    return 2 * of_pairs - (alone[:, None] + alone) / 2


def measure_model(p: Floats, y: Indices, groups: Indices, share: Floats, seed: int) -> Model:
    """Find Q from the errors of singles and pairs, and try it. `share` sums to one."""
    boldness, trials = measure_boldness(p, share), _trial_weights(len(p), seed)
    says = np.array([real_say(weights, boldness) for weights in trials])
    form, predicted = np.zeros((len(p), len(p))), np.empty((len(trials), len(y)))
    for rows in gen_batches(len(y), max(1, _CELLS_PER_BATCH // len(p) ** 2)):
        by_row = error_matrix(p[:, rows], y[rows], boldness)
        form += by_row @ share[rows]
        predicted[:, rows] = np.einsum("tm,mnr,tn->tr", says, by_row, says, optimize=True)
    measured = np.array([row_losses(weighted_average(p, w), y, "error") for w in trials])
    noise = np.mean([_mean_size(misses, groups, share) for misses in measured - predicted])
    return Model(boldness, form, measured @ share, predicted @ share, float(noise))


def measure_boldness(p: Floats, share: Floats) -> Floats:
    """Return each member's mean gap between its two highest probabilities.

    Only the rows on which the members disagree count, as those lie near a boundary. If there
    is none, all do.
    """
    choices = p.argmax(axis=2)
    disputed = (choices != choices[0]).any(axis=0)
    rows = np.flatnonzero(disputed) if disputed.any() else np.arange(len(share))
    gaps = [np.diff(np.sort(member[rows], axis=1)[:, -2:]).ravel() for member in p]
    return np.average(gaps, axis=1, weights=share[rows]) + 1e-9  # A member may always tie.


def measure_biases(p: Floats, y: Indices, share: Floats) -> Floats:
    """Return each member's bias towards each class: the offset that would have to go."""
    rows = sample_rows(p)
    return -np.array(
        [fit_calibration(member[rows], y[rows], share[rows]).offsets for member in p]
    )


def measure_disagreement(p: Floats, share: Floats) -> Floats:
    """Return the share of the rows on which each two members choose different classes."""
    choices = p.argmax(axis=2)
    return np.array([(choices != own) @ share for own in choices])


def _trial_weights(n_members: int, seed: int) -> Floats:
    """Return the simple average, and random weights for random teams of two members or more."""
    draw, trials = np.random.default_rng(seed), np.zeros((_TRIALS, n_members))
    trials[0] = 1 / n_members
    for weights in trials[1:]:
        size = draw.integers(min(2, n_members), n_members + 1)
        weights[draw.permutation(n_members)[:size]] = draw.dirichlet(np.ones(size))
    return trials


def _mean_size(values: Floats, groups: Indices, share: Floats) -> float:
    """Return the size to expect of the mean of such values, if their true mean is zero."""
    totals = np.bincount(groups, share * (values - values @ share))
    return float(np.sqrt(2 / np.pi * totals @ totals))
