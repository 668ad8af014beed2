"""Copy the front page's findings, and the count of the papers' claims, into the README.

make book && python -m scripts.renew_readme [CLAIMS_JSON]
"""

import json
import re
import sys
import textwrap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from linfuse.publish.scoreboard import in_words

REPOSITORY = Path(__file__).parents[1]
START = "<!-- Written by `python -m scripts.renew_readme`, from a build of the book. -->"
END = "<!-- End of the written part. -->"
FRAGILE = " (Other random seeds often change a verdict that this finding rests on.)"
WIDTH = 100


def findings_text(report: Mapping[str, Any]) -> str:
    """Return the README's findings as Markdown, given the contents of `claims.json`."""
    front_page = (REPOSITORY / "book/index.md").read_text("utf-8")
    fragile = {claim["id"] for claim in report["claims"] if claim.get("fragile")}
    items = []
    for name in re.findall(r"\{\{ (finding-[\w-]+) \}\}", front_page):
        finding = report["findings"][name]
        warning = FRAGILE if fragile.intersection(finding["claims"]) else ""
        items.append(_wrapped(f"- **{finding['headline']}** {finding['text']}{warning}", "  "))
    of_papers = [claim for claim in report["claims"] if not claim["id"].startswith("lf.")]
    tally = _wrapped(f"In the two papers we checked {in_words(of_papers)}.")
    return "\n".join([*items, "", tally])


def renewed(readme: str, report: Mapping[str, Any]) -> str:
    """Return the README with this build's findings between its two markers."""
    before, _, rest = readme.partition(START)
    _, end, after = rest.partition(END)
    if not end:
        raise ValueError(f"The README needs the lines {START} and {END}")
    return f"{before}{START}\n\n{findings_text(report)}\n\n{END}{after}"


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(text, WIDTH, subsequent_indent=indent, break_on_hyphens=False)


def main() -> None:
    """Rewrite README.md from the last build, or from the file that the argument names."""
    path = Path(sys.argv[1]) if sys.argv[1:] else REPOSITORY / "_build/claims.json"
    report = json.loads(path.read_bytes())
    is_partial = any(claim["verdict"] == "not run" for claim in report["claims"])
    if is_partial or (report["seed"], report["scale"]) != (0, 1):
        sys.exit(f"{path} is not from a whole build at the default settings. Run `make book`.")
    readme = REPOSITORY / "README.md"
    readme.write_text(renewed(readme.read_text("utf-8"), report), "utf-8")


if __name__ == "__main__":
    main()
