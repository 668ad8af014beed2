"""Eight ordinary classifiers of mixed quality, for experiments on weighting."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from linfuse._checks import Floats


def mixed_members(seed: int) -> dict[str, BaseEstimator]:
    """Return eight classifiers of different kinds, unfitted and untuned."""
    return {
        "logistic": LogisticRegression(),
        "discriminant": LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.01),
        "naive Bayes": GaussianNB(),
        "neighbours": KNeighborsClassifier(10),
        "tree": DecisionTreeClassifier(min_samples_leaf=5, random_state=seed),
        "forest": RandomForestClassifier(50, random_state=seed),
        "boosting": HistGradientBoostingClassifier(max_iter=30, random_state=seed),
        "network": MLPClassifier(32, learning_rate_init=0.01, max_iter=50, random_state=seed),
    }


def mixed_predictions(X_train: Floats, y_train: NDArray[Any], X: Floats, seed: int) -> Floats:
    """Train the classifiers of `mixed_members`, and return their probabilities on `X`.

    The result has the shape (members, rows, classes).
    """
    scaler = StandardScaler().fit(X_train)
    X_train, X = scaler.transform(X_train), scaler.transform(X)
    # The iteration limits are part of the recipe.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return np.stack(
            [
                model.fit(X_train, y_train).predict_proba(X)
                for model in mixed_members(seed).values()
            ]
        )
