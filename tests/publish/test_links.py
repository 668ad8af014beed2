"""Mentions of equations and publications become links, in prose alone."""

import re

import pytest

from linfuse._home import root
from linfuse.publish.links import Links

EQUATION = "$$\nE = 1. \\tag{FR 9*}\n$$"
REFERENCES = """
@misc{tumer, author = {K. Tumer and J. Ghosh}, year = 1996}
@misc{tino, author = {P. Tiňo}, year = 2005}
@misc{abe, author = {T. de Abe and G. Pleiss and X. Yu}, year = 2022}
@misc{alone, author = {T. Abe}, year = 2022}
@book{edited, editor = {J. Kittler and F. Roli}, year = 2000}
@misc{anonymous, title = {No author, and no year}}
"""
LINKS = Links([f"$$\nx\n$$\n\nThen\n\n{EQUATION}"], [REFERENCES.encode()])


def test_mentions_become_links():
    assert LINKS.linked(
        "By FR 9, not FR 90. **Fumera and Roli, Eq. 9.** Tumer and Ghosh (1996), "
        "Abe and colleagues (2022), Abe (2024), Tiňo (2005)."
    ) == (
        "By [FR 9](#eq-fr-9), not FR 90. **[Fumera and Roli, Eq. 9](#eq-fr-9).** "
        "Tumer and Ghosh ({cite:year}`tumer`), "
        "Abe and colleagues ({cite:year}`abe`), Abe (2024), Tiňo ({cite:year}`tino`)."
    )


def test_an_author_alone_and_with_others_are_two_entries():
    assert LINKS.linked("Abe (2022); Abe, Pleiss and Yu (2022)") == (
        "Abe ({cite:year}`alone`); Abe, Pleiss and Yu ({cite:year}`abe`)"
    )


def test_editors_stand_in_for_authors():
    assert LINKS.linked("Kittler and Roli (2000)") == "Kittler and Roli ({cite:year}`edited`)"


def test_the_bibliography_has_no_character_that_stops_latex():
    text = (root() / "book/references.bib").read_text("utf-8")
    assert [line for line in text.splitlines() if re.search(r"(?<!\\)[&%#]", line)] == []


@pytest.mark.parametrize(
    "text", ["## On FR 9", "`FR 9`", "[See FR 9](x.md)", ':alt: "FR 9"', "```\nFR 9\n```"]
)
def test_what_is_not_prose_is_left_alone(text):
    assert LINKS.linked(text) == text


def test_each_statement_gets_its_label():
    text = f"$$\nx\n$$\n\nThen\n\n{EQUATION}"
    assert LINKS.linked(text) == text.replace(EQUATION, f"(eq-fr-9)=\n{EQUATION}")
