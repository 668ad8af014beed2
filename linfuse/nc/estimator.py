"""Negative Correlation learning as a scikit-learn classifier."""

import warnings
from collections.abc import Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from linfuse._checks import Floats, Indices, row_weights, whole_number
from linfuse.nc.network import Networks
from linfuse.theory.simplex import project

_LOSSES = ("pairwise", "squared", "cross_entropy")


class NegativeCorrelationClassifier(ClassifierMixin, BaseEstimator):
    """An averaged ensemble of small networks, trained together so that they differ.

    Each member has one hidden layer of logistic units and one output a class. Training is
    plain gradient descent, one row at a time, in a new random order each epoch.
    Standardise the features first.

    Parameters
    ----------
    n_members : int
        The number of networks, M.
    hidden_units : int
        The hidden units in each, H.
    gamma : float in [0, 1]
        At 0 each member minimises its own error; at 1, only the ensemble's.
    loss : {"pairwise", "squared", "cross_entropy"}
        Squared error on the differences between class outputs (Zanda et al., Eq. 15),
        squared error on the outputs themselves, or cross-entropy on softmax outputs.
        With cross-entropy the ensemble averages its members' logits.
    learning_rate : float
        The step for one member, whatever M and the number of classes C are. To follow
        Eq. 16 to the letter at rate r, pass r * 2C / M.
    max_epochs : int
        Passes over the data. There is no early stopping.
    eval_every : int
        Epochs between the points of `learning_curve_`.
    random_state : int, RandomState or None
        Seeds the start and the order of the rows.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels, in the order of the output columns.
    learning_curve_ : pandas.Series
        The error on `X_val` by epoch. Empty if `fit` got none.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, y = make_moons(200, noise=0.1, random_state=0)
    >>> model = NegativeCorrelationClassifier(random_state=0).fit(X, y)
    >>> model.member_outputs(X).shape
    (10, 200, 2)
    """

    classes_: NDArray[Any]
    learning_curve_: pd.Series
    _networks: Networks
    _softmax: bool

    def __init__(
        self,
        *,
        n_members: int = 10,
        hidden_units: int = 10,
        gamma: float = 0.5,
        loss: str = "pairwise",
        learning_rate: float = 0.2,
        max_epochs: int = 200,
        eval_every: int = 1,
        random_state: int | np.random.RandomState | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_members = n_members
        self.hidden_units = hidden_units
        self.gamma = gamma
        self.loss = loss
        self.learning_rate = learning_rate
        self.max_epochs = max_epochs
        self.eval_every = eval_every
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        X_val: ArrayLike | None = None,
        y_val: ArrayLike | None = None,
    ) -> Self:
        """Train the ensemble.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            Standardised features.
        y : array-like of shape (rows,)
            Labels.
        sample_weight : array-like of shape (rows,), optional
            Scales each row's step. Only the ratios matter, and zero drops the row.
        X_val, y_val : array-like, optional
            Held-out rows for `learning_curve_`. They have no effect on training. A
            pipeline does not scale them unless it has `transform_input=["X_val"]`.
        """
        fit_together([self], X, y, sample_weight, X_val=X_val, y_val=y_val)
        return self

    def member_outputs(self, X: ArrayLike) -> Floats:
        """Return each member's raw outputs, of shape (members, rows, classes)."""
        logits = self._logits(X)
        return softmax(logits, axis=2) if self._softmax else expit(logits)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return class probabilities, of shape (rows, classes).

        Under the squared losses these are the probabilities nearest to the mean output.
        That ignores a shift common to all classes, as the pairwise loss does, and can give
        exact zeros: choose cross-entropy where log loss matters.
        """
        return self._probabilities(self._logits(X))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the most probable label of each row."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_networks")

    def _logits(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self._networks.logits(validate_data(self, X, reset=False, dtype=float))

    def _probabilities(self, logits: Floats) -> Floats:
        if self._softmax:
            return softmax(logits.mean(axis=0), axis=1)
        return project(expit(logits).mean(axis=0))

    def _check_parameters(self) -> None:
        for name in ("n_members", "hidden_units", "max_epochs", "eval_every"):
            whole_number(getattr(self, name), name)
        if not (isinstance(self.gamma, Real) and 0 <= self.gamma <= 1):
            raise ValueError(
                f"gamma must lie in [0, 1], got {self.gamma!r}. Below 0 the members are paid "
                "to agree, and above 1 the loss is no longer convex in their outputs."
            )
        if not (isinstance(self.learning_rate, Real) and 0 < self.learning_rate < np.inf):
            raise ValueError(f"learning_rate must be positive, got {self.learning_rate!r}.")
        if self.loss not in _LOSSES:
            raise ValueError(f"loss must be one of {_LOSSES}, got {self.loss!r}.")


def fit_together(
    models: Sequence[NegativeCorrelationClassifier],
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    X_val: ArrayLike | None = None,
    y_val: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> None:
    """Fit models that differ only in gamma, learning rate and loss, from one start."""
    # Numba loads here, on the first fit.
    from linfuse.nc.batch import WIDTH, Setting
    from linfuse.nc.training import Plan, run

    for model in models:
        model._check_parameters()
    shared = models[0]
    rows, labels = validate_data(shared, X, y, dtype=float)
    for model in models[1:]:
        # Records the features' number and names, without converting X again.
        validate_data(model, X, skip_check_array=True)
    check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y must hold at least two classes, got 1 class: {classes[0]}.")
    weights = row_weights(sample_weight, len(rows))
    kept = weights > 0
    held_out = None
    if X_val is not None or y_val is not None:
        if X_val is None or y_val is None:
            raise ValueError("X_val and y_val must be given together.")
        try:
            val_rows, val_labels = validate_data(shared, X_val, y_val, reset=False, dtype=float)
        except ValueError as error:
            raise ValueError(f"In X_val and y_val: {error}") from error
        held_out = val_rows, pd.Index(classes).get_indexer(val_labels)
        if held_out[1].min() < 0:
            raise ValueError(f"y_val holds {val_labels[held_out[1].argmin()]}, which y lacks.")
    plan = Plan(
        X=rows[kept],
        y=codes[kept],
        row_weight=weights[kept] / weights[kept].mean(),
        held_out=held_out,
        n_classes=len(classes),
        n_members=int(shared.n_members),
        hidden_units=int(shared.hidden_units),
        max_epochs=shared.max_epochs,
        eval_every=shared.eval_every,
        seed=check_random_state(shared.random_state).randint(2**31 - 1),
        verbose=shared.verbose,
    )
    by_output = (
        [model for model in models if model.loss != "cross_entropy"],
        [model for model in models if model.loss == "cross_entropy"],
    )
    batches = [kind[at : at + WIDTH] for kind in by_output for at in range(0, len(kind), WIDTH)]
    results = Parallel(n_jobs if len(batches) > 1 else 1)(
        delayed(run)(plan, [Setting(m.gamma, m.learning_rate, m.loss) for m in batch])
        for batch in batches
    )
    sample = np.random.default_rng(0).permutation(len(plan.y))[:500]
    for batch, trained in zip(batches, results):
        for model, (networks, curve) in zip(batch, trained):
            model.classes_, model._networks, model.learning_curve_ = classes, networks, curve
            model._softmax = model.loss == "cross_entropy"
            _warn_if_nothing_learnt(model, plan.X[sample], plan.y[sample])


def _warn_if_nothing_learnt(
    model: NegativeCorrelationClassifier, X: Floats, y: Indices
) -> None:
    """Catch the runs that end pinned at the ends of the sigmoids instead of at infinity."""
    targets = np.eye(len(model.classes_))[y]
    probabilities = model._probabilities(model._networks.logits(X))
    stuck = np.ptp(probabilities, axis=0).max() < 1e-3
    if stuck or np.mean((probabilities - targets) ** 2) > 1.1 * targets.var(axis=0).mean():
        warnings.warn(
            f"At learning_rate={model.learning_rate:g} the ensemble fits its training rows no "
            "better than a constant: it has diverged or not begun to learn. Standardise X, "
            "then change learning_rate.",
            ConvergenceWarning,
            stacklevel=4,
        )
