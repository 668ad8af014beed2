"""The core of `compare`: every method, cross-fitted and judged, on sound arrays."""

from dataclasses import dataclass

import numpy as np

from linfuse._checks import Floats, Indices
from linfuse.fusion.crossfit import HeldOut, Track, cross_fit
from linfuse.fusion.recipes import WEIGHTED, Recipe
from linfuse.fusion.selection import Fits, favourite_for
from linfuse.fusion.verdict import Decision, decide


@dataclass(frozen=True)
class Evaluation:
    """The decision, the fits to all the rows, and the held-out results behind them."""

    decision: Decision
    fits: Fits
    held_out: HeldOut
    weights_by_fold: Floats

    @property
    def advice(self) -> Recipe:
        return self.fits.methods[self.decision.recommendation]


def evaluate_methods(
    p: Floats,
    y: Indices,
    metric: str = "error",
    groups: Indices | None = None,
    importance: Floats | None = None,
    *,
    worthwhile: float = 0.05,
    max_members: int | None = None,
    seed: int = 0,
    track: Track = iter,
) -> Evaluation:
    """Cross-fit every method, and decide among them.

    `p` is (members, rows, classes), `y` holds columns, and `groups` count from 0. The other
    arguments are as for `compare`; `track` may wrap the folds in a progress bar.
    """
    groups = np.arange(len(y)) if groups is None else groups
    importance = np.ones(len(y)) if importance is None else importance
    held_out, by_fold, fits = cross_fit(
        p, y, groups, metric, seed, importance, max_members, track
    )
    decision = decide(
        {method: held_out.loss(method) for method in fits.methods},
        held_out.gain,
        n_units=groups.max() + 1,
        worthwhile=worthwhile,
        favourite=favourite_for(metric),
        lone=len(p) == 1,
        lacks_a_class=len(np.unique(y)) < p.shape[2],
    )
    weights = np.array([fold.methods[WEIGHTED].weights for fold in by_fold])
    return Evaluation(decision, fits, held_out, weights)
