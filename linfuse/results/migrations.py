"""Bringing the state of an earlier release's pickle up to date."""

from dataclasses import MISSING, fields
from typing import Any

import numpy as np
import pandas as pd

from linfuse.fusion.recipes import BEST, SIMPLE, WEIGHTED

State = dict[str, Any]


def with_defaults(kind: Any, state: State) -> State:
    """Return a dataclass's state, with a new value for each field that it did not yet have."""
    makers = {field.name: field.default_factory for field in fields(kind)}
    return {name: make() for name, make in makers.items() if make is not MISSING} | state


def comparison_state(state: State) -> State:
    """Return a `Comparison`'s state as it is today."""
    from linfuse.results.saved import Blend

    state = dict(state)
    if "blend" not in state:
        # Version 1.0 kept the weights alone, and not the classes.
        weights = dict(zip(state["members"].index, state["weights"]))
        state["blend"] = Blend(weights, [], state["metric"], state["verdict"])
        state["warnings"] = ()
    if "sentence" in state:
        state["paragraphs"] = state.pop("sentence"), ""
        state["gains"] = _gains(state)
    return state


def _gains(state: State) -> pd.DataFrame:
    """Before version 1.2, only the plain weights' gain had an interval."""
    scores, chosen = state["table"][state["metric"]], state["blend"].recommendation
    losses = -scores if state["metric"] == "auc" else scores
    gains = pd.DataFrame({"gain": losses[[SIMPLE, BEST]] - losses[chosen]})
    gains = gains.assign(low=np.nan, high=np.nan)
    if chosen == WEIGHTED:
        gains.loc[SIMPLE, ["low", "high"]] = state["interval"]
    return gains
