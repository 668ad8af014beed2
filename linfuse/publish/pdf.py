"""The book as one PDF, printed by Chromium."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from html import escape, unescape
from pathlib import Path
from urllib.parse import unquote

from pypdf import PdfReader

from linfuse._home import BuildError
from linfuse.publish.scheduler import stop
from linfuse.publish.site import render

_CHAPTER = re.compile(
    r'id="document-[^"]*"></span>\s*<section[^>]* id="([^"]*)">.*?<h\d>(.*?)</h\d>', re.DOTALL
)
_LEFT_OUT = ", ".join(
    [
        ".scoreboard details",  # The chapters have the same evidence.
        ".scoreboard tr:has(.definition, .redrawn)",  # These claim nothing.
        "#status-of-this-build table:has(tr:nth-child(15))",  # Each chapter's and job's log.
    ]
)
# Printing the whole book takes about half a minute on an idle machine.
_SECONDS_TO_PRINT = 600
_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
_OFFLINE = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
)


def find_chromium() -> str | None:
    """Return the browser that $CHROMIUM names, or one on the PATH."""
    names = [os.environ["CHROMIUM"]] if "CHROMIUM" in os.environ else _BROWSERS
    return next(filter(None, map(shutil.which, names)), None)


def print_pdf(site: Path, browser: str) -> Path:
    """Print the staged sources with solutions and verdicts unfolded, and return the PDF."""
    output = render(site, "singlehtml")
    target = output / "print.pdf"
    # The root page lies in book/, but refers to everything as if it lay at the top.
    html = (output / "book" / "index.html").read_text(encoding="utf-8")
    html = re.sub(r'<details (?=class="(solution|checks))', "<details open ", html)
    html = re.sub(r'href="[^":]*#([^"#]+)"', r'href="#\1"', html)
    html = re.sub(r'(src|href)="\.\./', r'\1="', html)
    # Figures and downloads link to files that the PDF's reader does not have.
    html = re.sub(r'(<a [^>]*)href="(?!#|https?:)[^"]*"', r"\1", html)
    # A second printing has the page numbers that the first one revealed.
    pages: dict[str, int] = {}
    for _ in range(2):
        (output / "print.html").write_text(_paginated(html, pages), encoding="utf-8")
        _print(output / "print.html", browser, target)
        reader = PdfReader(target)
        places = reader.named_destinations.items()
        pages = {
            unquote(name).lstrip("/"): (reader.get_destination_page_number(at) or 0) + 1
            for name, at in places
        }
    return target


def _paginated(html: str, pages: Mapping[str, int]) -> str:
    """Put a Contents after the first heading, and each chapter's title above its pages."""
    entries, styles = [], []
    for at, (name, heading) in enumerate(_CHAPTER.findall(html)):
        title = unescape(re.sub(r"<a .*|<[^>]*>", "", heading))
        entries.append(
            f'<li><a href="#{name}">{escape(title)}</a><span>{pages.get(name, "")}</span></li>'
        )
        head = json.dumps(title, ensure_ascii=False)
        # Another page's subsection may have the same id, but follows no such span.
        start = f'span[id^="document-"]:has(+ [id="{name}"])'
        styles.append(
            f"{start}, {start} + section {{ page: c{at} }} "
            f"@page c{at} {{ @top-center {{ content: {head} }} }}"
        )
    contents = (
        '<nav class="print-contents"><h1>linfuse</h1><h2>Contents</h2>'
        f"<ul>{''.join(entries)}</ul></nav>"
    )
    style = f"<style>{' '.join(styles)} {_LEFT_OUT} {{ display: none !important }}</style>"
    return re.sub(r"<article[^>]*>", lambda tag: tag[0] + style + contents, html, count=1)


def _print(page: Path, browser: str, target: Path) -> None:
    # Headless Chromium makes a temporary profile. With --user-data-dir, it is reported not to
    # exit on macOS.
    command = [browser, "--headless", "--disable-gpu", *_OFFLINE, "--no-pdf-header-footer"]
    command += ["--virtual-time-budget=120000", "--generate-pdf-document-outline"]
    command += [f"--print-to-pdf={target}", page.as_uri()]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        command.append("--no-sandbox")
    target.unlink(missing_ok=True)
    # A file and not a pipe, which the browser's child processes could hold open.
    log = page.with_suffix(".log")
    with log.open("wb") as file:
        process = subprocess.Popen(command, stdout=file, stderr=file)
    try:
        process.wait(_SECONDS_TO_PRINT)
    except subprocess.TimeoutExpired:
        raise BuildError(
            f"Chromium did not finish printing the book in {_SECONDS_TO_PRINT} seconds."
        ) from None
    finally:
        if process.returncode is None:
            stop(process)
    if process.returncode or not target.exists():
        said = log.read_text("utf-8", "replace").strip()
        raise BuildError(f"Chromium could not print the book.\n{said}")
