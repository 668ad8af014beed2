"""The records that carry a verdict from a chapter to its page and to `claims.json`."""

from typing import Any, NotRequired, TypedDict


class Line(TypedDict):
    """One piece of evidence. `holds` is None if it leaves the question open."""

    summary: str
    holds: bool | None
    repair: bool
    symbolic: NotRequired[bool]
    controls: NotRequired[dict[str, float]]


class Estimate(TypedDict):
    """A labelled interval, and the number of observations behind it."""

    label: str
    mean: float
    low: float
    high: float
    n: int


class Ruling(TypedDict):
    """The verdict that a chapter computed, with its grounds."""

    id: str
    computed: str
    evidence: list[Line]
    estimates: NotRequired[list[Estimate]]
    # Further estimates, as text, that are shown with the verdict and do not decide it.
    beside: NotRequired[list[str]]


class Entry(Ruling):
    """A ruling with what the ledger adds, as `claims.json` has it."""

    verdict: str
    recorded: list[str]
    correction: str
    chapter: str
    place: str
    statement: str
    printed: dict[str, Any]
    fragile: NotRequired[bool]
