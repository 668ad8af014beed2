"""An executed notebook, recast as a page of the book."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from itertools import groupby
from pathlib import Path
from typing import Any, cast
from urllib.parse import urljoin

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from linfuse._home import root
from linfuse.companion import markup
from linfuse.companion.ledger import Claim
from linfuse.companion.records import Ruling
from linfuse.companion.sources import RECORD
from linfuse.publish import templating
from linfuse.publish.edits import Difference, summary
from linfuse.publish.parameters import split_name

_WRAPPERS = {
    "exercise": ('<div class="exercise">', "</div>"),
    "solution": ('<details class="solution"><summary>Solution</summary>', "</details>"),
}
_HOW_TO_RUN = (
    "*To run this notebook, download linfuse's source from [the book's download page]"
    '(../book/cite.md#source). Run `pip install ".[lab]"` in the source folder, and then open '
    "this file with `jupyter lab`. The notebook needs no other file.*"
)
_LINK_TO_PAGE = re.compile(r"\[([^\]]*)\]\(([\w./-]+)\.(?:md|ipynb)(#[\w-]+)?\)")
# Parts of a verdict's box, and the pages that explain them.
_EXPLAINED = {
    r"(?<=\n- )[✓✗?≈]": "evidence.md",
    r"(?<=>)Controls": "guide.md#controls",
    r"(?<=We ran )\w+ random seeds?": "checks.md#other-seeds",
}
_SUFFIXES = {"figure": "svg", "table": "csv", "download": "csv"}


def anchor(claim: str) -> str:
    """Return the label of a claim's place in its chapter."""
    return f"claim-{claim.replace('.', '-')}"


def save_download(record: Mapping[str, Any], site: Path) -> None:
    """Write a figure's SVG or a table's CSV among the site's sources."""
    path = site / "downloads" / f"{record['name']}.{_SUFFIXES[record['kind']]}"
    with path.open("x", encoding="utf-8", newline="") as file:
        file.write(record["file"])


def as_myst(record: Mapping[str, Any], claims: Mapping[str, Claim], number: str = "") -> str:
    """Return a verdict, figure, table or finding as MyST. `number` opens a caption."""
    kind = record["kind"]
    if kind == "finding":
        return markup.finding(record, claims, lambda claim: f"#{anchor(claim)}")
    if kind == "sentence":
        return record["markdown"]
    if kind == "claim":
        body = markup.verdict(claims[record["id"]], cast(Ruling, record))
        for words, page in _EXPLAINED.items():
            if (root() / "book" / page.partition("#")[0]).exists():  # A copy may lack it.
                body = re.sub(words, rf"[\g<0>](/book/{page})", body)
        return templating.render(
            "record", record=record, anchor=anchor(record["id"]), body=body
        )
    return templating.render(
        "record",
        record=record,
        number=number,
        suffix=_SUFFIXES[kind],
        path=f"/downloads/{record['name']}.{_SUFFIXES[kind]}",
        alt=json.dumps(record.get("alt"), ensure_ascii=False),
    )


def for_download(notebook: NotebookNode, address: str = "") -> NotebookNode:
    """Return a copy with its outputs and instructions to run it, without this build's paths.

    Its links to other pages lead to the site's `address`, or become text if there is none.
    """

    def relink(link: re.Match[str]) -> str:
        page = urljoin(f"{address.rstrip('/')}/notebooks/", f"{link[2]}.html{link[3] or ''}")
        return f"[{link[1]}]({page})" if address else link[1]

    copy = deepcopy(notebook)
    copy.cells = [c for c in copy.cells if c.source != "# Parameters\n"]
    for part in (copy, *copy.cells):
        part.metadata.pop("papermill", None)
    copy.cells.insert(1, new_markdown_cell(_HOW_TO_RUN))
    for cell in copy.cells:
        if cell.cell_type == "markdown":
            cell.source = _LINK_TO_PAGE.sub(relink, cell.source)
        for data in (output.get("data", {}) for output in cell.get("outputs", [])):
            if "text/markdown" in data:
                data["text/markdown"] = _LINK_TO_PAGE.sub(relink, data["text/markdown"])
    return copy


