"""The combiners that every benchmark includes. Each is fitted for the metric in question."""

import warnings
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from linfuse._checks import Floats, Indices
from linfuse.fusion.evaluation import evaluate_methods
from linfuse.fusion.metrics import row_losses, weighted_average
from linfuse.fusion.weights import solve_weights

_PENALTIES = 3, 0.3, 0.03


def simple_average(validation: Floats, y: Indices, test: Floats, metric: str) -> Floats:
    """Give every member the same weight."""
    return test.mean(axis=0)


def best_member(validation: Floats, y: Indices, test: Floats, metric: str) -> Floats:
    """Use only the member with the least validation loss."""
    return test[np.argmin([row_losses(member, y, metric).mean() for member in validation])]


def plain_weights(validation: Floats, y: Indices, test: Floats, metric: str) -> Floats:
    """Use the weights of `fit_weights`."""
    return weighted_average(test, solve_weights(validation, y, metric))


def stacking(validation: Floats, y: Indices, test: Floats, metric: str) -> Floats:
    """Use a logistic regression on all the outputs, with a cross-validated penalty."""

    def predict(rows: Any, penalty: float, outputs: Floats) -> Floats:
        model = LogisticRegression(C=1 / penalty, tol=1e-3, max_iter=300)
        model = model if np.ptp(y[rows]) else DummyClassifier()
        with warnings.catch_warnings(action="ignore"):  # Of rare classes, and of the limit.
            model.fit(np.hstack(list(validation[:, rows])), y[rows])
        # A class that it never saw gets half a row's worth, and not an infinite log loss.
        q = np.full(outputs.shape[1:], 0.5 / len(y))
        q[:, model.classes_] = model.predict_proba(np.hstack(list(outputs)))
        return q / q.sum(axis=1, keepdims=True)

    def held_out_loss(penalty: float) -> float:
        return sum(
            row_losses(predict(fit, penalty, validation[:, held]), y[held], metric).sum()
            for fit, held in KFold(3).split(y)
        )

    return predict(slice(None), min(_PENALTIES, key=held_out_loss), test)


def advice(validation: Floats, y: Indices, test: Floats, metric: str) -> Floats:
    """Use the method that `compare` recommends."""
    return evaluate_methods(validation, y, metric).advice.apply(test)


BASELINES = {
    "simple average": simple_average,
    "best member": best_member,
    "plain weights": plain_weights,
    "stacking": stacking,
    "compare's advice": advice,
}
