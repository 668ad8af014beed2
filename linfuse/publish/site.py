"""Laying out the book's sources and rendering them with Jupyter Book."""

import json
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import nbformat
import yaml

from linfuse._home import BuildError, root
from linfuse.companion.ledger import Claim
from linfuse.companion.sources import chapters
from linfuse.publish import pages, summaries
from linfuse.publish.archive import EXERCISES, write_exercises
from linfuse.publish.edits import Difference
from linfuse.publish.links import Links
from linfuse.publish.scheduler import Run, child_environment, python
from linfuse.publish.scoreboard import Scoreboard
from linfuse.publish.search import add_prose_to_search

# Jupyter Book always loads Thebe, twice, though the book has no live kernel. It also
# numbers the captions, which have their chapter's numbers already.
_UNWANTED = re.compile(
    r"<script[^>]*>const THEBE_JS_URL.*?</script>|<script[^>]*thebe\.js[^>]*></script>"
    r'|<span class="caption-number">.*?</span>',
    re.DOTALL,
)
_CITE_PAGE = "LINFUSE-CITE-PAGE"
_NOT_RUN_CHAPTER = (
    ":::{warning}\nThis chapter was not run in this build, so it shows no results.\n:::"
)


def stage(
    site: Path,
    runs: Sequence[Run],
    claims: Mapping[str, Claim],
    built: Mapping[str, Any],
    banner: str,
    pdf: bool,
    differences: Mapping[str, list[Difference]],
) -> None:
    """Write the site's sources. `built` is the build's report; `banner` tops each page.

    `differences` has the chapters that are a reader's own run.
    """
    shutil.copytree(root() / "book", site / "book", copy_function=shutil.copyfile)
    executed = {run.name: run for run in runs}
    notebooks = {
        name: executed[name].notebook if name in executed else nbformat.read(path, 4)
        for name, path in chapters().items()
    }
    edition = summaries.edition(built)
    repository, address = _configure(site, banner, edition)
    _write_contents(site, notebooks)
    board = Scoreboard(claims, built)
    generated = board.snippets() | summaries.snippets(built, repository, pdf)
    (site / "book" / "_static").mkdir(exist_ok=True)
    index = f"window.CLAIMS = {json.dumps(board.search_index())};"
    (site / "book" / "_static" / "claims.js").write_text(index, encoding="utf-8")
    style = f':root {{ --edition: "linfuse. {edition}"; }}'  # For printed pages.
    (site / "book" / "_static" / "edition.css").write_text(style, encoding="utf-8")
    (site / "notebooks").mkdir()
    (site / "downloads").mkdir()
    write_exercises(site / "downloads" / EXERCISES, address)

    links = Links(
        (cell.source for notebook in notebooks.values() for cell in notebook.cells),
        map(Path.read_bytes, (site / "book").glob("*.bib")),
    )
    for name, path in chapters().items():
        notebook = notebooks[name]
        nbformat.write(pages.for_download(notebook, address), site / "downloads" / path.name)
        page = pages.chapter_page(notebook, claims, name)
        for cell in page.cells:
            if cell.cell_type == "markdown":
                cell.source = links.linked(cell.source)
        if name not in executed:
            page.cells.insert(1, nbformat.v4.new_markdown_cell(_NOT_RUN_CHAPTER))
        if name in differences:
            pages.with_differences(page, name, differences[name], executed[name].errors())
        nbformat.write(page, site / "notebooks" / path.name)

    snippets = dict(generated)
    for record in (
        r for run in runs for r in run.records("figure", "table", "download", "finding")
    ):
        if record["name"] in snippets:
            raise BuildError(f"Two figures, tables or findings are called {record['name']!r}.")
        snippets[record["name"]] = pages.as_myst(record, claims)
        if "file" in record:
            pages.save_download(record, site)

    def fill(placeholder: re.Match[str]) -> str:
        if placeholder[1] not in snippets and not banner:
            raise BuildError(f"A page quotes {placeholder[0]}, which no chapter provides.")
        return snippets.get(
            placeholder[1], "*(This result is from a chapter that was not run.)*"
        )

    for path in (site / "book").glob("*.md"):
        text = re.sub(r"(?<!`)\{\{ ([\w-]+) \}\}", fill, path.read_text(encoding="utf-8"))
        path.write_text(links.linked(text), encoding="utf-8")


def _configure(site: Path, banner: str, edition: str) -> tuple[str, str]:
    """Write the settings. Return the repository's address and the site's."""
    config = yaml.safe_load((root() / "_config.yml").read_bytes())
    sphinx = config.setdefault("sphinx", {}).setdefault("config", {})
    sphinx.setdefault("html_theme_options", {})["announcement"] = banner
    sphinx["html_theme_options"]["extra_footer"] = (
        f"<p>{edition}. Code: MIT. Text: CC BY 4.0. "
        f'<a href="{_CITE_PAGE}">Cite, source and downloads</a>.</p>'
    )
    (site / "_config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")
    address = config.get("html", {}).get("baseurl") or ""
    return config.get("repository", {}).get("url") or "", address


def _write_contents(site: Path, notebooks: Mapping[str, nbformat.NotebookNode]) -> None:
    """Write the table of contents, with each `{title}` replaced by that chapter's title."""
    toc = yaml.safe_load((root() / "_toc.yml").read_bytes())
    # A reader's own chapter needs no entry in the contents.
    if added := [
        {"file": f"notebooks/{name}"} for name in notebooks if f"/{name}'" not in str(toc)
    ]:
        toc.setdefault("parts", []).append({"caption": "Added to this copy", "chapters": added})
    parents = [entry for part in toc.get("parts", []) for entry in part["chapters"]]
    children = [entry for parent in parents for entry in parent.get("sections", [])]
    for entry in (*parents, *children):
        name = entry["file"].removeprefix("notebooks/")
        if "title" in entry and name in notebooks:
            title = pages.numbered_title(notebooks[name], name)
            entry["title"] = entry["title"].replace("{title}", title)
    (site / "_toc.yml").write_text(yaml.safe_dump(toc), encoding="utf-8")


def render(site: Path, builder: str = "html") -> Path:
    """Render the staged sources, with warnings as errors, and return the output folder."""
    command = [*python("from jupyter_book.cli.main import main; main()"), "build"]
    command += [str(site), "--builder", builder, "--warningiserror", "--keep-going", "--quiet"]
    done = subprocess.run(
        command, env=child_environment(), capture_output=True, encoding="utf-8"
    )
    if done.returncode:
        raise BuildError(f"Jupyter Book could not render the pages.\n{done.stderr.strip()}")
    output = site / "_build" / builder
    # The theme's download button should give the notebook, not the page made from it.
    for path in (output / "_sources" / "notebooks").glob("*.ipynb"):
        shutil.copyfile(site / "downloads" / path.name, path)
    if (output / "search.html").exists():
        add_prose_to_search(output)
    for path in output.rglob("*.html"):
        html = _UNWANTED.sub("", path.read_text(encoding="utf-8"))
        up = "../" * (len(path.relative_to(output).parts) - 1)
        path.write_text(html.replace(_CITE_PAGE, f"{up}book/cite.html"), encoding="utf-8")
    return output
