"""`fit_weights`: plain weights for a user's predictions."""

from typing import Any

from numpy.typing import ArrayLike

from linfuse._checks import Floats
from linfuse.fusion.metrics import check_metric
from linfuse.fusion.weights import solve_weights
from linfuse.reading.pipeline import read_predictions
from linfuse.results.inputs import labelled_rows, warn_about


def fit_weights(
    probabilities: Any,
    y: ArrayLike,
    *,
    metric: str = "error",
    sample_weight: ArrayLike | None = None,
) -> Floats:
    """Return weights for averaging classifiers: non-negative and summing to one.

    The fewer the rows, the more the weights are pulled towards equal weights. To learn whether
    the weights beat the simple average, use `compare`.

    Parameters
    ----------
    probabilities : array-like of shape (members, rows, classes), dict, or list of paths
        Predictions on rows that the members were not trained on. Each member gives an array, or
        a DataFrame whose columns name the classes. With two classes, a member may also give a
        single probability for each row. This is read as the probability of the class that comes
        last in sorted order. To give the other class's probability, pass a Series whose `name`
        is that class. Rows with a pandas index are matched by that index.
    y : array-like of shape (rows,), or path
        Each row's true class, as its name or as the position of its column. Some classes may be
        absent from `y`. If the columns of `probabilities` have no names, they must be in the
        sorted order of the classes, as in scikit-learn.
    metric : {"error", "brier", "log_loss", "balanced_error", "auc"}, default="error"
        The metric that the weights optimise. scikit-learn's names, such as "accuracy", work
        too.
    sample_weight : array-like of shape (rows,), optional
        The relative importance of each row.

    Returns
    -------
    ndarray of shape (members,)
        The weights.

    Examples
    --------
    >>> good, timid = [[0.9, 0.1], [0.1, 0.9]] * 500, [[0.6, 0.4], [0.4, 0.6]] * 500
    >>> fit_weights([good, timid], [0, 1] * 500, metric="brier").round(2)
    array([1., 0.])
    """
    metric = check_metric(metric)
    found = read_predictions(probabilities, y, sample_weight=sample_weight)
    warn_about(found, for_intervals=False)
    rows = labelled_rows(found)
    return solve_weights(rows.p, rows.y, metric, rows.importance)
