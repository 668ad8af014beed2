"""What a reader takes away from the site: tables, notebooks, the PDF and a citation."""

import csv
import json
import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit
from zipfile import ZipFile

import nbformat
import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from linfuse.companion import evidence
from linfuse.companion.sources import chapters
from linfuse.publish.pages import for_download

pytestmark = pytest.mark.slow
TABLES = """tables => tables.map(table => [
    table.querySelector('caption a.download').href,
    [...table.tBodies[0].rows].map(row => [...row.cells].map(c => c.textContent).join(' ')),
])"""


def numbers(text):
    return [float(n) for n in re.findall(r"-?\d+(?:\.\d+)?", text.replace("−", "-"))]


def test_every_csv_holds_its_pages_numbers(browser, site, built):
    tables = []
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        for name in chapters():
            page.goto(f"{site}notebooks/{name}.html")
            tables += page.locator("table:has(caption a.download)").evaluate_all(TABLES)
    assert len(tables) >= 15
    for link, shown in tables:
        text = (built / urlsplit(link).path[1:]).read_text("utf-8")
        _, *rows = csv.reader(text.splitlines())
        assert "Interval(" not in text
        as_text = re.compile(r"−[\d.]+|[-−]?[\d.]+ \([-−\d.]+\sto\s[-−\d.]+\)")
        assert [cell for row in rows for cell in row[1:] if as_text.fullmatch(cell)] == [], link
        assert [numbers(" ".join(row)) for row in rows] == list(map(numbers, shown)), link


def test_a_downloaded_chapter_has_its_outputs_and_says_how_to_run_it(page, site, built):
    page.goto(f"{site}notebooks/01-added-error.html")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download this chapter").click()
    copy = nbformat.read(download.value.path(), 4)
    assert "jupyter lab" in copy.cells.pop(1).source
    stored = nbformat.read(chapters()["01-added-error"], 4)
    own = [cell for cell in copy.cells if not cell.source.startswith("# Parameters")]
    link = re.compile(r"\[([^]]*)\]\((?!http|#)[^)]*\.(?:md|ipynb)[^)]*\)")
    as_text = [link.sub(r"\1", cell.source) for cell in stored.cells]
    assert [cell.source for cell in own] == as_text
    assert "Run this notebook to get the figure" in json.dumps(copy)
    assert any(cell.get("outputs") for cell in copy.cells)
    assert str(built) not in json.dumps(copy)


def test_a_teacher_can_download_the_exercises_without_solutions(page, site):
    page.goto(f"{site}book/teaching.html")
    with page.expect_download() as download:
        page.get_by_role("link", name="notebooks without solutions").first.click()
    archive, answers = ZipFile(download.value.path()), set()
    assert [Path(name).stem for name in archive.namelist()] == list(chapters())
    for name in archive.namelist():
        cells = nbformat.reads(archive.read(name).decode(), 4).cells
        assert "jupyter lab" in cells[1].source
        answers |= {c.source for c in cells if "solution" in c.metadata.get("tags", [])}
    assert answers == {"# Your answer"}


def test_the_site_says_what_it_is_and_offers_its_verdicts(page, site, built):
    page.goto(f"{site}book/cite.html")
    made = json.loads((built / "claims.json").read_bytes())
    for words in ("The linfuse authors", "MIT", "CC BY 4.0", made["commit"] or made["date"]):
        expect(page.locator("article")).to_contain_text(words)
    with page.expect_download() as download:
        page.get_by_role("link", name="claims.json").click()
    assert json.loads(Path(download.value.path()).read_bytes()) == made


def test_with_the_sites_address_a_downloads_links_lead_back_to_it():
    text = "See [the guide](../book/guide.md#verdicts) and [two](02-two.ipynb)."
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(text)])
    assert for_download(notebook, "https://example.org/x").cells[0].source == (
        "See [the guide](https://example.org/x/book/guide.html#verdicts) and "
        "[two](https://example.org/x/notebooks/02-two.html)."
    )


def test_the_sites_source_installs_builds_and_offers_its_source_again(page, site, tmp_path):
    page.goto(f"{site}book/cite.html")
    expect(page.locator("article")).to_contain_text("@misc{linfuse")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the source").click()
    first = ZipFile(download.value.path())
    first.extractall(tmp_path)
    config = tmp_path / "linfuse-source/_config.yml"
    config.write_text(config.read_text().replace(' url: ""', " url: https://example.org/code"))
    run = partial(subprocess.run, check=True, cwd=tmp_path)
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation"]
    run([*pip, "--no-index", "--target", "installed", "./linfuse-source"])
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
    run([sys.executable, "-m", "linfuse", "build", "5b", "--locked"], env=environment)
    cite = (tmp_path / "_build/html/book/cite.html").read_text("utf-8")
    assert cite.count("https://example.org/code") >= 2 and "linfuse-source.zip" in cite
    again = ZipFile(tmp_path / "_build/html/linfuse-source.zip").namelist()
    for_developers = re.compile(r"linfuse-source/(tests|benchmarks|scripts|\.ci|\.github)/")
    assert again == [name for name in first.namelist() if not for_developers.match(name)]


def test_each_kind_of_evidence_has_a_reference_and_a_source(built):
    page = (built / "html/book/evidence.html").read_text("utf-8")
    kinds = set(evidence.Evidence.__subclasses__())
    assert len(kinds) >= 7
    for kind in kinds:
        assert f'_modules/linfuse/companion/evidence.html#{kind.__name__}"' in page


@pytest.fixture(scope="module")
def pdf(built, missing):
    if not (built / "linfuse.pdf").exists():
        missing("this test needs the PDF: run `make pdf` first")
    assert 'href="../linfuse.pdf"' in (built / "html/book/cite.html").read_text("utf-8")
    return [page.extract_text() for page in PdfReader(built / "html/linfuse.pdf").pages]


def test_the_pdfs_contents_lead_to_pages_with_running_heads(pdf):
    assert "linfuse" in pdf[0] and "Should you weight your ensemble?" in pdf[1]
    entries = re.findall(r"^(.+) (\d+)$", pdf[0], re.MULTILINE)
    assert len(entries) > len(chapters())
    firsts = [int(number) - 1 for _, number in entries]
    for (title, _), first, end in zip(entries, firsts, [*firsts[1:], len(pdf)]):
        bare = "".join(title.split())
        pages = ["".join(text.split()) for text in pdf[first:end]]
        assert pages[0].count(bare) >= 2 and all(bare in text for text in pages), title


def test_the_pdf_keeps_each_of_a_chapters_tables_on_one_page(pdf):
    caption = re.compile(r"^Table 5\.2\. ", re.MULTILINE)  # Code may mention the table too.
    (page,) = filter(caption.search, pdf)
    assert caption.split(page)[1].count("Control") >= 3
