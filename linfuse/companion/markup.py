"""Verdicts and tables as Markdown that JupyterLab and the book both render."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from linfuse.companion.ledger import NOT_RUN, Claim

_MARKS = {True: "✓", False: "✗", None: "?"}


def badge(verdict: str) -> str:
    """Return a verdict as a coloured label."""
    return f'<strong class="verdict {verdict.replace(" ", "-")}">{verdict}</strong>'


def findings(claim: Claim, record: Mapping[str, Any]) -> list[str]:
    """Return one line for each piece of evidence, and one on how the verdict stands."""
    lines = [
        f"{_MARKS[item['holds']]} {'*Repair.* ' * item['repair']}{item['summary']}."
        for item in record["evidence"]
    ]
    computed = record["computed"]
    if computed not in (*claim.allowed, NOT_RUN):
        lines.append(
            f"**This differs from the ledger, which has: {' or '.join(claim.allowed)}.**"
        )
    elif computed != NOT_RUN and len(claim.allowed) > 1:
        lines.append(f"The outcome changes with the seed. In this run it is *{computed}*.")
    return lines


def verdict(claim: Claim, record: Mapping[str, Any], separator: str = " ") -> str:
    """Return a claim with its verdict and evidence. `separator` follows the verdict."""
    shown = badge(claim.shown(record["computed"]))
    head = f"{shown}{separator}**{claim.source}.** {claim.statement}"
    note = f"<br>*Our note:* {claim.note}" if claim.note else ""
    return "\n".join([head + note, "", *(f"- {line}" for line in findings(claim, record))])


def pipe_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """Return a Markdown table."""
    lines = [header, ["---"] * len(header), *rows]
    cells = ((str(cell).replace("|", r"\|") for cell in line) for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)
