"""Comparing a chapter that a reader has changed with the book's own version."""

import json
import tomllib
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from linfuse._home import bundled, root
from linfuse.companion.intervals import Interval
from linfuse.companion.ledger import NOT_RUN, Claim
from linfuse.companion.sources import chapters
from linfuse.publish.scheduler import Run

_ABSENT = "(none)"


class Difference(NamedTuple):
    """A verdict, an estimate or a sentence, as the book has it and as the reader's run does."""

    kind: str
    about: str
    book: str
    yours: str


def is_edited(chapter: str) -> bool:
    """Whether this copy of one of the book's chapters has other code, or other printed values.

    The book itself is never edited in this sense, so its own build stays strict.
    """
    original = chapters(bundled()).get(chapter)
    if original is None or root() == bundled():
        return False
    if _code(chapters()[chapter]) != _code(original):
        return True
    ours, theirs = _printed(bundled()), _printed(root())
    return any(theirs.get(claim) != values for claim, values in ours.items())


def differences(book: Run, yours: Run, claims: Mapping[str, Claim]) -> list[Difference]:
    """Return every difference between a reader's run of a chapter and the book's run."""
    return [*_verdicts(book, yours, claims), *_estimates(book, yours), *_sentences(book, yours)]


def as_text(chapter: str, found: list[Difference]) -> str:
    """Return the differences for a terminal."""
    lines = [f"{chapter}: {summary(found)}"]
    for kind, about, book, yours in found:
        lines += [f"  {kind} {about}".rstrip(), f"    book:  {book}", f"    yours: {yours}"]
    return "\n".join(lines)


def summary(found: list[Difference]) -> str:
    """Count the differences of each kind, in a sentence."""
    kinds = [difference.kind for difference in found]
    return (
        f"This run differs from the book's in {kinds.count('Verdict')} of its verdicts, "
        f"{kinds.count('Estimate')} of its estimates and {kinds.count('Sentence')} of its "
        "sentences."
    )


def _code(notebook: Path) -> list[str]:
    """Return a notebook's code. Solutions decide nothing, and students write their own."""
    cells = json.loads(notebook.read_bytes())["cells"]
    code = [
        "".join(cell["source"]).strip()
        for cell in cells
        if cell["cell_type"] == "code" and "solution" not in cell["metadata"].get("tags", [])
    ]
    return list(filter(None, code))


def _printed(book: Path) -> dict[str, Any]:
    ledger = tomllib.loads((book / "book" / "claims.toml").read_text(encoding="utf-8"))
    return {claim: entry["printed"] for claim, entry in ledger.items() if "printed" in entry}


def _verdicts(book: Run, yours: Run, claims: Mapping[str, Claim]) -> Iterator[Difference]:
    now = {ruling["id"]: ruling["computed"] for ruling in yours.rulings()}
    for ruling in book.rulings():
        claim, verdict = claims.get(ruling["id"]), now.get(ruling["id"], NOT_RUN)
        if claim and verdict != ruling["computed"]:
            then = claim.shown(ruling["computed"])
            yield Difference("Verdict", f"`{claim.id}`", then, claim.shown(verdict))


def _estimates(book: Run, yours: Run) -> Iterator[Difference]:
    def as_shown(run: Run) -> dict[str, str]:
        return {
            f"`{ruling['id']}`: {e['label']}": f"{Interval(e['mean'], e['low'], e['high'])}"
            for ruling in run.rulings()
            for e in ruling["estimates"]
        }

    then, now = as_shown(book), as_shown(yours)
    for label in then | now:
        if then.get(label) != now.get(label):
            yield Difference(
                "Estimate", label, then.get(label, _ABSENT), now.get(label, _ABSENT)
            )


def _sentences(book: Run, yours: Run) -> Iterator[Difference]:
    then, now = book.sentences(), yours.sentences()
    for change, start, end, first, last in SequenceMatcher(a=then, b=now).get_opcodes():
        if change != "equal":
            for old, new in zip_longest(then[start:end], now[first:last], fillvalue=_ABSENT):
                yield Difference("Sentence", "", old, new)
