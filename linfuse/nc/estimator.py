"""Negative Correlation learning as a scikit-learn classifier."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted, validate_data

from linfuse._checks import Floats
from linfuse.nc.network import Networks
from linfuse.nc.plan import Plan, check_parameters, make_plan


class NegativeCorrelationClassifier(ClassifierMixin, BaseEstimator):
    """An averaged ensemble of small networks, trained together so that they differ.

    Each member has one hidden layer of logistic units and one output a class. Training is
    plain gradient descent, one row at a time, in a new random order each epoch.
    By default it standardises the features, and chooses how long to train.

    Parameters
    ----------
    n_members : int, default=10
        The number of networks, M.
    hidden_units : int, default=10
        The hidden units in each, H.
    gamma : float in [0, 1], default=0.5
        At 0 each member minimises its own error; at 1, only the ensemble's.
    loss : {"pairwise", "squared", "cross_entropy"}, default="pairwise"
        Squared error on the differences between class outputs (Zanda et al., Eq. 15),
        squared error on the outputs themselves, or cross-entropy on softmax outputs.
        With cross-entropy the ensemble averages its members' logits.
    learning_rate : float, default=0.2
        The step for one member, whatever M and the number of classes C are. To follow
        Eq. 16 to the letter at rate r, pass r * 2C / M.
    max_epochs : int, optional
        Passes over the data, all of which are made. By default their number, up to 320, is
        that with the least Brier score on held-out thirds of the rows. The ensemble is then
        trained on all the rows, so that a fit takes up to three times as long.
    standardize : bool, default=True
        Give each feature a mean of zero and a deviation of one on the training rows.
    eval_every : int, default=1
        Epochs between the points of `learning_curve_`.
    random_state : int, RandomState or None, default=None
        Seeds the start and the order of the rows.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels, in the order of the output columns.
    learning_curve_ : pandas.Series
        The error on `X_val` by epoch. Empty if `fit` got none.
    n_epochs_ : int
        The number of epochs that it was trained for.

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
    n_epochs_: int
    _networks: Networks
    _softmax: bool
    # Earlier pickles have neither, and took their features as they came.
    standardize: bool = False
    _scaler: StandardScaler | None = None

    def __init__(
        self,
        *,
        n_members: int = 10,
        hidden_units: int = 10,
        gamma: float = 0.5,
        loss: str = "pairwise",
        learning_rate: float = 0.2,
        max_epochs: int | None = None,
        standardize: bool = True,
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
        self.standardize = standardize
        self.eval_every = eval_every
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        X_val: ArrayLike | None = None,
        y_val: ArrayLike | None = None,
    ) -> Self:
        """Train the ensemble.

        Parameters
        ----------
        X : array-like of shape (rows, features)
            Numeric features.
        y : array-like of shape (rows,)
            Labels.
        sample_weight : array-like of shape (rows,), optional
            Scales each row's step. Only the ratios matter, and zero drops the row.
        groups : array-like of shape (rows,), optional
            Rows with the same value are not independent, such as one patient's. They are held
            out together when the number of epochs is chosen.
        X_val, y_val : array-like, optional
            Held-out rows for `learning_curve_`. They have no effect on training. A
            pipeline transforms them only with metadata routing on, `transform_input=["X_val"]`
            and `set_fit_request(X_val=True, y_val=True)`.

        Returns
        -------
        self
            The fitted estimator.
        """
        fit_together([self], X, y, sample_weight, groups=groups, X_val=X_val, y_val=y_val)
        return self

    def member_outputs(self, X: ArrayLike) -> Floats:
        """Run each member by itself.

        Returns
        -------
        ndarray of shape (members, rows, classes)
            Raw outputs, which sum to one only under cross-entropy.
        """
        rows = self._rows(X)
        logits = self._networks.logits(rows)
        return softmax(logits, axis=2) if self._softmax else expit(logits)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Estimate the class probabilities.

        Under the squared losses these are the probabilities nearest to the mean output.
        That ignores a shift common to all classes, as the pairwise loss does, and can give
        exact zeros: choose cross-entropy where log loss matters.

        Returns
        -------
        ndarray of shape (rows, classes)
            Probabilities, in the order of `classes_`.
        """
        rows = self._rows(X)
        return self._networks.probabilities(rows, self._softmax)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Classify each row.

        Returns
        -------
        ndarray of shape (rows,)
            The most probable labels.
        """
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_networks")

    def _rows(self, X: ArrayLike) -> Floats:
        """Return new rows as the networks take them."""
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, dtype=float)
        return self._scaler.transform(rows) if self._scaler else rows

    def _finish_fit(
        self, X: ArrayLike, plan: Plan, networks: Networks, curve: pd.Series, n_epochs: int
    ) -> None:
        # Records the features' number and names, without converting X again.
        validate_data(self, X, skip_check_array=True)
        self.classes_, self.learning_curve_, self.n_epochs_ = plan.classes, curve, n_epochs
        self._networks, self._softmax = networks, self.loss == "cross_entropy"
        self._scaler = plan.scaler
        self._warn_if_nothing_learnt(plan)

    def _warn_if_nothing_learnt(self, plan: Plan) -> None:
        """Catch runs that end pinned at the ends of the sigmoids instead of at infinity."""
        targets = np.eye(len(self.classes_))[plan.y[plan.sample]]
        probabilities = self._networks.probabilities(plan.X[plan.sample], self._softmax)
        constant = np.bincount(plan.y, plan.row_weight, len(self.classes_)) / len(plan.y)
        ours, of_constant = (np.mean((q - targets) ** 2) for q in (probabilities, constant))
        stuck = np.ptp(probabilities, axis=0).max() < 1e-3
        if stuck or ours > 1.1 * of_constant:
            warnings.warn(
                f"At learning_rate={self.learning_rate:g} the ensemble fits its training rows "
                "no better than a constant: it has diverged or not begun to learn. "
                "Change learning_rate, and leave standardize on.",
                ConvergenceWarning,
                stacklevel=5,
            )


def fit_together(
    models: Sequence[NegativeCorrelationClassifier],
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    groups: ArrayLike | None = None,
    X_val: ArrayLike | None = None,
    y_val: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> None:
    """Fit models that differ only in gamma, learning rate and loss, from one start."""
    # Numba loads here, on the first fit.
    from linfuse.nc.stopping import epochs_for
    from linfuse.nc.training import Setting, train

    for model in models:
        check_parameters(model)
    plan = make_plan(models[0], X, y, sample_weight, groups, X_val, y_val)
    settings = [Setting(model.gamma, model.learning_rate, model.loss) for model in models]
    epochs = epochs_for(plan, settings)
    trained = train(plan, settings, epochs, n_jobs)
    for model, (networks, curve), n_epochs in zip(models, trained, epochs):
        model._finish_fit(X, plan, networks, curve, n_epochs)
