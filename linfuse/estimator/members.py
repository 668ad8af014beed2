"""Fitting scikit-learn members on some rows, each with the metadata that is meant for it."""

from copy import deepcopy
from inspect import signature
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import Bunch, _safe_indexing, get_tags, indexable
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    process_routing,
)

from linfuse._checks import Indices

ByMember = dict[str, Any]


def weighs(owner: Any) -> bool:
    """Say whether the combiner itself uses `sample_weight`, which it can decline."""
    declined = owner._get_metadata_request().fit.requests["sample_weight"] is False
    return not (declined and get_config()["enable_metadata_routing"])


def router(owner: Any, members: ByMember) -> MetadataRouter:
    """Return the routing from a combiner's `fit` to its members'."""
    routing = MetadataRouter(owner=type(owner).__name__).add_self_request(owner)
    for name, member in members.items():
        mapping = MethodMapping().add(caller="fit", callee="fit")
        routing.add(method_mapping=mapping, **{name: member})
    return routing


def route(owner: Any, members: ByMember, given: dict[str, Any]) -> ByMember:
    """Return the keyword arguments for each member's `fit`."""
    given = {name: value for name, value in given.items() if value is not None}
    if get_config()["enable_metadata_routing"]:
        routed = process_routing(owner, "fit", **given)
        return {name: dict(routed[name]["fit"]) for name in members}
    if others := sorted(given.keys() - {"sample_weight", "groups"}):
        raise ValueError(
            f"fit takes {others} only after sklearn.set_config(enable_metadata_routing=True)."
        )
    if "sample_weight" not in given:
        return {name: {} for name in members}
    return {n: {_weight_keyword(n, m): given["sample_weight"]} for n, m in members.items()}


def takes_kernel(member: Any) -> bool:
    """Say whether a member's X has a column for each of the rows that it is fitted to."""
    return get_tags(member).input_tags.pairwise and not isinstance(member, FrozenEstimator)


def part(member: Any, X: Any, rows: Indices, trained_on: Indices) -> Any:
    """Return these rows of X, as a member that was trained on the others takes them."""
    chosen = _safe_indexing(X, rows)
    if not takes_kernel(member):
        return chosen
    if np.shape(X)[1:] != np.shape(X)[:1]:
        raise ValueError(
            f"X must be a square matrix of kernels or distances, got {np.shape(X)}."
        )
    return _safe_indexing(
        np.array(chosen) if isinstance(X, list) else chosen, trained_on, axis=1
    )


def fit_members(
    members: ByMember, X: Any, y: NDArray[Any], routed: ByMember, rows: Indices | None
) -> Bunch:
    """Return a clone of each member, fitted to these rows or else to all."""
    fitted = Bunch()
    for name, member in members.items():
        options = {key: _by_row(value, len(y), rows) for key, value in routed[name].items()}
        data = (X, y) if rows is None else (part(member, X, rows, rows), y[rows])
        # A member may change what it is given, so each gets its own.
        fitted[name] = clone(member).fit(*deepcopy(data), **options)
    return fitted


def _by_row(value: Any, n_rows: int, rows: Indices | None) -> Any:
    """Cut down metadata that has an entry for each row, and pass on any other whole."""
    if hasattr(value, "__array__") and not hasattr(value, "shape"):
        value = np.asarray(value)
    shape = (len(value),) if isinstance(value, list | tuple) else getattr(value, "shape", ())
    if rows is None or shape[:1] != (n_rows,):
        return value
    return _safe_indexing(indexable(value)[0], rows)


def _weight_keyword(name: str, member: Any) -> str:
    if isinstance(member, Pipeline):
        step, last = member.steps[-1]
        return f"{step}__{_weight_keyword(name, last)}"
    parameters = signature(member.fit).parameters
    if "sample_weight" in parameters or any(
        p.kind is p.VAR_KEYWORD for p in parameters.values()
    ):
        return "sample_weight"
    raise ValueError(f"Member {name!r} does not accept sample_weight.")
