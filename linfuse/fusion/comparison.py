"""How to combine some classifiers: the advice, the verdict on weights, and their grounds."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import average_precision_score
from tqdm import tqdm

from linfuse._checks import Floats, Indices, non_negative, whole_number
from linfuse.fusion import display, wording
from linfuse.fusion.evaluation import Evaluation, evaluate_methods
from linfuse.fusion.metrics import ROW_METRICS, check_metric, score
from linfuse.fusion.migrations import comparison_state
from linfuse.fusion.recipes import BEST, WEIGHTED
from linfuse.fusion.rows import Rows, check_rows
from linfuse.fusion.saved import Blend
from linfuse.fusion.shares import labelled_shares, reweighted, stated_shares
from linfuse.reading.layout import Layout, Request
from linfuse.reading.objects import gather

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """What `compare` found. It prints as a table, in a terminal or a notebook.

    Attributes
    ----------
    recommendation : str
        A row of `table`: the better of the simple average and the pool and weights, unless
        another method is proven to beat it. Then it is the one that did best.
    gains : pandas.DataFrame
        Its `gain` over the simple average and over the best member, with the `low` and `high`
        ends of 95% intervals that allow for its having been chosen.
    parameters : pandas.DataFrame
        Its weight, temperature and power for each member that is kept, as far as it has them.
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
    sizes : pandas.DataFrame or None
        With `max_members`, a line for each number of members: its loss, what that `costs`
        against all of them, the `low` and `high` ends of a 95% interval, and whom it `adds`.
    smallest : tuple of str or None
        With `max_members`, the smallest of those ensembles that is not shown to be worse than
        the whole.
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
    sizes: pd.DataFrame | None = None
    smallest: tuple[str, ...] | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(comparison_state(state))

    @property
    def sentence(self) -> str:
        return " ".join(filter(None, self.paragraphs))

    @property
    def parameters(self) -> pd.DataFrame:
        recipe = self.blend.recipe("recommended")
        columns = {
            "weight": None if recipe.constant or recipe.pool_share == 1 else recipe.weights,
            "temperature": recipe.member_exponents and [1 / e for e in recipe.member_exponents],
            "power": recipe.powers,
        }
        table = pd.DataFrame({name: c for name, c in columns.items() if c}, self.members.index)
        return table.loc[self.blend.kept] if self.blend.kept else table

    @property
    def recommendation(self) -> str:
        return self.blend.recommendation

    @property
    def classes_(self) -> NDArray[Any]:
        return self.blend.classes_

    def predict_proba(self, probabilities: Any, **options: Any) -> Any:
        """Combine the same members' predictions on new rows, as `Blend.predict_proba` does."""
        return self.blend.predict_proba(probabilities, **options)

    def predict(self, probabilities: Any, **options: Any) -> Any:
        """Classify new rows, as `Blend.predict` does."""
        return self.blend.predict(probabilities, **options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write every fitted method as JSON, for `load` and for `linfuse blend`."""
        self.blend.save(path)

    def plot(self) -> "Figure":
        """Draw the recommended method's gains with their intervals, and its parameters.

        With `max_members` it also draws the loss against the number of members.

        Returns
        -------
        matplotlib.figure.Figure
            A figure that pyplot does not track.
        """
        return display.plot(self)

    def __repr__(self) -> str:
        return display.as_text(display.comparison_parts(self))

    def _repr_html_(self) -> str:
        return display.as_html(display.comparison_parts(self), self.warnings)


def compare(
    probabilities: Any,
    y: ArrayLike | None = None,
    *,
    metric: str = "error",
    groups: ArrayLike | None = None,
    max_members: int | None = None,
    class_shares: Any = None,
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
    max_members : int, optional
        Keep at most so many members. Each fold chooses its own, so the intervals allow for
        the choice. Gains are still over the simple average of all the members.
    class_shares : dict or array-like, optional
        Each class's share of the rows to come, if not that of these rows, as when they were
        balanced on purpose. The rows are weighted to match.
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
    given = gather(
        probabilities, Request(layout), y, groups=groups, sample_weight=sample_weight
    )
    rows = check_rows(given, names)
    labels = _as_given(rows.classes, given.labels if y is None else y)
    rows = _rows_for(metric, rows, class_shares, labels)
    for sign in rows.signs:
        warnings.warn(sign, stacklevel=2)

    evaluation = evaluate_methods(
        rows.p,
        rows.y,
        metric,
        rows.groups,
        rows.importance,
        worthwhile=share,
        max_members=None if max_members is None else whole_number(max_members, "max_members"),
        seed=random_state,
        track=partial(tqdm, desc="Comparing", leave=False, delay=1, disable=not verbose),
    )
    methods = dict(evaluation.methods)
    blend = Blend(
        weights=dict(zip(rows.names, methods.pop(WEIGHTED).weights)),
        classes=rows.classes,
        metric=metric,
        verdict=evaluation.decision.verdict,
        options=asdict(given.layout or layout) if given.layout or options else {},
        recommendation=evaluation.decision.recommendation,
        methods=methods,
        labels=labels,
        readings=dict(zip(rows.names, given.readings.values())),
        label_column=given.label_column,
        raw=bool(options),
        class_shares=labelled_shares(
            rows.y, rows.importance, len(rows.classes), metric
        ).tolist(),
        kept=[rows.names[member] for member in evaluation.kept] if max_members else None,
    )
    return _report(evaluation, rows, blend, shares_stated=class_shares is not None)


def _rows_for(metric: str, rows: Rows, class_shares: Any, labels: list[Any] | None) -> Rows:
    """Return the rows, weighted to any stated shares, if the metric can be measured on them."""
    if metric not in ROW_METRICS and rows.y.min() == rows.y.max():
        raise ValueError(f"The metric {metric} needs two classes in y, got one.")
    if class_shares is None:
        return rows
    if metric == "balanced_error":
        raise ValueError("balanced_error counts each class alike, so it takes no class_shares.")
    shares = stated_shares(class_shares, rows.classes, labels)
    return replace(rows, importance=reweighted(rows.y, rows.importance, shares))


def _report(
    evaluation: Evaluation, rows: Rows, blend: Blend, shares_stated: bool
) -> Comparison:
    """Put an evaluation's results under the members' names, and into words."""
    found, metric, held_out = (
        evaluation.decision,
        blend.metric,
        evaluation.held_out.probabilities,
    )
    table = pd.DataFrame(
        {m: _scores(held_out[m], rows.y, metric, rows.importance) for m in evaluation.methods}
    ).T
    members = {
        "weight": list(blend.weights.values()),
        "fold_min": evaluation.weights_by_fold.min(axis=0),
        "fold_max": evaluation.weights_by_fold.max(axis=0),
        metric: [score(member, rows.y, metric, rows.importance) for member in rows.p],
    }
    best = rows.names[np.argmax(evaluation.methods[BEST].weights)]
    advice = [
        wording.advice(found, metric, table[metric], best),
        wording.on_classes(blend, rows.y, shares_stated),
    ]
    sizes = smallest = None
    if evaluation.ranking:
        sizes, smallest = _by_size(evaluation, rows, metric)
        advice.append(wording.on_members(blend, sizes, smallest))
    return Comparison(
        verdict=found.verdict,
        paragraphs=(
            " ".join(filter(None, advice)),
            wording.on_weights(found, metric, table[metric], best, len(rows.y)),
        ),
        metric=metric,
        gain=found.gain,
        interval=found.interval,
        weights=np.array(members["weight"]),
        table=table,
        members=pd.DataFrame(members, rows.names),
        warnings=rows.signs,
        blend=blend,
        gains=pd.DataFrame(found.gains, ["gain", "low", "high"]).T,
        sizes=sizes,
        smallest=smallest,
    )


def _by_size(
    evaluation: Evaluation, rows: Rows, metric: str
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Return the loss by the number of members, and the fewest not shown to be worse."""
    chosen = [rows.names[member] for member in evaluation.ranking]
    lines, enough, before = {}, [], 0
    for size in evaluation.sizes:
        loss, cost = evaluation.sizes[size]
        added = chosen[before:size]
        adds = added[0] if len(added) == 1 else f"{size - before} more"
        lines[size], before = (loss, *cost, adds), size
        if not cost.is_shown:
            enough.append(size)
    sizes = pd.DataFrame.from_dict(
        lines, "index", columns=[metric, "costs", "low", "high", "adds"]
    )
    smallest = chosen[: enough[0]] if enough[0] <= len(chosen) else rows.names
    return sizes.rename_axis("members"), tuple(smallest)


def _as_given(classes: list[str], y: ArrayLike | None) -> list[Any] | None:
    """Return the classes in the type of y's labels, unless those are text."""
    if y is None:
        return None
    seen = pd.Series(pd.unique(np.asarray(y))).infer_objects()
    if seen.dtype.kind not in "biuf":
        return None
    named = pd.to_numeric(pd.Series(classes), errors="coerce")
    numbers = named if seen.isin(named).all() and named.notna().all() else range(len(classes))
    return np.array(numbers).astype(seen.dtype).tolist()


def _scores(q: Floats, y: Indices, deciding: str, importance: Floats) -> dict[str, float]:
    binary = q.shape[1] == 2 and y.min() < y.max()
    metrics = [*ROW_METRICS, deciding, "auc"] if binary else [*ROW_METRICS, deciding]
    scores = {metric: score(q, y, metric, importance) for metric in dict.fromkeys(metrics)}
    if binary:
        scores["average_precision"] = average_precision_score(
            y, q[:, 1], sample_weight=importance
        )
    return scores
