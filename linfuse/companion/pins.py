"""The recorded estimates, and the check that a run stays close to them."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Final

from linfuse._home import root
from linfuse._writing import write_whole
from linfuse.companion.records import Estimate
from linfuse.store.files import read_record

Estimates = Sequence[Estimate]
_ENDS: Final = ("mean", "low", "high")


def read_pins() -> dict[str, Estimates]:
    """Return each experimental claim's estimates, as `linfuse build --record` left them."""
    return read_record(_path(), "estimates")


def write_pins(pins: Mapping[str, Estimates]) -> None:
    """Replace the record. Each estimate gets a line of its own, to be read in a diff."""

    def line(estimate: Estimate) -> str:
        rounded = {end: float(f"{estimate[end]:z.6f}") for end in _ENDS}
        ordered = {"label": estimate["label"], **rounded, "n": estimate["n"]}
        return f"  {json.dumps(ordered, ensure_ascii=False)}"

    claims = (
        f' "{claim}": [\n' + ",\n".join(map(line, estimates)) + "\n ]"
        for claim, estimates in sorted(pins.items())
    )
    text = '{"format": 1, "estimates": {\n' + ",\n".join(claims) + "\n}}\n"
    write_whole({_path(): text.encode()})


def movements(found: Estimates, recorded: Estimates, tolerance: float) -> list[str]:
    """Return a line for each estimate that is new, gone, or not where the record has it."""
    now, then = ({e["label"]: e for e in estimates} for estimates in (found, recorded))
    lines = [f"{label!r} is not on record" for label in now if label not in then]
    for label, old in then.items():
        new = now.get(label)
        if new is None:
            lines.append(f"{label!r} is on record, but this run did not produce it")
        elif new["n"] != old["n"] or not all(abs(new[e] - old[e]) <= tolerance for e in _ENDS):
            lines.append(f"{label!r} is {_text(new)}, but the record has {_text(old)}")
    return lines


def _text(estimate: Estimate) -> str:
    return "{mean:.4g} ({low:.4g} to {high:.4g}, n = {n})".format(**estimate)


def _path() -> Path:
    return root() / "book" / "estimates.json"
