"""The census: its data sets, its pools of members, and simulated members that satisfy FR 9."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import softmax
from sklearn.base import BaseEstimator
from sklearn.ensemble import (
    ExtraTreesClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from linfuse._checks import Floats, Indices
from linfuse.fusion.metrics import row_losses
from linfuse.protocols.members import mixed_members

_SEEN = (
    "australian letter magic mammographic nursery optdigits page-blocks penbased phoneme pima "
    "landsat-train segment spambase vehicle wdbc yeast banana chess contraceptive german "
    "marketing ring splice texture titanic twonorm vowel"
)
_UNTOUCHED = (
    "bands breastcancer housevotes84 ionosphere led7digit movement-libras mushroom musk "
    "saheart shuttle sonar soybean tic-tac-toe ticdata"
)
_LARGER = (
    "healthinsurance hmda smokeban nmes1988 fertility2 arrests chile ces11 monica nasscds "
    "dengue benefits car hi computers kakadu email loans-full-schema yrbss k401ksubs loanapp "
    "leaf-id-flavia taxi hotel-rates diamonds wage bfi tv16 flchain storms "
    "politicalinformation guprenat"
)
# The measure of boldness was designed on the seen sets. No model was trained on the untouched
# sets until that measure and the criteria for testing it were fixed.
SEEN_SETS, UNTOUCHED_SETS = _SEEN.split(), _UNTOUCHED.split()
# These were added later, to settle the questions that the small untouched sets left open.
LARGER_SETS = _LARGER.split()
# The range of the simulated members' noise, for each real pool that they are compared with.
NOISES = {"mixed": (0, 1), "strong": (0.2, 0.7)}

Members = dict[str, BaseEstimator]
# Some members' outputs, as (members, rows, classes), and those rows' labels.
Part = tuple[Floats, Indices]


def mixed(seed: int) -> Members:
    """Return twelve untuned classifiers of different kinds, some of them weak on purpose."""
    return mixed_members(seed) | {
        "shallow tree": DecisionTreeClassifier(max_depth=3, random_state=seed),
        "many neighbours": KNeighborsClassifier(50),
        "extra trees": ExtraTreesClassifier(50, random_state=seed),
        "tiny network": MLPClassifier(
            2, learning_rate_init=0.01, max_iter=50, random_state=seed
        ),
    }


def strong(seed: int) -> Members:
    """Return six accurate classifiers, of the kinds that people combine in practice."""
    boosting = partial(HistGradientBoostingClassifier, l2_regularization=1, random_state=seed)
    network = partial(MLPClassifier, learning_rate_init=0.003, max_iter=100, random_state=seed)
    return {
        "boosting": boosting(max_iter=60),
        "shallow boosting": boosting(max_depth=3, learning_rate=0.2, max_iter=60),
        "forest": RandomForestClassifier(random_state=seed),
        "extra trees": ExtraTreesClassifier(random_state=seed),
        "network": network(100, alpha=0.1),
        "deep network": network((64, 64), alpha=0.3),
    }


def neighbours(seed: int) -> Members:
    """Return five nearest-neighbour classifiers. They do not use the seed."""
    return {f"{k} neighbours": KNeighborsClassifier(k) for k in (1, 3, 10, 25, 60)}


def trees(seed: int) -> Members:
    """Return five decision trees with different leaf sizes."""
    tree = partial(DecisionTreeClassifier, random_state=seed)
    return {f"leaves of {n}": tree(min_samples_leaf=n) for n in (1, 3, 10, 30, 60)}


POOLS = {"mixed": mixed, "strong": strong, "neighbours": neighbours, "trees": trees}


def train_pool(
    members: Members, X: Floats, y: NDArray[Any], seed: int, most_rows: int, turn: int = 0
) -> list[Part]:
    """Train the members, and return their outputs and the labels for validation and testing.

    A sample of at most `most_rows` examples is split into three stratified parts: a training,
    a validation and a test set. With each `turn` the parts change roles, so that three turns
    test every example once.
    """
    rows = np.random.default_rng(seed).permutation(len(y))[:most_rows]
    # Drop classes of under three examples. After sorting by class, taking every third example
    # gives a stratified part.
    rows = rows[pd.Series(y[rows]).groupby(y[rows]).transform("size").to_numpy() >= 3]
    rows = rows[np.argsort(y[rows], kind="stable")]
    train, *held_out = (slice((turn + k) % 3, None, 3) for k in range(3))
    y = np.unique(y[rows], return_inverse=True)[1]
    X = StandardScaler().fit(X[rows[train]]).transform(X[rows])
    with warnings.catch_warnings(action="ignore"):  # Short training and rare classes warn.
        fits = [model.fit(X[train], y[train]) for model in members.values()]
    return [(np.array([fit.predict_proba(X[at]) for fit in fits]), y[at]) for at in held_out]


def simulated_predictions(
    like: str, n_rows: int, n_parts: int, draw: np.random.Generator
) -> list[Part]:
    """Return the outputs of six simulated members that satisfy Fumera and Roli's Eq. 9 exactly.

    The simulated problem has two classes. Each example gets a random true probability of
    belonging to the first class. Each member estimates this probability with bounded noise. The
    size of the noise differs between the members, and part of the noise is common to them all.
    """
    sizes, shared = draw.uniform(*NOISES[like], (6, 1)), draw.uniform(0, 0.5, (6, 1))
    parts = []
    for _ in range(n_parts):
        lead, signs = draw.uniform(-1, 1, n_rows), draw.choice([-1, 1], (7, n_rows))
        seen = lead + sizes * (shared * signs[0] + (1 - shared) * signs[1:])
        y = (draw.uniform(-1, 1, n_rows) < lead).astype(np.intp)
        # Dividing by 4 keeps the outputs between 0 and 1, and changes no decision.
        parts.append((np.stack([0.5 - seen / 4, 0.5 + seen / 4], axis=2), y))
    return parts


def tempered(member: Floats, y: Indices, new: Floats) -> Floats:
    """Calibrate a member by temperature scaling, and return its outputs on new examples.

    The argument `member` holds the member's outputs on labelled examples, and `y` holds their
    labels. The temperature is chosen to minimise the log loss on those examples. It is then
    applied to the outputs in the argument `new`.
    """

    def heat(p: Floats, log_sharpness: float) -> Floats:
        return softmax(np.exp(log_sharpness) * np.log(p.clip(1e-4)), axis=1)

    fit = minimize_scalar(
        lambda s: row_losses(heat(member, s), y, "log_loss").mean(), bounds=(-3, 3)
    )
    return heat(new, fit.x)
