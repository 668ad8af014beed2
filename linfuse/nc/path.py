"""Training one ensemble with many different settings at once."""

from collections.abc import Iterable, Mapping
from typing import Any

from numpy.typing import ArrayLike
from sklearn.base import clone

from linfuse._checks import finite_array
from linfuse.nc.estimator import NegativeCorrelationClassifier, fit_together

_MAY_VARY = {"gamma", "learning_rate", "loss"}


def gamma_path(
    estimator: NegativeCorrelationClassifier,
    X: ArrayLike,
    y: ArrayLike,
    gammas: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    X_val: ArrayLike | None = None,
    y_val: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> list[NegativeCorrelationClassifier]:
    """Return one fitted copy of `estimator` for each gamma.

    All the copies start from the same weights and see the examples in the same order. Any
    difference between them is therefore caused by gamma.

    Parameters
    ----------
    estimator : NegativeCorrelationClassifier
        The classifier whose other parameters every copy uses. It is not changed.
    X, y, sample_weight, groups, X_val, y_val : array-like
        As for `NegativeCorrelationClassifier.fit`.
    gammas : array-like of shape (settings,)
        The strengths of Negative Correlation learning to try, each from 0 to 1.
    n_jobs : int, optional
        The number of parallel workers. Each worker trains up to sixteen copies at once, so a
        second worker helps only if you have more than sixteen gammas. The results do not depend
        on `n_jobs`.

    Returns
    -------
    list of NegativeCorrelationClassifier
        The fitted copies, in the order of `gammas`.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, y = make_moons(200, noise=0.1, random_state=0)
    >>> path = gamma_path(NegativeCorrelationClassifier(random_state=0), X, y, [0, 0.5, 1])
    >>> [model.gamma for model in path]
    [0.0, 0.5, 1.0]
    """
    settings = [{"gamma": gamma} for gamma in finite_array(gammas, "gammas", 1).tolist()]
    by_row = {"sample_weight": sample_weight, "groups": groups, "X_val": X_val, "y_val": y_val}
    return fit_settings(estimator, X, y, settings, n_jobs=n_jobs, **by_row)


def fit_settings(
    estimator: NegativeCorrelationClassifier,
    X: ArrayLike,
    y: ArrayLike,
    settings: Iterable[Mapping[str, Any]],
    **options: Any,
) -> list[NegativeCorrelationClassifier]:
    """Like `gamma_path`, but each setting is a dict of `gamma`, `learning_rate` or `loss`."""
    if not isinstance(estimator, NegativeCorrelationClassifier):
        raise ValueError(
            f"estimator must be a NegativeCorrelationClassifier, got {estimator!r}."
        )
    models = []
    for setting in settings:
        if not _MAY_VARY.issuperset(setting):
            raise ValueError(
                f"settings may vary only {sorted(_MAY_VARY)}, got {dict(setting)}."
            )
        models.append(clone(estimator).set_params(**setting))
    if not models:
        raise ValueError("settings must not be empty.")
    fit_together(models, X, y, **options)
    return models
