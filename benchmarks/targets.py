"""Compare the other benchmarks' results with the targets that were fixed beforehand."""

import pandas as pd
from scipy.stats import gmean

from benchmarks.record import MEASUREMENTS


def record(name: str, keys: int = 3) -> pd.DataFrame:
    return pd.read_csv(MEASUREMENTS / f"{name}.csv", index_col=list(range(keys)))


def on_lines(ratios: pd.Series, limit: float) -> tuple[str, bool]:
    """Say how many lines keep to a limit, and whether all do."""
    within = int((ratios <= limit).sum())
    loss, members, rows = ratios.idxmax()
    text = (
        f"Met on {within} of {len(ratios)} lines. The worst ratio is {ratios.max():.3f}, for "
        f"the {loss} of {members} members with {rows} labelled examples."
    )
    return text, within == len(ratios)


def against_peers(quality: pd.DataFrame) -> tuple[str, bool]:
    """Judge the advice against plain weights and AutoGluon, on each line and overall."""
    peers = quality[["Plain weights", "AutoGluon"]]
    by_line, on_every_line = on_lines(quality.Advice / peers.min(axis=1), 1.01)
    overall = peers.rdiv(quality.Advice, axis=0).apply(gmean)
    text = (
        f"{by_line} Overall, the advice has {overall['Plain weights']:.3f} times the loss of "
        f"plain weights, and {overall['AutoGluon']:.3f} times the loss of AutoGluon."
    )
    return text, on_every_line and bool((overall < 1).all())


def targets() -> pd.DataFrame:
    quality, fewer = record("weights-quality"), record("weights-fewer")
    nc = record("nc-defaults", keys=1).Ratio
    mean, by_set = nc.iloc[-1], nc.iloc[:-1]
    found = {
        "In every setting, the advice should come within 1% of both plain weights and "
        "AutoGluon, or beat them. Overall, it should beat both.": against_peers(quality),
        "With 1000 labelled examples, an ensemble of three members should have at most 2% "
        "more loss than the full ensemble.": on_lines(fewer["Advice for three"], 1.02),
        "With default settings, the error of the NC classifier should be within 5% of the "
        "error of an MLP on standardised features.": (
            f"The mean ratio of the errors over {len(by_set)} data sets is {mean:.2f}. On "
            f"{(by_set <= 1.05).sum()} of the data sets, the ratio is at most 1.05. The worst "
            f"ratio is {by_set.max():.2f}, on {by_set.idxmax()}.",
            mean <= 1.05,
        ),
    }
    lines = [(aim, "met" if met else "missed", result) for aim, (result, met) in found.items()]
    return pd.DataFrame(lines, columns=["Target", "Outcome", "Measured"])


if __name__ == "__main__":
    targets().to_csv(MEASUREMENTS / "targets.csv", index=False)
    print(targets().to_string(index=False))
