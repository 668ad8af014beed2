"""The claims on record, and the rules that turn evidence into a verdict."""

import csv
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from linfuse._home import BuildError, root
from linfuse.companion.pins import Estimates, movements
from linfuse.companion.records import Ruling
from linfuse.companion.sources import chapters

if TYPE_CHECKING:
    from linfuse.companion.evidence import Evidence

EXPERIMENTAL = ("consistent", "not reproduced", "inconclusive", "untestable", "estimated")
VERDICTS = ("confirmed", "corrected", *EXPERIMENTAL, "definition", "redrawn")
NOT_RUN = "not run"
UNTESTABLE = "cannot be tested on these data"
# What a correction amounts to, and how the pages name it.
CORRECTIONS = {
    "result": "result corrected",
    "edge": "edge case corrected",
    "misprint": "misprint corrected",
    "transcription": "transcription corrected",
}
# Nobody printed the book's own claims, so there is nothing to reproduce.
OWN_VERDICTS = {"consistent": "supported", "not reproduced": "rejected"}
_STABLE_SHARE = 0.8
_AUTHORS = {"fr": "Fumera and Roli", "zb": "Zanda et al.", "lf": "Our own claim"}


@dataclass(frozen=True)
class Claim:
    """One entry of `claims.toml`."""

    id: str
    chapter: str
    statement: str
    verdict: str
    place: str = ""
    # The statement in one plain line, for the scoreboard.
    short: str = ""
    note: str = ""
    printed: dict[str, Any] = field(default_factory=dict)
    correction: str = ""
    tolerance: float | None = None
    # How the criterion or the protocol changed after a first result, if it did.
    revised: str = ""
    # Which runs or data sets were added after a first result, under the same criterion.
    extended: str = ""
    # For a verdict that is open or fragile: what would settle it.
    to_settle: str = ""

    @property
    def experimental(self) -> bool:
        """Whether the claim rests on an experiment."""
        return self.verdict in EXPERIMENTAL

    @property
    def paper(self) -> str:
        """The id's first part if that names a paper, and "lf" for any other claim."""
        prefix = self.id.partition(".")[0]
        return prefix if prefix in _AUTHORS else "lf"

    @property
    def source(self) -> str:
        """Who makes the claim, and where."""
        author = _AUTHORS.get(self.id.partition(".")[0], "Added to this copy")
        return ", ".join(filter(None, [author, self.place]))

    def shown(self, computed: str) -> str:
        """Return the verdict that readers see, which names the kind of a correction."""
        if computed == "corrected":
            return CORRECTIONS.get(self.correction, computed)
        if computed == "untestable":
            return UNTESTABLE
        return OWN_VERDICTS.get(computed, computed) if self.id[:3] == "lf." else computed

    def seeds(self) -> tuple[int, int]:
        """Return how many seeds give the verdict on record, and how many were run."""
        others = seed_verdicts().get(self.id, [])
        return 1 + others.count(self.verdict), 1 + len(others)

    def is_fragile(self, computed: str) -> bool:
        """Whether this is the recorded verdict, and over a fifth of the seeds give another."""
        same, count = self.seeds()
        return computed == self.verdict and same < _STABLE_SHARE * count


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
            claim = claims[name] = _in_ledger_words(Claim(name, **entry))
        except (TypeError, ValueError) as error:
            raise BuildError(f"{path}, claim {name}: {error}") from error
        if not re.fullmatch(r"[a-z0-9][a-z0-9.-]*", name):
            raise BuildError(
                f"{path}, claim {name}: an id may only use a to z, digits, dots and dashes."
            )
        if claim.chapter not in known:
            raise BuildError(f"{path}, claim {name}: there is no chapter {claim.chapter!r}.")
        if claim.correction not in (CORRECTIONS if claim.verdict == "corrected" else [""]):
            raise BuildError(
                f"{path}, claim {name}: only a corrected claim has a correction, which must be "
                f"one of: {', '.join(CORRECTIONS)}."
            )
    return claims


