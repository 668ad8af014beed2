"""The rules that turn held-out losses into a number of members, a method and a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

from linfuse.fusion.crossfit import ROUNDING, Gain, HeldOut
from linfuse.fusion.recipes import BEST, CONSTANT, KEPT, LOG_LINEAR, MIXED, SIMPLE, WEIGHTED

# Fewer independent rows than this support no interval, and so no verdict.
LEAST_FOR_A_VERDICT = 10
# One member "is" the ensemble if, alone, it delivers this share of the gain.
_DOMINANT_SHARE = 0.8
_NEGLIGIBLE_LOSS = 1e-3


@dataclass(frozen=True)
class Decision:
    """The recommended method and the verdict on plain weights, with their grounds."""

    recommendation: str
    # The simple average of the members that are kept, which every method is judged against.
    baseline: str
    # The fitted method that was considered, and its gain over the baseline. It is the
    # recommendation, unless that gain is too small.
    candidate: str
    candidate_gain: Gain
    least_gain: float
    # The recommended method's gain over each simple average, and over the best member.
    gains: dict[str, Gain]
    beats_a_constant: bool
    enough_rows: bool

    verdict: str
    # The plain weights' gain over the baseline.
    gain: float
    interval: tuple[float, float]
    # How many times the present rows a verdict would take, if there is none yet.
    growth_needed: float


def default_method(metric: str) -> str:
    """Return the method to use while the rows say nothing against it."""
    # Only the log-linear pool can move the decisions to where every class counts alike.
    return LOG_LINEAR if metric == "balanced_error" else MIXED


def least_worthwhile_gain(loss: float, worthwhile: float) -> float:
    """Return a share of the simple average's loss. A share of zero asks for every last bit."""
    return max(worthwhile * loss, _NEGLIGIBLE_LOSS) if worthwhile else 0.0


def fewest_members(by_size: HeldOut, sizes: Sequence[int], least_gain: float) -> int:
    """Return the smallest of these sizes that does as well as the largest."""

    def does_as_well(size: int) -> bool:
        cost = by_size.gain(max(sizes), over=size)
        return cost.gain <= ROUNDING or (not cost.is_shown and cost.high < least_gain)

    return min(filter(does_as_well, sizes))


def best_candidate(held_out: HeldOut, methods: Sequence[str], default: str) -> str:
    """Return the default method, or the best one if any is shown to beat the default."""
    better = [method for method in methods if held_out.loss(method) < held_out.loss(default)]
    if any(held_out.gain(method, over=default).is_shown for method in better):
        return min(better, key=held_out.loss)
    return default


def decide(
    held_out: HeldOut,
    methods: Sequence[str],
    *,
    default: str,
    least_gain: float,
    n_units: int,
    n_members: int,
    n_choices: int,
) -> Decision:
    """Recommend one of the `methods`, and rule on plain weights.

    `n_units` counts the independent rows, and `n_members` the members that are kept. The
    recommendation's intervals hold whichever of `n_choices` ensembles it turns out to be.
    """
    baseline = KEPT if KEPT in methods else SIMPLE
    fitted = [method for method in methods if method not in (SIMPLE, KEPT)]
    candidate = best_candidate(held_out, fitted, default)
    candidate_gain = held_out.gain(candidate, baseline, n_choices)
    chosen = baseline if candidate_gain.high < least_gain else candidate

    # A lone member has nothing to gain from weights.
    of_weights = held_out.gain(WEIGHTED if n_members > 1 else baseline, over=baseline)
    enough_rows = bool(n_units >= LEAST_FOR_A_VERDICT)
    verdict = _verdict(held_out, baseline, of_weights, least_gain)
    # The interval must clear zero or the least gain, and it narrows as the root of the rows.
    room = max(of_weights.gain, least_gain - of_weights.gain, ROUNDING)
    growth = ((of_weights.high - of_weights.gain) / room) ** 2
    return Decision(
        recommendation=chosen,
        baseline=baseline,
        candidate=candidate,
        candidate_gain=candidate_gain,
        least_gain=least_gain,
        gains={r: held_out.gain(chosen, r, n_choices) for r in (SIMPLE, BEST, baseline)},
        beats_a_constant=any(held_out.gain(method, CONSTANT).is_shown for method in methods),
        enough_rows=enough_rows,
        verdict=verdict if enough_rows else "cannot_tell",
        gain=of_weights.gain,
        interval=(of_weights.low, of_weights.high),
        growth_needed=max(growth, LEAST_FOR_A_VERDICT / n_units),
    )


def _verdict(held_out: HeldOut, baseline: str, of_weights: Gain, least_gain: float) -> str:
    if not of_weights.is_shown:
        return "average" if of_weights.high <= least_gain else "cannot_tell"
    of_the_best = held_out.loss(baseline) - held_out.loss(BEST)
    is_dominant = of_the_best >= _DOMINANT_SHARE * of_weights.gain
    mixing_helps = held_out.gain(WEIGHTED, over=BEST).is_shown
    return "best_member" if is_dominant and not mixing_helps else "weighted"
