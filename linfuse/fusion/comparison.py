"""How to combine some classifiers: the advice, the verdict on weights, and their grounds."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import average_precision_score

from linfuse._checks import Floats, Indices, non_negative, row_weights
from linfuse.fusion import display, wording
from linfuse.fusion.crossfit import GainInterval, cross_fit
from linfuse.fusion.diagnosis import diagnose, forgotten_groups
from linfuse.fusion.inputs import check_predictions
from linfuse.fusion.metrics import ROW_METRICS, check_metric, contributions
from linfuse.fusion.recipes import BEST, MIXED, POOL, SIMPLE, WEIGHTED
from linfuse.fusion.saved import Blend
from linfuse.fusion.verdict import decide
from linfuse.reading.layout import Layout
from linfuse.reading.members import Finder
from linfuse.reading.objects import gather
from linfuse.reading.resolver import Predictions

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """What `compare` found. It prints as a table, in a terminal or a notebook.

    Attributes
    ----------
    recommendation : str
        The best bet: the row of `table` with the least loss to be expected on new rows.
    gains : pandas.DataFrame
        Its `gain` over the simple average and over the best member, with the `low` and `high`
        ends of 95% intervals that allow for its having been chosen.
    parameters : pandas.DataFrame
        Its weight, temperature and power for each member, as far as it has them.
    verdict : {"weighted", "best_member", "average", "cannot_tell"}
        What is proven about plain weights, against the simple average.
    sentence : str
        Both, in plain words.
    warnings : tuple of str
        Signs that a member or the rows are not what they are taken for.
    metric : str
        The metric that decided.
    gain : float
        The simple average's loss minus the weighted average's, cross-fitted. For the AUC it
        is the rise.
    interval : tuple of float
        A 95% interval for the gain.
    weights : ndarray of shape (members,)
        Fitted on all the rows, whatever the verdict.
    table : pandas.DataFrame
        Each way of combining, by each metric.
    members : pandas.DataFrame
        Each member's weight, its least and greatest over the folds, and its own loss.
    classes_ : ndarray
        The classes as `y` gave them, in the order of the columns.
    """

    verdict: str
    paragraphs: tuple[str, str]
    metric: str
    gain: float
    interval: tuple[float, float]
    weights: Floats
    table: pd.DataFrame
    members: pd.DataFrame
    warnings: tuple[str, ...]
    blend: Blend
    gains: pd.DataFrame

    @property
    def sentence(self) -> str:
        return " ".join(self.paragraphs)

    @property
    def parameters(self) -> pd.DataFrame:
        recipe = self.blend.recipe("recommended")
        columns = {
            "weight": None if recipe.constant or recipe.pool_share == 1 else recipe.weights,
            "temperature": recipe.member_exponents and [1 / e for e in recipe.member_exponents],
            "power": recipe.powers,
        }
        return pd.DataFrame({name: c for name, c in columns.items() if c}, self.members.index)

    @property
    def recommendation(self) -> str:
        return self.blend.recommendation

    @property
    def classes_(self) -> NDArray[Any]:
        return self.blend.classes_

    def predict_proba(
        self, probabilities: Any, *, use: str = "recommended", as_frame: bool = False
    ) -> Any:
        """Combine the same members' predictions on new rows, as `Blend.predict_proba` does."""
        return self.blend.predict_proba(probabilities, use=use, as_frame=as_frame)

    def predict(
        self, probabilities: Any, *, use: str = "recommended", as_frame: bool = False
    ) -> Any:
        """Classify new rows, as `Blend.predict` does."""
        return self.blend.predict(probabilities, use=use, as_frame=as_frame)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write every fitted method as JSON, for `load` and for `linfuse blend`."""
        self.blend.save(path)

    def plot(self) -> "Figure":
        """Draw the recommended method's gains with their intervals, and its parameters.

        Returns
        -------
        matplotlib.figure.Figure
            A figure that pyplot does not track.
        """
        return display.plot(self)

    def __repr__(self) -> str:
        return display.as_text(self)

    def _repr_html_(self) -> str:
        return display.as_html(self)


def compare(
    probabilities: Any,
    y: ArrayLike | None = None,
    *,
    metric: str = "error",
    groups: ArrayLike | None = None,
    names: Sequence[str] | None = None,
    worthwhile: float = 0.05,
    random_state: int = 0,
    sample_weight: ArrayLike | None = None,
    verbose: bool = False,
    options: Mapping[str, Any] | None = None,
) -> Comparison:
    """Say how to combine these classifiers, and whether weighting is shown to help.

    Each method is fitted on nine tenths of the rows and scored on the rest, in turn.

    Parameters
    ----------
    probabilities, y, sample_weight : array-like
        As for `fit_weights`. DataFrames are read as files are, so they may hold the labels.
    metric : {"error", "brier", "log_loss", "balanced_error", "auc"}, default="error"
        The one metric that is optimised and that decides.
    groups : array-like of shape (rows,), optional
        Rows with the same value are not independent (one patient, one repeated row). They
        share a fold and count once in the interval.
    names : sequence of str, optional
        The members' names. By default, the keys of a dict.
    worthwhile : float, default=0.05
        The least gain that you would care for, as a share of the simple average's loss.
        The verdict "average" rules it out. Gains under 0.001 never count as worthwhile.
    random_state : int, default=0
        Seeds the folds.
    verbose : bool, default=False
        Show a progress bar.
    options : dict, optional
        How to read the tables: the command line's options, such as ``{"positive": "spam"}``.

    Returns
    -------
    Comparison
        The recommendation, the verdict, the weights and the table behind them.

    Examples
    --------
    >>> good, poor = [0.9, 0.1, 0.4, 0.3, 0.4] * 200, [0.6, 0.6, 0.4, 0.2, 0.3] * 200
    >>> labels = ["spam", "ham", "spam", "ham", "ham"] * 200
    >>> result = compare({"good": good, "poor": poor}, labels)
    >>> result.predict_proba({"good": [0.7], "poor": [0.2]}, use="simple average")
    array([[0.55, 0.45]])
    """
    metric = check_metric(metric)
    share = float(non_negative(worthwhile, "worthwhile", 0))
    if share >= 1:
        raise ValueError(f"worthwhile must be a share below 1, such as 0.05, got {share:g}.")
    layout = Layout.of(options or {})
    given = gather(probabilities, Finder(layout), y, groups=groups, sample_weight=sample_weight)
    p, labels, units, importance = _rows_that_count(given, metric)
    names = _member_names(given.names if names is None else names, len(p))
    grouped = given.groups is not None
    signs = [] if grouped else forgotten_groups(given.skipped, given.y)
    signs += diagnose(p, labels, names, grouped)
    for sign in signs:
        warnings.warn(sign, stacklevel=2)

    held_out, by_fold, fits = cross_fit(
        p, labels, units, metric, random_state, importance, verbose
    )
    table = pd.DataFrame(
        {m: _scores(q, labels, metric, importance) for m, q in held_out.items()}
    ).T
    losses = {m: contributions(q, labels, metric, importance) for m, q in held_out.items()}

    interval = GainInterval(labels, units, metric, importance, losses[SIMPLE])
    # Only the pool can move the decisions to where every class counts alike.
    favourite = POOL if metric == "balanced_error" else MIXED
    found = decide(losses, interval, units.max() + 1, share, len(p) == 1, favourite)

    weights, best = fits.pop(WEIGHTED).weights, names[np.argmax(fits[BEST].weights)]
    own = [_score(member, labels, metric, importance) for member in p]
    ranges = {"fold_min": by_fold.min(axis=0), "fold_max": by_fold.max(axis=0)}
    classes = given.classes or list(map(str, range(p.shape[2])))
    blend = Blend(
        weights=dict(zip(names, weights)),
        classes=classes,
        metric=metric,
        verdict=found.verdict,
        options=asdict(layout) if options else {},
        recommendation=found.recommendation,
        methods=fits,
        labels=None if y is None else _as_given(classes, y),
        readings=dict(zip(names, given.readings.values())),
        label_column=given.label_column,
        raw=bool(options),
    )
    return Comparison(
        verdict=found.verdict,
        paragraphs=(
            wording.advice(found, metric, table[metric], best, _has_a_rare_class(labels, p)),
            wording.on_weights(found, metric, table[metric], best, len(labels)),
        ),
        metric=metric,
        gain=found.gain,
        interval=found.interval,
        weights=np.array(weights),
        table=table,
        members=pd.DataFrame({"weight": weights, **ranges, metric: own}, names),
        warnings=tuple(signs),
        blend=blend,
        gains=pd.DataFrame(found.gains, ["gain", "low", "high"]).T,
    )


def _rows_that_count(
    given: Predictions, metric: str
) -> tuple[Floats, Indices, Indices, Floats]:
    """Return the probabilities, labels, groups and importance of the rows that have some.

    They come in order of id, so that the order of a table cannot move the folds.
    """
    p, y = check_predictions(given.probabilities, given.y)
    importance, kept = row_weights(given.sample_weight, len(y)), np.arange(len(y))
    if given.ids is not None:
        kept = np.lexsort((given.ids.to_numpy(str), given.ids.str.len()))
    kept = kept[importance[kept] > 0]
    units = _number_groups(given.groups, len(y), kept)
    if not np.array_equal(kept, np.arange(len(y))):
        p, y, importance = p.take(kept, axis=1), y[kept], importance[kept]
    if metric not in ROW_METRICS and y.min() == y.max():
        raise ValueError(f"The metric {metric} needs two classes in y, got one.")
    return p, y, units, importance


def _has_a_rare_class(y: Indices, p: Floats) -> bool:
    return bool(np.unique_counts(y).counts.min() < 0.2 * len(y) / p.shape[2])


def _member_names(names: object, count: int) -> list[str]:
    if names is None:
        return [f"member {m}" for m in range(count)]
    texts = list(map(str, names)) if isinstance(names, Iterable) else []
    if len(texts) != count or len(set(texts)) != count:
        raise ValueError(f"names must be {count} different names, got {names!r}.")
    return texts


def _as_given(classes: list[str], y: ArrayLike) -> list[Any] | None:
    """Return the classes in the type of y's labels, unless those are text."""
    seen = pd.Series(pd.unique(np.asarray(y))).infer_objects()
    if seen.dtype.kind not in "biuf":
        return None
    named = pd.to_numeric(pd.Series(classes), errors="coerce")
    numbers = named if seen.isin(named).all() and named.notna().all() else range(len(classes))
    return np.array(numbers).astype(seen.dtype).tolist()


