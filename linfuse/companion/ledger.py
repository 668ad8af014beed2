"""The claims on record, and the rules that turn evidence into a verdict."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from linfuse.companion.sources import BuildError, chapters, root

if TYPE_CHECKING:
    from linfuse.companion.evidence import Evidence

EXPERIMENTAL = ("consistent", "not reproduced", "inconclusive")
VERDICTS = ("confirmed", "corrected", *EXPERIMENTAL, "definition", "redrawn")
NOT_RUN = "not run"
_AUTHORS = {"fr": "Fumera and Roli", "zb": "Zanda et al.", "lf": "This book"}


@dataclass(frozen=True)
class Claim:
    """One entry of `claims.toml`."""

    id: str
    chapter: str
    statement: str
    verdict: str | list[str]
    place: str = ""
    note: str = ""
    printed: dict[str, Any] = field(default_factory=dict)

    @property
    def allowed(self) -> list[str]:
        """The verdicts on record: several, if the outcome changes with the seed."""
        return [self.verdict] if isinstance(self.verdict, str) else self.verdict

    @property
    def experimental(self) -> bool:
        """Whether the claim rests on an experiment."""
        return set(self.allowed) <= set(EXPERIMENTAL)

    @property
    def source(self) -> str:
        """Who makes the claim, and where."""
        return ", ".join(filter(None, [_AUTHORS[self.id[:2]], self.place]))

    def shown(self, computed: str) -> str:
        """Return the verdict that readers see."""
        return (
            "inconclusive" if len(self.allowed) > 1 and computed in self.allowed else computed
        )


def read_ledger() -> dict[str, Claim]:
    """Return the claims by id."""
    path = root() / "book" / "claims.toml"
    try:
        entries = tomllib.loads(path.read_text(encoding="utf-8"))
    except tomllib.TOMLDecodeError as error:
        raise BuildError(f"{path}: {error}") from error
    known = chapters()
    claims = {}
    for name, entry in entries.items():
        try:
            claim = claims[name] = Claim(name, **entry)
        except TypeError as error:
            raise BuildError(f"{path}, claim {name}: {error}") from error
        if name[:2] not in _AUTHORS:
            raise BuildError(
                f"{path}, claim {name}: an id starts with one of {list(_AUTHORS)}."
            )
        if claim.chapter not in known:
            raise BuildError(f"{path}, claim {name}: there is no chapter {claim.chapter!r}.")
        if not (claim.verdict in VERDICTS or (claim.allowed and claim.experimental)):
            raise BuildError(f"{path}, claim {name}: {claim.verdict!r} is not a verdict.")
    return claims


def rule(evidence: Sequence["Evidence"], repair: Sequence["Evidence"] = ()) -> str:
    """Return the verdict that the evidence supports, or "failed" if it supports none."""
    outcomes = {item.holds for item in evidence}
    if not all(item.holds for item in repair) or any(
        not (item.holds or item.experimental or repair) for item in evidence
    ):
        return "failed"
    if any(item.experimental for item in evidence):
        if False in outcomes:
            return "not reproduced"
        return "inconclusive" if None in outcomes else "consistent"
    return "corrected" if False in outcomes else "confirmed"


def audit(
    chapter: str,
    records: Sequence[Mapping[str, Any]],
    claims: Mapping[str, Claim],
    own_settings: bool,
) -> list[str]:
    """Raise BuildError where a chapter's verdicts depart from the ledger.

    Under a reader's own settings an experiment may differ: those lines are returned instead.
    """
    handed_in = [record["id"] for record in records]
    faults = [
        f"claim {claim.id} got evidence {handed_in.count(claim.id)} times, not once"
        if claim.id in handed_in
        else f"claim {claim.id} got no evidence"
        for claim in claims.values()
        if claim.chapter == chapter and handed_in.count(claim.id) != 1
    ]
    reports: list[str] = []
    for record in records:
        claim, computed = claims[record["id"]], record["computed"]
        excused = own_settings and claim.experimental
        if claim.chapter != chapter:
            faults.append(f"claim {claim.id} belongs to {claim.chapter}")
        elif computed not in claim.allowed and not (excused and computed == NOT_RUN):
            lines = [f"claim {claim.id} is {computed!r}, but the ledger has {claim.verdict!r}"]
            lines += [f"    {item['summary']}" for item in record["evidence"]]
            (reports if excused and computed in EXPERIMENTAL else faults).append(
                "\n".join(lines)
            )
    if faults:
        raise BuildError("\n".join(f"{chapter}: {fault}" for fault in faults))
    return [f"{chapter}: {report}" for report in reports]
