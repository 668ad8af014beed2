"""Verdicts and tables as Markdown that JupyterLab and the book both render."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from linfuse.companion.ledger import NOT_RUN, Claim
from linfuse.companion.records import Line, Ruling

_MARKS = {True: "✓", False: "✗", None: "?"}
# These verdicts leave a claim open, so a finding that rests on one must say so.
_OPEN = ("inconclusive", "untestable", NOT_RUN, "failed")
# Without a preface, a statement that did not hold would read as our result.
_PREFACES = {
    "corrected": "*The uncorrected statement:* ",
    **dict.fromkeys(("not reproduced", *_OPEN), "*The statement that we tested:* "),
}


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
    if claim.is_fragile(computed):
        return f"{text} (fragile: depends on the random seed)"
    return text


def counted(count: int, noun: str) -> str:
    """Return "1 check" or "2 checks"."""
    return f"{count} {noun}" if count == 1 else f"{count:,} {noun}s"


def was(count: int) -> str:
    """Return the verb for a count: "was" or "were"."""
    return "was" if count == 1 else "were"


def verdict(claim: Claim, record: Ruling, separator: str = " ") -> str:
    """Return a verdict as a chapter shows it: the badge, the claim and the deciding check.

    Everything else is in a fold. `separator` follows the badge.
    """
    shown = standing(claim, record["computed"])
    preface = _PREFACES.get(record["computed"], "")
    head = f"{shown}{separator}**{claim.source}.** {preface}{claim.statement}"
    title, folded = details(claim, record)
    # The note on an exact claim gives its condition or its correction, which a reader needs.
    if claim.note and not claim.experimental:
        head = f"{head} <br>*Our note:* {claim.note}"
    elif claim.note:
        folded.insert(0, f"*Our note:* {claim.note}")
    parts = [head, _bullets(outcome(claim, record))]
    if folded:
        opening = f'<details class="checks"><summary>{title}</summary>'
        parts += [opening, _bullets(folded), "</details>"]
    return "\n\n".join(filter(None, parts))


def outcome(claim: Claim, record: Ruling) -> list[str]:
    """Return a line for the deciding check, and one if the verdict is not on record."""
    lines = [_check(item, record) for item in deciding(record["evidence"])]
    return list(filter(None, [*lines, _departure(claim, record)]))


def details(claim: Claim, record: Ruling) -> tuple[str, list[str]]:
    """Return the title of a verdict's fold, and a line for each check or remark in it."""
    first = deciding(record["evidence"])
    others = [item for item in record["evidence"] if item not in first]
    lines = [
        *map(_controls, first),
        *(f"{_check(item, record)} {_controls(item)}".strip() for item in others),
        _beside(record),
        *_remarks(claim, record),
    ]
    title = f"Details and {counted(len(others), 'more check')}" if others else "Details"
    return title, list(filter(None, lines))


def deciding(evidence: Sequence[Line]) -> list[Line]:
    """Return the first check that fails, or else that is open, or else the first of all."""
    return sorted(evidence, key=lambda item: (False, None, True).index(item["holds"]))[:1]


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def _check(item: Line, record: Ruling) -> str:
    mark = "≈" if record["computed"] == "estimated" else _MARKS[item["holds"]]
    kind = "*Check of the corrected statement.* " if item["repair"] else ""
    return f"{mark} {kind}{item['summary']}."


def _beside(record: Ruling) -> str:
    if beside := record.get("beside"):
        return f"≈ Further estimates, which do not affect the verdict. {'. '.join(beside)}."
    return ""


def _departure(claim: Claim, record: Ruling) -> str:
    if record["computed"] in (claim.verdict, NOT_RUN):
        return ""
    return f"**This differs from the book's recorded verdict: {claim.shown(claim.verdict)}.**"


def _remarks(claim: Claim, record: Ruling) -> list[str]:
    """Say how firmly an experiment's recorded verdict stands."""
    if not claim.experimental or record["computed"] != claim.verdict:
        return []
    (same, count), remarks = claim.seeds(), []
    if claim.verdict != "estimated":
        remarks.append(
            f"We ran {count} random seeds, and {same} of them gave this verdict."
            if count > 1
            else "We ran one random seed."
        )
    if claim.revised:
        remarks.append(f"*Changed after we saw a first result:* {claim.revised}")
    if claim.extended:
        remarks.append(f"*Runs added after we saw a first result:* {claim.extended}")
    if claim.to_settle:
        remarks.append(f"*What would settle the question:* {claim.to_settle}")
    return remarks


def _controls(item: Line) -> str:
    """Say how a check behaves in cases where the right answer is known."""
    controls = item.get("controls")
    if not controls:
        return ""
    true, false = (
        f" (true value {controls[side]:.3g})".replace("-", "−") if side in controls else ""
        for side in ("true", "false")
    )
    return (
        f'<small class="controls">Controls: in trials where the claim is true{true}, this '
        f"check passes {controls['passes_if_true']:.0%} of the time and fails "
        f"{controls['fails_if_true']:.0%} of the time. In trials where the claim is "
        f"false{false}, it wrongly passes {controls['passes_if_false']:.0%} of the time."
        "</small>"
    )


def finding(
    record: Mapping[str, Any],
    claims: Mapping[str, Claim],
    link: Callable[[str], str] | None = None,
) -> str:
    """Return a finding, followed by the verdicts that it rests on.

    `link` gives a verdict's address. A notebook has no addresses, and names the claims by id.
    """
    grounds = []
    for at, (name, computed) in enumerate(record["claims"], 1):
        words = "the verdict" if len(record["claims"]) == 1 else f"verdict&nbsp;{at}"
        label = f"[{words}]({link(name)})" if link else f"`{name}`"
        # A finding states a decided result itself. "Rejected" would seem to mean the finding.
        if computed in _OPEN:
            label += f" ({claims[name].shown(computed)})"
        grounds.append(marked_if_fragile(label, claims[name], computed))
    headline = f"**{record['headline']}** " if record.get("headline") else ""
    small = f' <small class="grounds">For the evidence, see {", ".join(grounds)}.</small>'
    return headline + record["markdown"] + (small if grounds else "")


def runs(account: Mapping[str, Any]) -> str:
    """Say how many training runs were read from the store, and how many were trained."""
    read, compared = account["read"], account["compared"]
    new = account["trained"] - compared
    sentences = []
    if read:
        sentences.append(f"{counted(read, 'stored run')} {was(read)} used.")
    if compared:
        sentences.append(
            f"{counted(compared, 'run')} {was(compared)} retrained as a check, and matched."
        )
    if new:
        sentences.append(f"{counted(new, 'new run')} {was(new)} trained.")
    if "outside" in account:
        sentences.append(
            f"The results are not kept, because they depend on `{account['outside']}`, and "
            "linfuse cannot tell when that code changes."
        )
    return " ".join(sentences) or "No training was needed."


def pipe_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """Return a Markdown table."""
    lines = [header, ["---"] * len(header), *rows]
    cells = ((str(cell).replace("|", r"\|") for cell in line) for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)
