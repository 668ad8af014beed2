"""How to combine some classifiers: the advice, the verdict on weights, and their grounds."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import average_precision_score
from tqdm import tqdm

from linfuse._checks import Floats, non_negative, whole_number
from linfuse.display import advice, figures, report
from linfuse.fusion.evaluation import Evaluation, evaluate_methods
from linfuse.fusion.metrics import ROW_METRICS, check_metric, score, unit_of
from linfuse.fusion.recipes import WEIGHTED
from linfuse.fusion.shares import labelled_shares
from linfuse.reading.files import are_paths
from linfuse.reading.layout import Options
from linfuse.reading.names import sorted_classes
from linfuse.reading.pipeline import read_predictions
from linfuse.reading.predictions import Predictions
from linfuse.results.inputs import Rows, rows_to_judge, warn_about
from linfuse.results.migrations import comparison_state
from linfuse.results.saved import Blend

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """The result of `compare`. Print it for a short answer, or call `details` for more.

    Attributes
    ----------
    recommendation : str
        The name of the method to deploy.
    kept : tuple of str
        The members that the recommended method needs, in the order in which they were given.
    gains : pandas.DataFrame
        The recommended method's gain over the simple average, and over the best kept member.
        If members were dropped, a third line gives the gain over the average of the kept
        members. The columns "low" and "high" give 95% confidence intervals. The best of several
        methods may win by luck, so we widen the intervals to allow for this.
    parameters : pandas.DataFrame
        The recommended method's parameters for each kept member. Depending on the method, the
        columns are the member's weight, its temperature, and its power in log-linear pooling.
        A temperature above 1 makes a member less confident.
    verdict : {"weighted", "best_member", "average", "cannot_tell"}
        How the plain weights (those of `fit_weights`) compare with the simple average of the
        same members.

        - "weighted": the weights clearly beat the simple average.
        - "best_member": the weights clearly beat the simple average, but you would get most of
          that gain by using only the best member.
        - "average": the weights gain too little to be worthwhile.
        - "cannot_tell": more rows are needed.
    sentence : str
        The recommendation and the verdict, in plain words.
    warnings : tuple of str
        Warnings about possible problems with the members or the rows.
    notes : tuple of str
        What linfuse ignored or assumed when it read the input, such as an unused column.
    metric : str
        The metric that was used to choose the recommended method.
    gain : float
        How much the plain weights improve the held-out score, compared with the simple average
        of the same members. A positive gain means a lower loss, or a higher AUC.
    interval : tuple of float
        A 95% confidence interval for `gain`.
    weights : ndarray of shape (members,)
        The plain weights, fitted on all the rows. They are given for every verdict.
    table : pandas.DataFrame
        Each method's held-out score, by each metric. With two classes, the table also gives
        scikit-learn's average precision. To choose the class that this score is computed for,
        pass the option "positive".
    members : pandas.DataFrame
        Each member's plain weight, its smallest and largest weight over the folds, and the
        member's own score.
    classes_ : ndarray
        The class of each output column. The classes have the same type as your labels.
    sizes : pandas.DataFrame or None
        If you gave `max_members`, this table shows the default method's score for several
        ensemble sizes. The column "adds" names the member that each line adds, or counts the
        new members if there are several. The column "costs" says how much worse the score is
        than with all the members. The columns "low" and "high" give the 95% confidence interval
        of this cost.
    smallest : tuple of str or None
        If you gave `max_members`, this is the smallest ensemble that is not clearly worse than
        the full ensemble. It is only for your information, and may differ from `kept`. With few
        rows, even a poor ensemble can pass this test.
    """

    verdict: str
    # The answers, the verdict on plain weights, and what is assumed of the classes.
    paragraphs: tuple[str, ...]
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
    notes: tuple[str, ...] = ()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(comparison_state(state))

    @property
    def sentence(self) -> str:
        return " ".join(filter(None, self.paragraphs)).replace("\n", " ")

    @property
    def kept(self) -> tuple[str, ...]:
        return tuple(self.blend.kept or self.blend.needed("recommended"))

    @property
    def parameters(self) -> pd.DataFrame:
        recipe = self.blend.recipe("recommended")
        columns = {
            "weight": None if recipe.constant or recipe.pool_share == 1 else recipe.weights,
            "temperature": recipe.member_exponents and [1 / e for e in recipe.member_exponents],
            "power": recipe.powers,
        }
        table = pd.DataFrame({name: c for name, c in columns.items() if c}, self.members.index)
        return table.loc[list(self.kept)]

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
        return figures.of_comparison(self)

    def details(self) -> str:
        """Return every method's score, the fitted parameters and the verdict, as text."""
        return report.as_text(report.comparison_details(self))

    def __repr__(self) -> str:
        return report.as_text(report.comparison_summary(self))

    def _repr_html_(self) -> str:
        summary, details = report.comparison_summary(self), report.comparison_details(self)
        return report.as_html(summary, details, self.warnings)


