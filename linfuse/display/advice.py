"""A comparison in plain words: three answers, and the verdict on plain weights."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from linfuse._checks import Indices
from linfuse.display.words import change_text, gain_text, listed, score_text
from linfuse.fusion import recipes
from linfuse.fusion.crossfit import Gain
from linfuse.fusion.decision import Decision
from linfuse.fusion.evaluation import Evaluation
from linfuse.fusion.metrics import METRICS
from linfuse.fusion.recipes import BEST, CONSTANT, KEPT, RECALIBRATED, SIMPLE, WEIGHTED

if TYPE_CHECKING:
    from linfuse.results.saved import Blend

_WHAT_IT_DOES = {
    WEIGHTED: "gives each member a weight",
    recipes.CALIBRATED: "calibrates each member and gives it a weight",
    RECALIBRATED: "calibrates the simple average",
    recipes.LOG_LINEAR: "weights the members and corrects their biases",
    recipes.MIXED: "calibrates each member, gives it a weight and corrects its bias",
}
_UNPROVEN = ", so that part is unproven"
# A class is rare if it has under this share of an even split of the rows.
_RARE = 0.2


def answers(evaluation: Evaluation, blend: "Blend", scores: pd.Series, y: Indices) -> str:
    """Say what to deploy, with which members, and whether that is worth the trouble.

    `scores` has each method's held-out score. Each answer is a line of its own.
    """
    decision, needed = evaluation.decision, blend.needed("recommended")
    lines = [
        f"Deploy: {_method(decision.recommendation, needed)}.",
        f"Members: {_members(evaluation, blend, needed)}",
        f"Worth the trouble: {_worth(decision, blend, scores)}",
    ]
    return "\n".join([*lines, *(f"Caution: {text}" for text in _cautions(decision, blend, y))])


def _method(chosen: str, needed: list[str]) -> str:
    if chosen == CONSTANT:
        return "none of these members, since a constant guess does better"
    if len(needed) == 1:
        is_unchanged = chosen in (BEST, KEPT, SIMPLE, WEIGHTED)
        how = "as it is" if is_unchanged else f'with the corrections that "{chosen}" fits'
        return f"{needed[0]} alone, {how}"
    if chosen in (SIMPLE, KEPT):
        which = "all the members" if chosen == SIMPLE else "the members that are kept"
        return f"the simple average of {which}"
    return f'the method "{chosen}", which {_WHAT_IT_DOES[chosen]}'


def _members(evaluation: Evaluation, blend: "Blend", needed: list[str]) -> str:
    total, n_kept = len(blend.weights), len(evaluation.kept)
    if evaluation.decision.recommendation == CONSTANT:
        return "none is needed."
    if len(needed) == total:
        return f"keep all {total}." if total > 1 else f"keep {needed[0]}."
    said = f"keep {len(needed)} of the {total}: {listed(needed)}."
    if n_kept == total:
        return said
    cost = gain_text(evaluation.sizes[n_kept].cost, blend.metric)
    return f"{said} Against fitting all {total}, keeping {n_kept} costs {cost}."


def _worth(decision: Decision, blend: "Blend", scores: pd.Series) -> str:
    metric, chosen = blend.metric, decision.recommendation
    name, gain = METRICS[metric], decision.gains[SIMPLE]
    before, after = (score_text(scores[method], metric) for method in (SIMPLE, chosen))
    average = f"the simple average of all {len(blend.weights)} members"
    against_all = (
        f"The held-out {name} is {after}, against {before} for {average}: a gain of "
        f"{gain_text(gain, metric)}."
    )
    if chosen == SIMPLE:
        return f"no. The simple average's {name} is {before}. {_too_little(decision, metric)}"
    if decision.baseline == KEPT:
        # Dropping members and fitting a method are two changes, and each gets its own figure.
        if chosen == KEPT:
            return f"{_dropping(gain)}. {against_all} {_too_little(decision, metric)}"
        own, needed = decision.gains[KEPT], blend.needed(chosen)
        plain = f"plain {needed[0]}" if len(needed) == 1 else "the average of those kept"
        added = f"The method gains {gain_text(own, metric)} over {plain}"
        return f"{_dropping(gain)}. {against_all} {added}{'' if own.is_shown else _UNPROVEN}."
    if gain.is_shown and decision.enough_rows:
        return f"yes. {against_all}"
    return (
        f"these rows cannot tell. {against_all} That allows both no gain and a worthwhile one, "
        "so this is a best guess."
    )


def _dropping(gain: Gain) -> str:
    if gain.is_shown:
        return "yes"
    return "only if you need fewer members" if gain.high < 0 else "these rows cannot tell"


def _too_little(decision: Decision, metric: str) -> str:
    return (
        f"Fitting a method would gain {gain_text(decision.candidate_gain, metric)}, which is "
        f"less than the {change_text(decision.least_gain, metric)} that would be worthwhile."
    )


def _cautions(decision: Decision, blend: "Blend", y: Indices) -> list[str]:
    counts, said = np.bincount(y, minlength=len(blend.classes)), []
    if absent := [name for name, count in zip(blend.classes, counts) if not count]:
        said.append(f"no labelled row has the class {listed(absent)}, so no figure covers it.")
    if counts[counts > 0].min() < _RARE * counts.mean() and blend.metric == "error":
        said.append(
            "one class is rare, so the metric auc or balanced_error may suit you better."
        )
    if not decision.beats_a_constant and decision.recommendation != CONSTANT:
        said.append("no method is shown to beat a constant guess.")
    return said


def on_class_shares(blend: "Blend", are_stated: bool) -> str:
    """Say what the recommended method assumes of the classes in new rows, if anything."""
    assumed = assumed_shares(blend, "recommended")
    if not assumed or are_stated or blend.metric == "balanced_error":
        return assumed
    return (
        f"{assumed} Those are the labelled rows' shares. If new rows have others, state them "
        "with class_shares or --class-shares."
    )


def assumed_shares(blend: "Blend", use: str, stated: Sequence[float] | None = None) -> str:
    """Say what class shares a method assumes of new rows, if it assumes any."""
    recipe, shares = blend.recipe(use), stated or blend.class_shares
    if not (recipe.offsets or recipe.constant):
        return ""
    if shares is None:
        return "The method assumes that new rows have the labelled rows' class shares."
    parts = [
        f"{name} {100 * share:.3g}%" for name, share in zip(blend.classes, shares) if share
    ]
    return f"The method assumes these class shares in new rows: {listed(parts)}."


def on_weights(evaluation: Evaluation, blend: "Blend", scores: pd.Series, n_rows: int) -> str:
    """Say whether plain weights are shown to beat the simple average of the same members."""
    decision, metric = evaluation.decision, blend.metric
    if len(evaluation.kept) == 1:
        return "Only one member is kept, so there is nothing to weight."
    before, after = (score_text(scores[m], metric) for m in (decision.baseline, WEIGHTED))
    gain = gain_text(Gain(decision.gain, *decision.interval), metric)
    needed = float(f"{max(decision.growth_needed, 1.2) * n_rows:.2g}")
    said = [
        f"With plain weights the {METRICS[metric]} is {after}, against {before} for the simple "
        f"average of the same members: a gain of {gain}.",
        {
            "weighted": "So weights are shown to help.",
            "best_member": f"So weights are shown to help, but {blend.needed(BEST)[0]} alone "
            "does about as well.",
            "average": f"That rules out a gain of {change_text(decision.least_gain, metric)}.",
            "cannot_tell": "That settles nothing. An even chance of a verdict would need about "
            f"{needed:,.0f} rows like these {n_rows:,}.",
        }[decision.verdict],
    ]
    if decision.verdict in ("weighted", "best_member") and metric in ("brier", "log_loss"):
        said.append("The gain is in the probabilities, and is no claim about accuracy.")
        if scores[RECALIBRATED] <= scores[WEIGHTED]:
            said.append("Recalibrating the simple average does at least as well.")
    return " ".join(said)