def _in_ledger_words(claim: Claim) -> Claim:
    """Return the claim with one of `VERDICTS`, in place of a word that the pages show."""
    for kind, shown in CORRECTIONS.items():
        if claim.verdict == shown:
            return replace(claim, verdict="corrected", correction=kind)
    for verdict, shown in {**OWN_VERDICTS, "untestable": UNTESTABLE}.items():
        if claim.verdict == shown:
            return replace(claim, verdict=verdict)
    if claim.verdict not in VERDICTS:
        allowed = ", ".join([*VERDICTS, *OWN_VERDICTS.values()])
        raise ValueError(f"{claim.verdict!r} is not a verdict. Choose one of: {allowed}.")
    return claim


def seed_verdicts() -> dict[str, list[str]]:
    """Return each experiment's verdicts under other seeds, as the benchmark measured them."""
    path = root() / "book" / "measurements" / "seeds.csv"
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return {claim: [*filter(None, found)] for claim, *found in csv.reader(lines[1:])}


def rule(evidence: Sequence["Evidence"], repair: Sequence["Evidence"] = ()) -> str:
    """Return the verdict that the evidence supports.

    Each piece of evidence is one check of the claim. A mathematical claim gets one of two
    verdicts:

    - "confirmed", if every check holds;
    - "corrected", if a check fails but a corrected statement passes all its checks. Pass the
      checks of the corrected statement in the argument `repair`.

    In an experiment, a check can hold, fail or be undecided. The verdict is:

    - "consistent", if every check holds;
    - "not reproduced", if any check fails;
    - "inconclusive", if no check fails, but some are undecided;
    - "untestable", if the data set is too small to decide, however often we repeat the runs;
    - "estimated", if the chapter only measures a quantity, with the class `Measured`.

    The function returns "failed" if the chapter needs more work. This happens if SymPy cannot
    finish a proof, or if a mathematical check fails and no corrected statement passes.
    """
    outcomes = {item.holds for item in evidence}
    exact = {item.holds for item in evidence if not item.experimental}
    # An unfinished proof refutes nothing, and a counterexample calls for a repair.
    if None in exact or (False in exact and not repair) or not all(i.holds for i in repair):
        return "failed"
    if any(item.experimental for item in evidence):
        if False in outcomes:
            return "not reproduced"
        reasons = {item.open_as for item in evidence if item.holds is None}
        if not reasons:
            return "consistent"
        return reasons.pop() if len(reasons) == 1 else "inconclusive"
    return "corrected" if False in outcomes else "confirmed"


def audit(
    chapter: str,
    records: Sequence[Ruling],
    claims: Mapping[str, Claim],
    own_settings: bool,
    pins: Mapping[str, Estimates] | None = None,
) -> list[str]:
    """Raise BuildError where a chapter departs from the ledger, or from the `pins`.

    With a reader's own settings an experiment may differ. Those differences are returned.
    """
    handed_in = [record["id"] for record in records]
    faults = [
        f"claim {claim.id} was checked {handed_in.count(claim.id)} times instead of once"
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
        elif excused and computed == NOT_RUN:
            continue
        elif lines := _departures(claim, record, pins):
            (reports if excused and computed in EXPERIMENTAL else faults).append(
                "\n    ".join(lines)
            )
    if faults:
        raise BuildError("\n".join(f"{chapter}: {fault}" for fault in faults))
    return [f"{chapter}: {report}" for report in reports]


def refuse_false_sentences(chapter: str, sentences: Sequence[Mapping[str, Any]]) -> None:
    """Raise BuildError if a sentence or a finding rests on a condition that does not hold."""
    faults = [
        f"{chapter}: {said['failed'][0]} no longer holds for: {said['markdown']}"
        for said in sentences
        if said["failed"]
    ]
    if faults:
        raise BuildError("\n".join(faults))


def _departures(
    claim: Claim, record: Ruling, pins: Mapping[str, Estimates] | None
) -> list[str]:
    lines = []
    if record["computed"] != claim.verdict:
        lines.append(
            f"claim {claim.id} is {record['computed']!r}, but the ledger has {claim.verdict!r}"
        )
        lines += [item["summary"] for item in record["evidence"]]
    if pins is None or claim.tolerance is None:
        return lines
    if moved := movements(record["estimates"], pins.get(claim.id, []), claim.tolerance):
        lines += [f"claim {claim.id} moved by more than {claim.tolerance:g}", *moved]
    return lines