def compare(
    probabilities: Any,
    y: Any = None,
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
    """Recommend a way to combine the members, and estimate its gain over the simple average.

    Each method of combining the members is scored by ten-fold cross-validation.

    Parameters
    ----------
    probabilities, y, sample_weight : array-like
        As for `fit_weights`. You can leave out `y` if your files or DataFrames have a column of
        labels.
    metric : {"error", "brier", "log_loss", "balanced_error", "auc"}, default="error"
        The metric that is used both to fit the methods and to choose among them. You can also
        use scikit-learn's names. "brier" is summed over the classes. With two classes,
        "neg_brier_score" reports half of that sum, as scikit-learn does.
    groups : array-like of shape (rows,), optional
        Give the same value to rows that are not independent, such as the rows of one patient.
        Each group stays in one fold, and counts as one observation in the confidence intervals.
    max_members : int, optional
        The largest number of members to keep. We keep even fewer if a smaller ensemble scores
        at least as well, or nearly as well. To judge "nearly", we compute a confidence interval
        for the gain from the extra members. This interval must include zero, and its upper end
        must be less than a `worthwhile` gain. We select the members separately in each fold, so
        the held-out scores are not inflated by selection.
    class_shares : dict or array-like, optional
        The share of each class that you expect in new data. Give this if the labelled rows have
        different shares, for example because you balanced the classes. The labelled rows are
        then weighted to match the shares that you give.
    names : sequence of str, optional
        The members' names. If `probabilities` is a dict, its keys are the default names.
    worthwhile : float, default=0.05
        The smallest gain that matters to you, as a fraction of the simple average's loss. For
        example, if the simple average has an error of 0.20, the default asks for a gain of
        0.01. However small the loss is, we ask for an absolute gain of at least 0.001. Set the
        argument to 0 to accept any gain.
    random_state : int, default=0
        The seed for dividing the rows into folds.
    verbose : bool, default=False
        Show a progress bar.
    options : dict, optional
        Options for reading the input. They are the same as on the command line, for example
        ``{"positive": "spam"}``.

    Returns
    -------
    Comparison
        The recommended method, the fitted weights and every method's score.

    Examples
    --------
    >>> good, poor = [0.9, 0.1, 0.4, 0.3, 0.4] * 200, [0.6, 0.6, 0.4, 0.2, 0.3] * 200
    >>> labels = ["spam", "ham", "spam", "ham", "ham"] * 200
    >>> result = compare({"good": good, "poor": poor}, labels)
    >>> result.predict_proba({"good": [0.7], "poor": [0.2]}, use="simple average")
    array([[0.55, 0.45]])
    """
    ours = check_metric(metric)
    if non_negative(worthwhile, "worthwhile", 0) >= 1:
        raise ValueError(f"worthwhile must be a share below 1, such as 0.05, got {worthwhile}.")
    found = read_predictions(
        probabilities,
        y,
        Options.of(options or {}),
        groups=groups,
        sample_weight=sample_weight,
        names=names,
        verbose=verbose,
    )
    warnings, described = warn_about(found), found.description
    rows = rows_to_judge(found, ours, class_shares)
    evaluation = evaluate_methods(
        rows.p,
        rows.y,
        metric,
        rows.groups,
        rows.importance,
        worthwhile=float(worthwhile),
        max_members=None if max_members is None else whole_number(max_members, "max_members"),
        seed=whole_number(random_state, "random_state", least=0),
        track=partial(tqdm, desc="Comparing", leave=False, delay=1, disable=not verbose),
    )
    decision, methods = evaluation.decision, dict(evaluation.methods)
    needed = list(compress(described.members, evaluation.advice.needs()))
    blend = Blend(
        weights=dict(zip(described.members, methods.pop(WEIGHTED).weights)),
        classes=described.classes,
        metric=ours,
        verdict=decision.verdict,
        options=asdict(described.options),
        recommendation=decision.recommendation,
        methods=methods,
        labels=found.labels,
        readings=dict(described.readings),
        label_column=described.label_column,
        raw=bool(options) and not are_paths(probabilities),
        class_shares=labelled_shares(rows.y, rows.importance, rows.p.shape[2], ours).tolist(),
        kept=needed if max_members or needed != described.members else None,
    )

    unit = unit_of(metric, len(described.classes))
    scores = partial(_scores, rows=rows, deciding=ours, unit=unit, positive=_positive(found))
    table = pd.DataFrame({m: scores(q) for m, q in evaluation.held_out.probabilities.items()}).T
    members = {
        "weight": list(blend.weights.values()),
        "fold_min": evaluation.weights_by_fold.min(axis=0),
        "fold_max": evaluation.weights_by_fold.max(axis=0),
        ours: [unit * score(member, rows.y, ours, rows.importance) for member in rows.p],
    }
    return Comparison(
        verdict=decision.verdict,
        paragraphs=(
            advice.answers(evaluation, blend, table[ours], rows.y),
            advice.on_weights(evaluation, blend, table[ours], len(rows.y)),
            advice.on_class_shares(blend, are_stated=class_shares is not None),
        ),
        metric=ours,
        gain=decision.gain,
        interval=decision.interval,
        weights=np.array(members["weight"]),
        table=table,
        members=pd.DataFrame(members, described.members),
        warnings=warnings,
        notes=tuple(found.notes),
        blend=blend,
        gains=pd.DataFrame(decision.gains, ["gain", "low", "high"]).T,
        sizes=_sizes(evaluation, described.members, ours) if max_members else None,
        smallest=_smallest(evaluation, described.members) if max_members else None,
    )


def _positive(found: Predictions) -> int:
    """Return the column of the positive class: as described, or else the later class's."""
    classes = found.description.classes
    return classes.index(found.description.positive or sorted_classes(classes)[-1])


def _scores(
    q: Floats, rows: Rows, deciding: str, unit: float, positive: int
) -> dict[str, float]:
    is_binary = q.shape[1] == 2 and rows.y.min() < rows.y.max()
    metrics = dict.fromkeys([*ROW_METRICS, deciding, *(["auc"] if is_binary else [])])
    scores = {metric: score(q, rows.y, metric, rows.importance) for metric in metrics}
    scores["brier"] *= unit
    if is_binary:
        scores["average_precision"] = average_precision_score(
            rows.y == positive, q[:, positive], sample_weight=rows.importance
        )
    return scores


def _sizes(evaluation: Evaluation, names: list[str], metric: str) -> pd.DataFrame:
    """Return the default method's score by the number of members."""
    lines, before = {}, 0
    for size, (loss, cost) in evaluation.sizes.items():
        added = evaluation.ranking[before:size]
        adds = names[added[0]] if len(added) == size - before == 1 else f"{size - before} more"
        lines[size], before = (1 - loss if metric == "auc" else loss, *cost, adds), size
    columns = [metric, "costs", "low", "high", "adds"]
    return pd.DataFrame.from_dict(lines, "index", columns=columns).rename_axis("members")


def _smallest(evaluation: Evaluation, names: list[str]) -> tuple[str, ...]:
    """Return the fewest members that are not shown to be worse than all, in their own order."""
    size = min(size for size, (_, cost) in evaluation.sizes.items() if not cost.is_shown)
    if size == len(names):
        return tuple(names)
    return tuple(names[member] for member in sorted(evaluation.ranking[:size]))
