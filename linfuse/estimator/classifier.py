"""A weighted average of classifiers as a scikit-learn classifier."""

import warnings
from collections.abc import Sequence
from copy import deepcopy
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Bunch, Tags, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from linfuse._checks import Floats, Indices, row_weights
from linfuse.estimator import members as fitting
from linfuse.estimator.folds import check_groups, copied_from, make_folds, teachable_rows
from linfuse.fusion.metrics import balanced, check_metric, weighted_average
from linfuse.fusion.recipes import Recipe, fit_calibration
from linfuse.fusion.weights import solve_weights
from linfuse.reading.pipeline import read_predictions
from linfuse.results.comparison import Comparison, compare
from linfuse.results.inputs import warn_about


class WeightedAverageClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """A weighted average of classifiers, with weights learnt by cross-validation.

    `fit` checks the members' out-of-fold predictions as `compare` does, and gives the same
    warnings about the members. Do any preprocessing or oversampling inside each member's
    pipeline. Otherwise information can leak between the folds, and `fit` may not notice.

    Parameters
    ----------
    estimators : list of (str, estimator)
        The members, each of which must have a `predict_proba` method. A member that is wrapped
        in `sklearn.frozen.FrozenEstimator` has been trained already, and is not trained again.
        Do not pass its training rows to `fit`. The members' output columns are matched by their
        `classes_`. If a member does not know a class, it gives that class a probability of
        zero. A member set to "drop" is left out.
    metric : {"error", "brier", "log_loss", "balanced_error", "auc"}, default="error"
        The metric that the weights optimise.
    cv : int, splitter or iterable, default=5
        The folds of the cross-validation. A number or None means stratified folds. If you pass
        `groups` to `fit`, these folds keep the rows of each group together.

        You may also give your own splitter. No group may have rows in both the training set
        and the test set of a fold. A row may appear in any number of test sets, including none.
        A row that is tested several times gets no extra influence on the weights.

        The weights are fitted to the predictions on each fold's test rows. We skip a test row
        if its class is missing from that fold's training rows. If we have to skip over 5% of
        the test rows, `fit` raises an error.

        A member should not be tested on a copy of a row that it was trained on. So we keep all
        the copies of a row in one fold. We do this only if some class has over 5% duplicates,
        and only if `cv` is a number or one of scikit-learn's k-fold or shuffle splitters. If
        you pass `groups`, we do not look for copies, so give them the same group.
    n_jobs : int, optional
        Workers for fitting the members.
    use : str, optional
        The method of combining the members. By default, the classifier uses the plain weights.
        Pass "recommended" to let the function `compare` choose a method from the out-of-fold
        predictions. You may also pass the name of any method that `compare` tries.

    Attributes
    ----------
    weights_ : ndarray of shape (members,)
        The learnt weights, in the order of `estimators_`.
    comparison_ : Comparison or None
        What `compare` found, if `use` is given. In this result the classes are numbered 0, 1, 2
        and so on, in the order of `classes_`.
    estimators_ : list
        The members that were not dropped, refitted on all the rows.
    named_estimators_ : Bunch
        The fitted members, by name. A dropped member has the value "drop".
    classes_ : ndarray of shape (classes,)
        The labels that the members can predict, in the order of the output columns.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.dummy import DummyClassifier
    >>> from sklearn.naive_bayes import GaussianNB
    >>> members = [("bayes", GaussianNB()), ("guess", DummyClassifier())]
    >>> model = WeightedAverageClassifier(members).fit(*load_wine(return_X_y=True))
    >>> int(model.weights_.argmax())
    0
    """

    # The weights and the folds use these, so routing sends them here without being asked.
    __metadata_request__fit = {"groups": True, "sample_weight": True}
    # Earlier pickles lack these.
    use: str | None = None
    comparison_: Comparison | None = None
    _thresholds: Recipe | None = None

    def __init__(
        self,
        estimators: Sequence[tuple[str, Any]],
        *,
        metric: str = "error",
        cv: Any = 5,
        n_jobs: int | None = None,
        use: str | None = None,
    ) -> None:
        self.estimators = estimators
        self.metric = metric
        self.cv = cv
        self.n_jobs = n_jobs
        self.use = use

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        **params: Any,
    ) -> Self:
        """Learn the weights, then refit the members on all the rows.

        Parameters
        ----------
        X : array-like
            Whatever the members accept.
        y : array-like of shape (rows,)
            Labels.
        sample_weight : array-like of shape (rows,), optional
            Passed to the members (to the last step of a pipeline) and to `fit_weights`.
        groups : array-like of shape (rows,), optional
            Rows with the same value are not independent, and must share a fold.
        **params : dict
            Extra arguments for the members, if scikit-learn's metadata routing is enabled. Each
            member receives the arguments that it requests, as in `StackingClassifier`.

        Returns
        -------
        self
            The fitted estimator.
        """
        check_metric(self.metric)
        members = self._checked_members()
        given = {"sample_weight": sample_weight, "groups": groups} | params
        routed = fitting.route(self, members, given)
        labels = column_or_1d(y, warn=True)
        labels = check_array(labels, ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(labels)
        X, labels, groups = indexable(X, labels, groups)
        importance = row_weights(sample_weight if fitting.weighs(self) else None, len(labels))

        frozen = all(isinstance(member, FrozenEstimator) for member in members.values())
        # What a user has not grouped may still be copies, which are no test of one another.
        units = copied_from(X, labels) if groups is None else np.asarray(groups)
        splits = [] if frozen else make_folds(self.cv, X, labels, groups, units)
        if not (frozen or splits):
            raise ValueError("cv gave no folds. A generator of folds can be used only once.")
        if groups is not None:
            check_groups(splits, units)
        trainings = [None, *(train for train, _ in splits)]
        fitted = Parallel(self.n_jobs)(
            delayed(fitting.fit_members)(members, X, labels, routed, rows) for rows in trainings
        )
        self.classes_ = _classes_of(fitted[0], labels)
        if frozen:
            rows, held_out = np.arange(len(labels)), self._aligned(fitted[0], X)
        else:
            folds = [self._aligned(fold, X, split) for fold, split in zip(fitted[1:], splits)]
            rows = np.concatenate([test for _, test in splits])
            held_out = np.concatenate(folds, axis=1)
        taught = teachable_rows(splits, labels, self.classes_)
        if not taught.all():
            rows, held_out = rows[taught], held_out[:, taught]
        are_grouped = len(pd.unique(units)) < len(units)
        self._fit_combiner(
            dict(zip(members, held_out)),
            np.searchsorted(self.classes_, labels[rows]),
            rows,
            importance[rows],
            units[rows] if are_grouped else None,
        )
        self.named_estimators_ = Bunch(
            **{name: fitted[0].get(name, "drop") for name in self._members()}
        )
        return self

    def _fit_combiner(
        self,
        held_out: dict[str, Floats],
        y: Indices,
        rows: Indices,
        weight: Floats,
        groups: Any,
    ) -> None:
        """Fit to the out-of-fold predictions. `rows` says which row of X each one is for."""
        metric, first = check_metric(self.metric), np.unique(rows, return_index=True)[1]
        found = read_predictions(
            {name: member[first] for name, member in held_out.items()},
            y[first],
            groups=None if groups is None else groups[first],
            sample_weight=weight[first],
        )
        # A row that several folds test has its weight shared among them.
        p, shares = np.array(list(held_out.values())), weight / np.bincount(rows)[rows]
        totals = np.bincount(rows, shares)
        repeats = float(totals @ totals / (shares @ shares))
        self.weights_ = solve_weights(p, y, metric, shares, repeats)

        self.comparison_ = self._thresholds = None
        if self.use is not None:
            self.comparison_ = compare(found, metric=self.metric)
            self.comparison_.blend.recipe(self.use)  # An unknown name is refused here.
            return
        warn_about(found, for_intervals=False)
        if metric == "balanced_error":
            average = weighted_average(p, self.weights_)
            self._thresholds = fit_calibration(average, y, balanced(y, shares))

    def predict_proba(self, X: Any) -> Floats:
        """Combine the members with the learnt weights, or with the method named in `use`.

        A member that has no effect on the result is not run.

        Returns
        -------
        ndarray of shape (rows, classes)
            Probabilities, in the order of `classes_`.
        """
        check_is_fitted(self, "weights_")
        members, recipe = _kept(self.named_estimators_), Recipe(self.weights_.tolist())
        if self.comparison_ is not None and self.use is not None:
            recipe = self.comparison_.blend.recipe(self.use)
        needed = dict(compress(members.items(), recipe.needs()))
        outputs = dict(zip(needed, self._aligned(needed, X)))
        # Any member can stand in for one that has no effect.
        stand_in = next(iter(outputs.values()))
        return recipe.apply(np.array([outputs.get(name, stand_in) for name in members]))

    def predict(self, X: Any) -> NDArray[Any]:
        """Classify each row.

        Returns
        -------
        ndarray of shape (rows,)
            The most probable label for each row. There is one exception, for a classifier that
            was created with ``metric="balanced_error"`` and ``use=None``. That classifier
            favours rare classes, so it may predict a label that is not the most probable.
        """
        scores = self.predict_proba(X)
        if self._thresholds:
            scores = self._thresholds.apply(scores[None])
        return self.classes_[scores.argmax(axis=1)]

    @property
    def estimators_(self) -> list[Any]:
        """The fitted members, without those that were dropped."""
        return list(_kept(self.named_estimators_).values())

    @property
    def n_features_in_(self) -> int:
        """The number of features that the first member saw."""
        return self.estimators_[0].n_features_in_

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        """The names of the features that the first member saw."""
        return self.estimators_[0].feature_names_in_

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters, with each member's as `name__parameter` if `deep`."""
        params = super().get_params(deep)
        params |= self._members() if deep else {}
        for name, member in _kept(self._members()).items() if deep else ():
            params |= {f"{name}__{key}": value for key, value in member.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters. A member's name replaces that member."""
        self.estimators = params.pop("estimators", self.estimators)
        if params.keys() & self._members().keys():
            self.estimators = [(name, params.pop(name, old)) for name, old in self.estimators]
        return super().set_params(**params)

    def get_metadata_routing(self) -> MetadataRouter:
        """Return how `fit` shares its metadata with the members."""
        return fitting.router(self, _kept(self._members()))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inputs = [get_tags(member).input_tags for member in _kept(self._members()).values()]
        tags.input_tags.allow_nan = all(accepted.allow_nan for accepted in inputs)
        tags.input_tags.sparse = all(accepted.sparse for accepted in inputs)
        tags.input_tags.pairwise = any(
            map(fitting.takes_kernel, _kept(self._members()).values())
        )
        return tags

    def _members(self) -> dict[str, Any]:
        # scikit-learn lets any value be set, and expects only `fit` to object.
        try:
            return dict(self.estimators)
        except (TypeError, ValueError):
            return {}

    def _checked_members(self) -> dict[str, Any]:
        members = self._members()
        if not members or len(members) != len(self.estimators):
            raise ValueError("estimators must be (name, estimator) pairs with different names.")
        for name in members:
            if not isinstance(name, str) or "__" in name or name in self.get_params(deep=False):
                raise ValueError(f"{name!r} cannot name a member: it reads as a parameter.")
        if not (members := _kept(members)):
            raise ValueError("All the estimators are dropped. At least one is needed.")
        for name, member in members.items():
            if not hasattr(member, "predict_proba"):
                raise ValueError(
                    f"Member {name!r} has no predict_proba. Wrap it in CalibratedClassifierCV."
                )
        return members

    def _aligned(
        self, members: dict[str, Any], X: Any, split: tuple[Indices, Indices] | None = None
    ) -> Floats:
        placed = []
        for name, member in members.items():
            seen = X if split is None else fitting.part(member, X, split[1], split[0])
            probabilities = np.asarray(member.predict_proba(deepcopy(seen)))
            unsound = np.flatnonzero(~np.isfinite(probabilities).all(axis=1))
            if len(unsound):
                row = unsound[0] if split is None else split[1][unsound[0]]
                raise ValueError(
                    f"Member {name!r} gives NaN or infinity, not probabilities, for row {row} "
                    f"({len(unsound)} rows in all). Mend that member, or drop it."
                )
            placed.append(np.zeros((len(probabilities), len(self.classes_))))
            placed[-1][:, np.searchsorted(self.classes_, member.classes_)] = probabilities
        return np.stack(placed)


def _classes_of(members: dict[str, Any], y: NDArray[Any]) -> NDArray[Any]:
    """Return the classes that the members know, unless some member codes them otherwise.

    A member may lack a class, or know one that labels no row. One that does both has most
    likely counted from another number.
    """
    labelled = set(y.tolist())
    known = {name: set(np.asarray(m.classes_).tolist()) for name, m in members.items()}
    others = {"y": labelled} | {f"member {name!r}": own for name, own in known.items()}
    for other, theirs in others.items():
        for name, own in known.items():
            if own - theirs - labelled and theirs - own:
                raise ValueError(
                    f"Member {name!r} has the classes {sorted(own)}, but {other} has "
                    f"{sorted(theirs)}. Fit every member on labels that are coded as y is."
                )
    if unknown := labelled.difference(*known.values()):
        message = (
            f"No member knows the classes {sorted(unknown)}. Their rows are left out of the "
            "weights, and they are never predicted."
        )
        warnings.warn(message, stacklevel=3)
    return unique_labels(*(member.classes_ for member in members.values()))


def _kept(members: dict[str, Any]) -> dict[str, Any]:
    return {name: member for name, member in members.items() if member != "drop"}
