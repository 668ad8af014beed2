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
    """An ensemble of small neural networks, trained by Negative Correlation (NC) learning.

    The ensemble predicts with the average of its networks, which are called members. NC
    learning trains the members together, and rewards them for making different errors.

    Each member has one hidden layer of logistic units, and one output for each class. The
    members are trained by stochastic gradient descent on one example at a time, and the
    examples are shuffled in every epoch. By default, the classifier standardises the
    features and chooses the number of epochs by itself.

    Parameters
    ----------
    n_members : int, default=10
        The number of networks, M.
    hidden_units : int, default=10
        The number of hidden units in each member, H.
    gamma : float in [0, 1], default=0.5
        The strength of NC learning. At 0, each member minimises its own error. At 1, the
        members minimise only the error of the ensemble.
    loss : {"pairwise", "squared", "cross_entropy"}, default="pairwise"
        The loss function. With "squared", it is the squared error of each class's output. With
        "pairwise", it is the loss of Zanda et al. (their Eq. 15), which chapter 8 derives. That
        loss is the squared error between ``output[i] - output[j]`` and ``target[i] -
        target[j]``, summed over all pairs of classes. With "cross_entropy", each member has a
        softmax output, and the ensemble averages the members' logits instead of their outputs.
    learning_rate : float, default=0.2
        The learning rate of each member. Eq. 16 of Zanda et al. also multiplies the gradient
        by 2C / M, where C is the number of classes. This classifier leaves that factor out.
        To follow Eq. 16 exactly with a learning rate r, pass r * 2C / M.
    max_epochs : int, optional
        The number of passes over the training data. If you give a number, training never
        stops early. By default, three-fold cross-validation tries up to 320 epochs, and chooses
        the number with the lowest Brier score. The ensemble is then trained again on all the
        examples. This automatic search makes `fit` take up to three times as long.
    standardize : bool, default=True
        Whether to scale each feature to a mean of zero and a standard deviation of one on
        the training set.
    eval_every : int, default=1
        The number of epochs between two points of `learning_curve_`.
    random_state : int, RandomState or None, default=None
        Controls the initial weights and the order of the training examples.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels, in the order of the output columns.
    learning_curve_ : pandas.Series
        The error rate on `X_val`, indexed by epoch. It is empty if `fit` had no `X_val`.
    n_epochs_ : int
        The number of epochs for which the ensemble was trained.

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
    # Defaults for pickles from earlier versions, which did not standardise the features.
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
            The weight of each example, which multiplies the learning rate for that example.
            Only the ratios between weights matter. A weight of zero leaves the example out.
        groups : array-like of shape (rows,), optional
            A group label for each example. Give related examples, such as those from one
            patient, the same label. The cross-validation that chooses the number of epochs
            then keeps each group in one fold.
        X_val, y_val : array-like, optional
            A validation set, which is used only to compute `learning_curve_`. It has no
            effect on training. By default, a scikit-learn pipeline does not preprocess `X_val`.
            To make it do so, take these steps.

            1. Call ``sklearn.set_config(enable_metadata_routing=True)``.
            2. Call ``set_fit_request(X_val=True, y_val=True)`` on this classifier.
            3. Create the pipeline with ``transform_input=["X_val"]``.

        Returns
        -------
        self
            The fitted estimator.
        """
        fit_together([self], X, y, sample_weight, groups=groups, X_val=X_val, y_val=y_val)
        return self

    def member_outputs(self, X: ArrayLike) -> Floats:
        """Return the outputs of each member separately.

        Returns
        -------
        ndarray of shape (members, rows, classes)
            The outputs. They sum to one over the classes only with the cross-entropy loss.
        """
        rows = self._rows(X)
        logits = self._networks.logits(rows)
        return softmax(logits, axis=2) if self._softmax else expit(logits)

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Estimate the class probabilities.

        With the pairwise and the squared loss, the members' mean outputs need not sum to one.
        We replace them by the closest valid probabilities, in Euclidean distance. Some of
        these probabilities can be exactly zero, which can make the log loss infinite. If
        the log loss matters to you, train with ``loss="cross_entropy"``.

        Returns
        -------
        ndarray of shape (rows, classes)
            Probabilities, in the order of `classes_`.
        """
        rows = self._rows(X)
        return self._networks.probabilities(rows, self._softmax)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Predict the class of each example.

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
        """Check new examples, and standardise them like the training set."""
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
        """Warn if the fit is no better than a constant, as when the units have saturated."""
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
    """Fit models that differ only in gamma, learning rate and loss, from the same weights."""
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