def numbered_title(notebook: NotebookNode, name: str) -> str:
    """Return a chapter's title after its number, which comes from the file's name."""
    heading = notebook.cells[0].source.partition("\n")[0]
    return f"{split_name(name)[0]}. {heading.lstrip('# ')}"


def chapter_page(
    notebook: NotebookNode, claims: Mapping[str, Claim], name: str
) -> NotebookNode:
    """Return a copy with text outputs set as prose, and exercises and solutions wrapped."""
    page = deepcopy(notebook)
    page.cells = [cell for cell in page.cells if not _is_papermills(cell)]
    opening = page.cells[0].source.partition("\n")[2]
    download = f"{{download}}`Download this chapter as a notebook </downloads/{name}.ipynb>`"
    number, counts = split_name(name)[0], Counter[str]()
    page.cells[0].source = f"# {numbered_title(notebook, name)}\n\n{download}\n{opening}"

    accounts = []

    def render(record: Mapping[str, Any]) -> str:
        if record["kind"] == "runs":  # These share one fold, at the end of the page.
            accounts.append(record["markdown"])
            return ""
        counts[record["kind"]] += 1
        return as_myst(record, claims, f"{number}.{counts[record['kind']]}")

    cells: list[NotebookNode] = []
    for role, group in groupby(page.cells, _role):
        body = [part for cell in group for part in _split(cell, render)]
        start, end = _WRAPPERS.get(role, ("", ""))
        cells += [new_markdown_cell(start), *body, new_markdown_cell(end)] if role else body
    if accounts:
        cells.append(new_markdown_cell(templating.render("runs", accounts=accounts)))
    page.cells = []
    # Neighbouring folds become one.
    for folded, run in groupby(
        cells, lambda cell: "hide-input" in cell.metadata.get("tags", [])
    ):
        if folded:
            source = "\n\n".join(cell.source for cell in run)
            page.cells.append(new_code_cell(source, metadata={"tags": ["hide-input"]}))
        else:
            page.cells += run
    return page


def with_differences(
    page: NotebookNode, name: str, found: list[Difference], errors: list[str]
) -> None:
    """Say at the top of a reader's own run how it differs, and list the details at the end."""
    about = {"anchor": f"differences-{name}", "found": found}
    opening = templating.render("differences", summary=summary(found), errors=errors, **about)
    page.cells.insert(1, new_markdown_cell(opening))
    if found:
        page.cells.append(new_markdown_cell(templating.render("side_by_side", **about)))


def _is_papermills(cell: NotebookNode) -> bool:
    """Whether this is one of the notices that papermill puts around a cell that raised."""
    return "papermill-error-cell-tag" in cell.metadata.get("tags", [])


def _role(cell: NotebookNode) -> str:
    return next((tag for tag in cell.metadata.get("tags", []) if tag in _WRAPPERS), "")


def _split(
    cell: NotebookNode, render: Callable[[Mapping[str, Any]], str]
) -> Iterator[NotebookNode]:
    if cell.cell_type != "code":
        # JupyterLab needs this label; in the book the fold carries it.
        cell.source = cell.source.removeprefix("*Solution.* ")
        yield cell
        return
    tags = cell.metadata.get("tags", [])
    if not {"remove-input", "injected-parameters"} & set(tags):
        yield new_code_cell(
            cell.source, metadata={"tags": [t for t in tags if t == "hide-input"]}
        )
    for output in cell.outputs:
        data = output.get("data", {})
        if RECORD in data:
            if text := render(data[RECORD]):
                yield new_markdown_cell(text)
        elif "text/markdown" in data:
            yield new_markdown_cell(data["text/markdown"])
        elif "text/latex" in data:
            yield new_markdown_cell(f"$$\n{data['text/latex'].strip('$')}\n$$")
        else:
            # The renderer drops a cell with no source, outputs and all.
            yield new_code_cell("...", outputs=[output], metadata={"tags": ["remove-input"]})
