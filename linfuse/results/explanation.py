"""What the members of an ensemble are like: their errors, confidence, overlap and bias."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from linfuse._checks import Floats, simplex_weights
from linfuse.display import figures, members, report
from linfuse.fusion.metrics import check_metric, score, unit_of
from linfuse.fusion.model import measure_biases, measure_disagreement, measure_model
from linfuse.reading.layout import Options
from linfuse.reading.pipeline import read_predictions
from linfuse.results.inputs import rows_to_judge, warn_about
from linfuse.theory.combiner import real_say

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False)
class Explanation:
    """The result of `explain`. Print it to see a few sentences and a table.

    Attributes
    ----------
    members : pandas.DataFrame
        A table with one line for each member, and these columns:

        - ``error``: the member's error rate. If you chose another metric, a further column
          holds that score.
        - ``boldness``: how confident the member is near the decision boundary. We measure it as
          the mean gap between the member's two highest probabilities, on the rows where the
          members disagree.
        - ``say``: the member's effective weight in the simple average, which is its share of
          the total boldness.
        - ``repeats``: the name of the most similar other member.
        - ``differs``: the share of rows on which those two members choose different classes.
        - One bias column for each class, with a name such as ``bias: cat``. A positive bias
          means that the member gives this class too much probability. Biases are measured in
          log probability, and each member's biases sum to zero.
    trials : pandas.DataFrame
        One line for each weighted average that was used to test the book's equation. The first
        line has equal weights, and the rest have random weights. The column `measured` is the
        actual error, and `predicted` is the error that the equation gives.
    miss, noise : float
        The attribute `miss` is the mean absolute difference between the measured and the
        predicted errors in the table `trials`. The attribute `noise` is the difference that we
        would expect from chance alone.
    fits : bool
        Whether the equation describes this ensemble. It is True if ``miss <= 2 * noise``, or if
        ``miss <= min(0.01, error / 5)``. Here `error` is the error of the simple average.
    sentences : tuple of str
        The findings, in plain words. The last sentence says how well the equation fits.
    warnings : tuple of str
        As for `compare`.
    """

    members: pd.DataFrame
    trials: pd.DataFrame
    miss: float
    noise: float
    fits: bool
    sentences: tuple[str, ...]
    warnings: tuple[str, ...]
    form: Floats
    metric: str = "error"
    # The last of the sentences, which is shown only among the details.
    on_fit: str = ""

    def predicted_error(self, weights: Any = None) -> float:
        """Return the error that the equation predicts for a weighted average, as a fraction.

        Parameters
        ----------
        weights : array-like of shape (members,), or dict, optional
            The weights must be non-negative and sum to one. By default they are equal. A dict
            or Series is matched by name, and any member that it leaves out gets zero weight.

        Returns
        -------
        float
            The predicted error rate on data like those that you gave to `explain`.
        """
        names = self.members.index
        if isinstance(weights, Mapping | pd.Series):
            by_name = {str(name): weight for name, weight in weights.items()}
            if unknown := by_name.keys() - set(names):
                raise ValueError(f"weights names {min(unknown)!r}, not one of {list(names)}.")
            weights = [by_name.get(name, 0) for name in names]
        say = real_say(simplex_weights(weights, len(names)), self.members.boldness.to_numpy())
        return float(np.clip(say @ self.form @ say, 0, 1))

    def plot(self) -> "Figure":
        """Plot the members' measures, and compare the predicted and the measured errors.

        Returns
        -------
        matplotlib.figure.Figure
            A figure that pyplot does not track.
        """
        return figures.of_explanation(self)

    def details(self) -> str:
        """Return a text that gives the equation's fit and all the measures of each member."""
        return report.as_text(report.explanation_details(self))

    def __repr__(self) -> str:
        return report.as_text(report.explanation_summary(self))

    def _repr_html_(self) -> str:
        summary, details = report.explanation_summary(self), report.explanation_details(self)
        return report.as_html(summary, details, self.warnings)


def explain(
    probabilities: Any,
    y: Any = None,
    *,
    metric: str = "error",
    class_shares: Any = None,
    groups: ArrayLike | None = None,
    names: Sequence[str] | None = None,
    random_state: int = 0,
    sample_weight: ArrayLike | None = None,
    options: Mapping[str, Any] | None = None,
) -> Explanation:
    """Say which members are weak, unusually confident, biased or nearly identical.

    The function also tests the book's equation, which predicts the error of a weighted average.
    This is Fumera and Roli's Eq. 9, extended with boldness (see `added_error`). To choose a
    method of combining the members, use `compare`.

    Parameters
    ----------
    probabilities, y, class_shares, groups, names, sample_weight, options
        As for `compare`.
    metric : str, default="error"
        The metric that decides which member is best and which members are weak. The other
        measures and the equation do not depend on this metric.
    random_state : int, default=0
        The seed of the random weights that are used to test the equation.

    Returns
    -------
    Explanation
        The members' measures, and the equation's predictions.

    Examples
    --------
    >>> bold, timid = [0.99, 0.01, 0.99, 0.01] * 50, [0.6, 0.4, 0.4, 0.4] * 50
    >>> found = explain({"bold": bold, "timid": timid}, [1, 0, 0, 0] * 50)
    >>> found.members.say.round(2).to_dict()
    {'bold': 0.83, 'timid': 0.17}
    """
    check_metric(metric)
    found = read_predictions(
        probabilities,
        y,
        Options.of(options or {}),
        groups=groups,
        sample_weight=sample_weight,
        names=names,
    )
    warnings = warn_about(found)
    names, classes = found.description.members, found.description.classes
    unit, metric = unit_of(metric, len(classes)), check_metric(metric)
    p, y, groups, importance = rows_to_judge(found, metric, class_shares)
    share = importance / importance.sum()
    model = measure_model(p, y, groups, share, random_state)
    differs = measure_disagreement(p, share)

    table = pd.DataFrame({"error": np.diag(model.form)}, names)
    table[metric] = [unit * score(member, y, metric, share) for member in p]
    table["boldness"], table["say"] = model.boldness, model.boldness / model.boldness.sum()
    closest = np.argmin(differs + np.diag(np.full(len(p), np.inf)), axis=1)
    table["repeats"] = [names[other] if len(p) > 1 else "" for other in closest]
    table["differs"] = differs[np.arange(len(p)), closest]
    biases = pd.DataFrame(measure_biases(p, y, share), names, classes)

    trials = pd.DataFrame({"measured": model.measured, "predicted": model.predicted.clip(0, 1)})
    miss, simple = float(abs(trials.measured - trials.predicted).mean()), model.measured[0]
    fits = bool(miss <= max(2 * model.noise, min(0.01, simple / 5), 1e-9))
    on_fit = members.on_fit(fits, miss, model.noise, len(p))
    findings = [
        members.on_scores(table[metric], y, share),
        members.on_constant_members(p, names, classes),
        members.on_confidence(table.say),
        members.on_copies(table.error, differs, p, y),
        members.on_bias(biases),
    ]
    return Explanation(
        members=table.join(biases.add_prefix(members.BIAS)),
        trials=trials,
        miss=miss,
        noise=model.noise,
        fits=fits,
        sentences=(*filter(None, findings), on_fit),
        warnings=warnings,
        form=model.form,
        metric=metric,
        on_fit=on_fit,
    )
