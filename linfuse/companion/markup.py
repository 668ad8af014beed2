"""Verdicts and tables as Markdown that JupyterLab and the book both render."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from linfuse.companion.ledger import NOT_RUN, Claim
from linfuse.companion.records import Ruling

_MARKS = {True: "✓", False: "✗", None: "?"}


def literal(text: object) -> str:
    """Return a reader's text as code. Entities keep it from being read as Markdown or HTML."""
    return f"<code>{''.join(c if c.isalnum() else f'&#{ord(c)};' for c in str(text))}</code>"


def badge(verdict: str) -> str:
    """Return a verdict as a coloured label."""
    return f'<strong class="verdict {verdict.replace(" ", "-")}">{verdict}</strong>'


def standing(claim: Claim, computed: str) -> str:
    """Return a claim's verdict as it appears wherever the claim is named."""
    return marked_if_fragile(badge(claim.shown(computed)), claim, computed)


def marked_if_fragile(text: str, claim: Claim, computed: str) -> str:
    """Return the text, with a mark if other seeds give the claim another verdict."""
    return f"{text} **(fragile)**" if claim.is_fragile(computed) else text


def counted(count: int, noun: str) -> str:
    """Return "1 check" or "2 checks"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def findings(claim: Claim, record: Ruling) -> list[str]:
    """Return one line for each piece of evidence, and one on how the verdict stands."""
    lines = []
    for item in record["evidence"]:
        kind = "*Repair.* " if item["repair"] else ""
        controls = _controls(item.get("controls"))
        mark = "≈" if record["computed"] == "estimated" else _MARKS[item["holds"]]
        lines.append(f"{mark} {kind}{item['summary']}.{controls}")
    if beside := record.get("beside"):
        lines.append(f"≈ {'. '.join(beside)}.")
    if record["computed"] not in (claim.verdict, NOT_RUN):
        recorded = claim.shown(claim.verdict)
        lines.append(f"**This differs from the ledger, which has: {recorded}.**")
    elif record["computed"] != NOT_RUN and claim.experimental:
        lines.append(_remarks(claim))
    return list(filter(None, lines))


def _remarks(claim: Claim) -> str:
    """Say how firmly an experiment's verdict stands."""
    (same, count), remarks = claim.seeds(), []
    if claim.verdict != "estimated":
        remarks.append(
            f"{same} of {count} seeds give this verdict." if count > 1 else "One seed was run."
        )
    if claim.revised:
        remarks.append(f"*Changed after a first result:* {claim.revised}")
    if claim.extended:
        remarks.append(f"*Runs added after a first result:* {claim.extended}")
    if claim.to_settle:
        remarks.append(f"*To settle it:* {claim.to_settle}")
    return " ".join(remarks)


def _controls(controls: Mapping[str, float] | None) -> str:
    if not controls:
        return ""
    true, false = (
        f" (at {controls[side]:.3g})".replace("-", "−") if side in controls else ""
        for side in ("true", "false")
    )
    return (
        f' <small class="controls">Controls: if true{true}, it passes '
        f"{controls['passes_if_true']:.0%} and fails {controls['fails_if_true']:.0%}; if "
        f"false{false}, it passes {controls['passes_if_false']:.0%}.</small>"
    )


def finding(
    record: Mapping[str, Any],
    claims: Mapping[str, Claim],
    link: Callable[[str], str] | None = None,
) -> str:
    """Return a finding with the verdicts that it rests on. `link` gives a claim's address."""
    grounds = []
    for name, computed in record.get("claims", {}).items():
        label = f"[`{name}`]({link(name)})" if link else f"`{name}`"
        grounds.append(_ground(label, claims[name], computed))
    headline = f"**{record['headline']}** " if record.get("headline") else ""
    small = f' <small class="grounds">Evidence: {"; ".join(grounds)}</small>' if grounds else ""
    return headline + record["markdown"] + small


def _ground(label: str, claim: Claim, computed: str) -> str:
    """Say how a claim bears on a finding. A bare "rejected" would seem to mean the finding."""
    if claim.shown(computed) == "rejected":
        ruled_out = f"{label} rules out “{claim.statement.rstrip('.')}”"
        return marked_if_fragile(ruled_out, claim, computed)
    return f"{label}&nbsp;{standing(claim, computed)}"


def verdict(claim: Claim, record: Ruling, separator: str = " ") -> str:
    """Return a claim with its verdict and evidence. `separator` follows the verdict."""
    shown = standing(claim, record["computed"])
    head = f"{shown}{separator}**{claim.source}.** {claim.statement}"
    note = f"<br>*Our note:* {claim.note}" if claim.note else ""
    return "\n".join([head + note, "", *(f"- {line}" for line in findings(claim, record))])


def runs(account: Mapping[str, Any]) -> str:
    """Say how many runs were trained, and how many were read."""
    text = "of {jobs:,} runs, this build read {read:,} and trained {trained:,}."
    if account["compared"]:
        text += " Of those trained, {compared:,} had a kept result, and agreed with it."
    if "outside" in account:
        text += " None is kept, as they use `{outside}`, whose changes no key could follow."
    return text.format(**account)


def pipe_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """Return a Markdown table."""
    lines = [header, ["---"] * len(header), *rows]
    cells = ((str(cell).replace("|", r"\|") for cell in line) for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)
