"""An explanation in plain words. Each sentence states the threshold that it applies."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from linfuse._checks import Floats, Indices
from linfuse.display.words import RATES, listed, score_text
from linfuse.fusion.metrics import METRICS, score

BIAS = "bias: "
# A member is weak with over so many times the best one's loss.
_WEAK = 1.25
# It dominates the simple average with over so many times an equal effective weight.
_DOMINANT = 1.5
# Two members are near copies if they disagree on under this share of their mean error rate.
_COPIES = 0.25
# A bias is worth a word above so much. It is a shift of the log probabilities.
_BIASED = 0.5
# Decisions say little unless they avoid a tenth of the mistakes of a constant guess.
_INFORMATIVE = 0.9
_POINT = 0.01


def on_scores(scores: pd.Series, y: Indices, share: Floats) -> str:
    """Name the best member and the weak ones, unless the metric cannot tell them apart."""
    metric = str(scores.name)
    name, losses = METRICS[metric], 1 - scores if metric == "auc" else scores
    if metric in RATES:
        totals = np.bincount(y, share)
        guess = 1 - (totals.max() if metric == "error" else 1 / np.count_nonzero(totals))
        if losses.min() >= _INFORMATIVE * guess:
            return (
                f"No member's {name} is a tenth below that of a constant guess "
                f"({score_text(guess, metric)}), so it cannot rank them. Try the metric auc."
            )
    best = listed(losses.index[np.isclose(losses, losses.min(), rtol=0, atol=1e-12)].tolist())
    weak = listed(losses.index[losses > _WEAK * losses.min()].tolist()) or "none"
    loss = "1 - AUC" if metric == "auc" else name
    return f"Best by {name}: {best}. Weak (over {_WEAK} times the best {loss}): {weak}."


def on_constant_members(p: Floats, names: Sequence[str], classes: Sequence[str]) -> str:
    """Name the members that give the same class in every row, if there are any."""
    choices = p.argmax(axis=2)
    constant = [
        f"{n} (class {classes[own[0]]})" for n, own in zip(names, choices) if not np.ptp(own)
    ]
    return f"Always predicting the same class: {listed(constant)}." if constant else ""


def on_confidence(say: pd.Series) -> str:
    """Name the members whose confidence gives them too much of the simple average."""
    if len(say) == 1:
        return ""
    limit = _DOMINANT / len(say)
    dominant = listed(say.index[say > limit].tolist()) or "none"
    threshold = f"effective weight over {limit:.1%}"
    return f"Too much influence on the simple average ({threshold}): {dominant}."


def on_copies(errors: pd.Series, differs: Floats, p: Floats, y: Indices) -> str:
    """Name the pairs that nearly always agree, even when they are wrong."""
    if len(p) == 1:
        return ""
    # Members that only guess the commonest class agree without being copies.
    chance = 1 - 1 / len(np.unique(y))
    balanced = np.array([score(member, y, "balanced_error", np.ones(len(y))) for member in p])
    judged = np.flatnonzero(balanced < _INFORMATIVE * chance)
    if len(judged) < 2:
        return "Fewer than two members decide better than chance, so copies cannot be found."
    names, rates = errors.index, errors.to_numpy()
    pairs = [
        f"{names[a]} and {names[b]}"
        for a, b in combinations(judged, 2)
        if differs[a, b] <= _COPIES * (rates[a] + rates[b]) / 2
    ]
    among = " among members that beat chance" if len(judged) < len(p) else ""
    threshold = "two members whose disagreement is under a quarter of their mean error"
    return f"Near copies{among} ({threshold}): {listed(pairs) or 'none'}."


def on_bias(biases: pd.DataFrame) -> str:
    """Name the members that are biased towards a class, and any bias that they all share."""
    biased = biases[biases.max(axis="columns") > _BIASED].idxmax(axis="columns")
    parts = [f"{member} (class {favoured})" for member, favoured in biased.items()]
    threshold = f"by over {_BIASED} in log probability"
    said = f"Biased towards a class ({threshold}): {listed(parts) or 'none'}."
    shared = biases.min()
    if len(biases) > 1 and shared.max() > _BIASED:
        said += f" All are biased towards {shared.idxmax()}. Only offsets can correct that."
    return said


def on_fit(fits: bool, miss: float, noise: float, n_members: int) -> str:
    """Say how well the book's equation predicts the errors of random weighted averages."""
    if n_members == 1:
        return "With one member, there is no ensemble to try the book's equation on."
    grounds = (
        f"Its predicted errors for random weights are off by {100 * miss:.2f} points on "
        f"average, where chance alone would give {100 * noise:.2f}."
    )
    if not fits:
        return (
            f"The book's equation does not describe this ensemble well. {grounds} So take the "
            "effective weights as a rough guide, and do not rely on the predicted errors."
        )
    if noise > _POINT:
        return f"These rows are too few to test the book's equation well. {grounds}"
    return f"The book's equation describes this ensemble. {grounds}"
