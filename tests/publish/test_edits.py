"""A reader's copy of the chapters: changed, or without its solutions."""

import json
import subprocess
import sys

import nbformat
import pytest

from linfuse.cli import main
from linfuse.companion.sources import chapters
from linfuse.publish.edits import is_edited


@pytest.fixture
def copy(tmp_path, monkeypatch):
    """Copy the chapters out, and make that copy the book."""

    def make(*options):
        assert main(["notebooks", str(tmp_path / "mine"), *options]) == 0
        monkeypatch.setenv("LINFUSE_BOOK", str(tmp_path / "mine"))
        return tmp_path / "mine"

    return make


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def test_only_other_code_or_other_printed_values_count_as_an_edit(copy):
    assert not any(map(is_edited, chapters()))
    mine, first = copy(), "01-added-error"
    edit(chapters()[first], "**Question.**", "**My question.**")
    assert not any(map(is_edited, chapters()))
    edit(chapters()[first], "sd = 0.02", "sd = 0.2")
    assert list(filter(is_edited, chapters())) == [first]
    edit(mine / "book/claims.toml", "printed.weight = 0.1", "printed.weight = 0.2")
    assert all(map(is_edited, chapters()))


@pytest.mark.slow
def test_a_changed_constant_gives_a_page_and_a_report(copy, tmp_path, capsys):
    copy()
    chapter = chapters()["07-ambiguity-and-diversity"]
    edit(chapter, "SAMPLE_ROWS = 10, 3, 500", "SAMPLE_ROWS = 10, 3, 100")
    edit(chapter, '"name": "python3"', '"name": "my-own-kernel"')
    assert main(["build", "7", "--out", str(tmp_path / "out")]) == 0
    said = capsys.readouterr().out
    assert "Estimate `zb.diversity-dilemma`" in said and "Sentence\n    book:  " in said
    page = (tmp_path / "out/html/notebooks" / f"{chapter.stem}.html").read_text("utf-8")
    assert "This is your own run" in page and "Your run compared with the book" in page


@pytest.mark.slow
def test_a_refuted_check_and_a_cell_that_raises_still_give_a_page(copy, tmp_path, capsys):
    copy()
    chapter = chapters()["01-added-error"]
    edit(chapter, "sd = 0.02", "sd = 0.3")
    edit(chapter, "shifts = np.linspace(-1.2,", "shifts = np.linspace(no_such_name,")
    assert main(["build", "1", "--out", str(tmp_path / "out")]) == 1
    said = capsys.readouterr()
    assert "Verdict `fr.eq3`\n    book:  confirmed\n    yours: failed" in said.out
    assert "NameError: name 'no_such_name'" in said.err
    page = (tmp_path / "out/html/notebooks/01-added-error.html").read_text("utf-8")
    assert "A cell failed" in page and "What we learnt" in page


def test_without_solutions_each_exercise_has_an_empty_cell_and_no_name_is_lost(copy):
    mine = copy("--no-solutions")
    for path in chapters().values():
        nbformat.validate(nbformat.read(path, 4))
        cells = json.loads(path.read_bytes())["cells"]
        tagged = [(cell["metadata"].get("tags", []), cell["source"]) for cell in cells]
        answers = [source for tags, source in tagged if "solution" in tags]
        assert answers == [["# Your answer"]] * sum("exercise" in tags for tags, _ in tagged)
    assert not any(map(is_edited, chapters()))
    assert "{dropdown}" not in (mine / "book/lab-answers.md").read_text("utf-8")
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F821", mine]
    subprocess.run(command, check=True)


@pytest.mark.slow
def test_a_chapter_without_its_solutions_builds(copy, tmp_path):
    copy("--no-solutions")
    assert main(["build", "5", "--locked", "--out", str(tmp_path / "out")]) == 0
    page = (tmp_path / "out/html/notebooks/05-weighting-experiment.html").read_text("utf-8")
    assert page.count("# Your answer") == page.count('class="solution"') > 0
