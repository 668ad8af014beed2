"""The rules that turn cross-fitted losses into a recommendation and a verdict."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from linfuse.fusion.recipes import BEST, CONSTANT, KEPT, SIMPLE, WEIGHTED

# Fewer independent rows than this support no interval, and so no verdict.
LEAST_FOR_A_VERDICT = 10
# One member "is" the ensemble if, alone, it delivers this share of the gain.
DOMINANT_SHARE = 0.8
_NEGLIGIBLE_LOSS = 1e-3
_ROUNDING = 1e-6


class Gain(NamedTuple):
    """How much less one method loses than another, with the ends of a 95% interval."""

    gain: float
    low: float
    high: float

    @property
    def proven(self) -> bool:
        return self.low > _ROUNDING


class Gains(Protocol):
    """Gives one method's gain over another, if it was chosen from so many `choices`."""

    def __call__(self, method: str, over: str, choices: int = 1) -> Gain: ...


@dataclass(frozen=True)
class Decision:
    """A verdict and its grounds, in numbers."""

    verdict: str
    gain: float
    interval: tuple[float, float]
    least_gain: float
    beats_a_constant: bool
    recommendation: str
    # How many times the present rows a verdict would take, if there is none yet.
    growth_needed: float
    enough_rows: bool
    # The recommended method's gain over the simple average, and over the best member.
    gains: dict[str, Gain]


def recommend(loss: Mapping[str, float], gain: Gains, plain: str, favourite: str) -> str:
    """Return the better of the `plain` average and the `favourite`, unless it is proven beaten.

    If it is, return the method with the least loss.
    """
    choice = plain if loss[plain] < loss[favourite] - _ROUNDING else favourite
    if any(gain(method, choice).proven for method in loss if loss[method] < loss[choice]):
        return min(loss, key=lambda method: loss[method])
    return choice


def decide(
    loss: Mapping[str, float],
    gain: Gains,
    *,
    n_units: int,
    worthwhile: float,
    favourite: str,
    lone: bool = False,
    lacks_a_class: bool = False,
) -> Decision:
    """Rule on each method's held-out loss. A `lone` member has nothing to gain from weights."""
    of_weights = Gain(0.0, 0.0, 0.0) if lone else gain(WEIGHTED, SIMPLE)
    least_gain = max(worthwhile * loss[SIMPLE], _NEGLIGIBLE_LOSS)
    enough_rows = n_units >= LEAST_FOR_A_VERDICT
    if not enough_rows:
        verdict = "cannot_tell"
    elif of_weights.proven:
        dominant = loss[SIMPLE] - loss[BEST] >= DOMINANT_SHARE * of_weights.gain
        mixing_helps = gain(WEIGHTED, BEST).proven
        verdict = "best_member" if dominant and not mixing_helps else "weighted"
    else:
        verdict = "average" if of_weights.high < least_gain else "cannot_tell"

    allowed = dict(loss)
    if KEPT in loss:
        del allowed[SIMPLE]  # It has too many members.
    if lacks_a_class:
        del allowed[CONSTANT]  # It would never give that class.
    chosen = recommend(allowed, gain, KEPT if KEPT in loss else SIMPLE, favourite)
    gains = dict.fromkeys((SIMPLE, BEST), Gain(0.0, 0.0, 0.0))
    for rival in gains.keys() - {chosen}:
        gains[rival] = gain(chosen, rival, choices=len(loss) - 1)

    # The interval must clear zero or the least gain, and it narrows as the root of the rows.
    room = max(of_weights.gain, least_gain - of_weights.gain)
    growth = ((of_weights.high - of_weights.gain) / room) ** 2
    return Decision(
        verdict=verdict,
        gain=of_weights.gain,
        interval=(of_weights.low, of_weights.high),
        least_gain=least_gain,
        beats_a_constant=any(gain(m, CONSTANT).proven for m in loss if m != CONSTANT),
        recommendation=chosen,
        growth_needed=max(growth, LEAST_FOR_A_VERDICT / n_units),
        enough_rows=enough_rows,
        gains=gains,
    )
