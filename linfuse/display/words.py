"""Scores, gains and lists of names, as they stand in a sentence."""

from collections.abc import Sequence

from linfuse.fusion.crossfit import Gain

RATES = "error", "balanced_error"
_MOST_NAMES = 8


def score_text(value: float, metric: str) -> str:
    """Return an error rate in per cent, and any other score as it is."""
    return f"{value:.2%}" if metric in RATES else f"{value:.4f}"


def change_text(value: float, metric: str) -> str:
    """Return a difference of two scores. That of two error rates is in percentage points."""
    return f"{100 * value:z.2f} points" if metric in RATES else f"{value:z.4f}"


def gain_text(gain: Gain, metric: str) -> str:
    """Return a difference with its confidence interval."""
    low, high = (change_text(end, metric).removesuffix(" points") for end in gain[1:])
    return f"{change_text(gain.gain, metric)} (95% interval {low} to {high})"


def listed(names: Sequence[str]) -> str:
    """Join some names, or the first few of many."""
    rest = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {rest} more" if rest > 0 else "")