def _number_groups(groups: ArrayLike | None, n_rows: int, kept: Indices) -> Indices:
    values = np.arange(n_rows) if groups is None else np.asarray(groups)
    if values.shape != (n_rows,):
        raise ValueError(f"groups must have shape ({n_rows},), got {values.shape}.")
    numbers, distinct = pd.factorize(values[kept])
    if numbers.min() < 0:
        raise ValueError(f"groups has a missing value in row {kept[numbers.argmin()]}.")
    if len(distinct) < 2:
        what = "rows in y" if groups is None else "different groups"
        raise ValueError(f"Cross-fitting needs at least two {what}, got one.")
    return numbers


def _score(q: Floats, y: Indices, metric: str, importance: Floats) -> float:
    loss = float(contributions(q, y, metric, importance).mean())
    return 1 - loss if metric == "auc" else loss


def _scores(q: Floats, y: Indices, deciding: str, importance: Floats) -> dict[str, float]:
    binary = q.shape[1] == 2 and y.min() < y.max()
    metrics = dict.fromkeys([*ROW_METRICS, deciding, *["auc"] * int(binary)])
    scores = {metric: _score(q, y, metric, importance) for metric in metrics}
    if binary:
        scores["average_precision"] = average_precision_score(
            y, q[:, 1], sample_weight=importance
        )
    return scores
