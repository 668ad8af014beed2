"""What `benchmark` returns: the losses, and their paired differences from the baselines."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd
from scipy.special import stdtrit

from linfuse.suite.baselines import BASELINES

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Benchmark:
    """The test losses of some combiners and of the baselines. Printing it shows a summary.

    Errors are fractions in the tables, and percentage points in the summary and the plot.

    Attributes
    ----------
    scores : DataFrame
        The raw measurements. The columns are ``method``, ``loss``, ``ensemble``, ``kind`` (the
        kind of ensemble), ``data`` (the data set), ``rows`` (the number of labelled examples)
        and ``test_rows`` (the number of test examples).
    metric : str
        The loss that was measured.
    """

    scores: pd.DataFrame
    metric: str = "error"

    @property
    def losses(self) -> pd.DataFrame:
        """Each method's test loss, by kind of ensemble, validation size and data set.

        Some data sets have two ensembles of pretrained members. We average the two losses, so
        that each data set counts once.
        """
        index = ["kind", "rows", "data"]
        return self.scores.pivot_table("loss", index, "method", sort=False).sort_index()

    @property
    def differences(self) -> pd.Series:
        """Each combiner's loss minus each baseline's, on each data set. Negative is better."""
        losses = self.losses
        pairs = {
            (combiner, baseline): losses[combiner] - losses[baseline]
            for combiner in losses.columns.drop(list(BASELINES))
            for baseline in BASELINES
        }
        return pd.concat(pairs, names=["combiner", "baseline"]).rename("difference")

    @property
    def table(self) -> pd.DataFrame:
        """The mean difference over the data sets, with Student's 95% confidence interval.

        The index is (combiner, baseline, kind, rows). With one data set, the interval is NaN.
        """
        groups = self.differences.groupby(["combiner", "baseline", "kind", "rows"], sort=False)
        mean, count = groups.mean(), groups.size()
        margin = stdtrit(count - 1, 0.975) * groups.sem()
        return pd.DataFrame(
            {
                "difference": mean,
                "low": mean - margin,
                "high": mean + margin,
                "data sets": count,
            }
        )

    def plot(self) -> "Figure":
        """Plot the mean differences from the baselines, with their confidence intervals.

        There is one panel for each combiner and kind of ensemble.

        Returns
        -------
        matplotlib.figure.Figure
            A figure that pyplot does not track.
        """
        from linfuse.suite.display import plot

        return plot(self.table, self.metric)

    def __repr__(self) -> str:
        from linfuse.suite.display import as_text

        return as_text(self.table, self.metric)
