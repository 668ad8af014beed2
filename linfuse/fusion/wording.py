"""A decision in plain words."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from linfuse._checks import Indices
from linfuse.fusion import recipes
from linfuse.fusion.decision import Decision
from linfuse.fusion.metrics import METRICS
from linfuse.fusion.recipes import CONSTANT, RECALIBRATED, SIMPLE, WEIGHTED
from linfuse.fusion.saved import Blend

_MOST_NAMES = 10
_ADVICE = {
    WEIGHTED: "Use the weighted average",
    SIMPLE: "Keep the simple average",
    recipes.KEPT: "Use the simple average of the members that are kept",
    recipes.BEST: "Use {best} alone",
    recipes.CALIBRATED: "Use the calibrated weights: a temperature and a weight a member",
    RECALIBRATED: "Use the recalibrated average: the simple average, with one temperature",
    recipes.LOG_LINEAR: "Use the log-linear pool: a power a member, and an offset a class",
    recipes.MIXED: "Use the pool and weights: the log-linear pool, with calibrated weights",
    CONSTANT: "Use none of these members: the constant guess does better",
}


def advice(decision: Decision, metric: str, scores: pd.Series, best: str) -> str:
    """Say what to use, and how sure that is. `scores` has each method's `metric`."""
    chosen = decision.recommendation
    said = [_ADVICE[chosen].format(best=best)]
    if chosen != SIMPLE:
        said.append(_against_the_average(decision, METRICS[metric], scores))
    top = scores.idxmax() if metric == "auc" else scores.idxmin()
    if top not in (SIMPLE, CONSTANT) and abs(scores[top] - scores[chosen]) >= 5e-5:
        said.append(
            f"The {top} scored {scores[top]:.4f} here, but that lead is within the noise, and "
            "would be a gamble on new rows"
        )
    if not decision.beats_a_constant and chosen != CONSTANT:
        said.append("Beware that no method clearly beats the constant guess")
    return ". ".join(said) + "."


def _against_the_average(decision: Decision, name: str, scores: pd.Series) -> str:
    before, after = f"{scores[SIMPLE]:.4f}", f"{scores[decision.recommendation]:.4f}"
    gain = decision.gains[SIMPLE]
    if before == after:
        return f"On these rows its {name} is {after}, the same as the simple average's"
    if gain.gain < 0:
        return f"On these rows its {name} is {after}, worse than the simple average's {before}"
    proven = gain.is_shown and decision.enough_rows
    sure = "and that gain is proven" if proven else "but that gain is not proven"
    return f"It takes the {name} from {before} to {after}, {sure}"


def on_classes(blend: Blend, y: Indices, stated: bool) -> str:
    """Say what the advice assumes of the classes, and what the rows cannot say of them."""
    counts, said = np.bincount(y, minlength=len(blend.classes)), []
    if absent := [name for name, count in zip(blend.classes, counts) if not count]:
        said.append(
            f"No labelled row has the class {listed(absent)}, so these figures do not cover "
            "it, and no offset is set against it."
        )
    if counts[counts > 0].min() < 0.2 * counts.mean() and blend.metric == "error":
        said.append(
            "One class is rare, so the metric auc or balanced_error may suit you better."
        )
    if assumed := assumed_shares(blend, "recommended"):
        said.append(assumed)
        if not stated and blend.metric != "balanced_error":
            said.append(
                "Those are the labelled rows' shares. If new rows have others, state them with "
                "class_shares or --class-shares."
            )
    return " ".join(said)


def assumed_shares(blend: Blend, use: str, stated: Sequence[float] | None = None) -> str:
    """Say what class shares a method assumes of new rows, if it assumes any."""
    recipe, shares = blend.recipe(use), stated or blend.class_shares
    if not (recipe.offsets or recipe.constant):
        return ""
    if shares is None:
        return "It assumes that new rows have the labelled rows' class shares."
    parts = [
        f"{name} {100 * share:.3g}%" for name, share in zip(blend.classes, shares) if share
    ]
    return f"It assumes these class shares in new rows: {listed(parts)}."


def on_members(blend: Blend, sizes: pd.DataFrame, smallest: Sequence[str]) -> str:
    """Say which members are kept, and how few might do."""
    kept, total = blend.kept or [], len(blend.weights)
    said = f"It keeps {len(kept)} of the {total} members: {listed(kept)}."
    if len(kept) == total:
        said = f"It keeps all {total} members."
    if len(smallest) == total:
        return (
            f"{said} Each smaller ensemble that was tried is shown to be worse than the whole."
        )
    return (
        f"{said} The smallest ensemble that is not shown to be worse than the whole has "
        f"{len(smallest)}: {listed(smallest)}. Its {METRICS[blend.metric]} may still be worse "
        f"by up to {max(sizes.high[len(smallest)], 0):.4f}."
    )


def listed(names: Sequence[str]) -> str:
    """Join some names, or the first few of many."""
    rest = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {rest} more" if rest > 0 else "")


def on_weights(
    decision: Decision, metric: str, scores: pd.Series, best: str, n_rows: int
) -> str:
    """Say what is proven about plain weights, against the simple average."""
    change = f"the {METRICS[metric]} from {scores[SIMPLE]:.4f} to {scores[WEIGHTED]:.4f}"
    needed = float(f"{max(decision.growth_needed, 1.2) * n_rows:.2g}")
    win = f"Plain weights beat the simple average: they take {change}"
    tried = f"Plain weights take {change}"
    if decision.gain < 0:
        tried = (
            f"Plain weights did worse than the simple average here, at {scores[WEIGHTED]:.4f} "
            f"against {scores[SIMPLE]:.4f}"
        )
    grounds = [
        {
            "weighted": win,
            "best_member": f"{win}, though {best} alone does about as well as they do",
            "average": f"Plain weights bring little: a gain of {decision.least_gain:.4f} or "
            f"more in {METRICS[metric]} is ruled out",
            "cannot_tell": f"{tried}, and an even chance of a verdict "
            f"on them would need about {needed:,.0f} rows like these {n_rows:,}",
        }[decision.verdict]
    ]
    if decision.verdict in ("weighted", "best_member"):
        if not decision.beats_a_constant:
            grounds.append("that shows the average to be poor, and not the weights to be good")
        elif decision.interval[1] < decision.least_gain:
            grounds.append("the gain is real but small")
        if metric in ("brier", "log_loss"):
            grounds.append("this is about the probabilities and is no claim about accuracy")
            if scores[RECALIBRATED] <= scores[WEIGHTED]:
                grounds.append("recalibrating the simple average does at least as well")
    return "; ".join(grounds) + "."
