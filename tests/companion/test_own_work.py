"""A reader's own data, parameters and chapters."""

import json
import re
from html import unescape

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from linfuse._home import BuildError, root
from linfuse.cli import main
from linfuse.companion.intervals import Interval, spelt_out
from linfuse.companion.pins import read_pins
from linfuse.publish.scheduler import execute

QUESTIONS = ["12a-weighting-on-your-data", "12b-nc-on-your-data"]


@pytest.fixture
def loans(tmp_path):
    """Text columns, gaps of several kinds and a rare class, with Markdown in the names."""
    rng = np.random.default_rng(0)
    income, job = rng.normal(size=400), rng.choice(["clerk", "nurse", "", "?"], 400)
    risk = income + (job == "clerk") + rng.normal(0, 0.3, 400)
    table = pd.DataFrame({"loan_id": range(400), "name": [f"n{at}" for at in range(400)]})
    table["income"], table["*job*"] = (
        np.where(rng.random(400) < 0.1, "NA", income.round(2)),
        job,
    )
    table["fate"] = np.where(risk > np.quantile(risk, 0.95), "<b>lost", "paid")
    table.to_csv(tmp_path / "loans.csv", index=False)
    return tmp_path / "loans.csv"


@pytest.mark.slow
def test_each_question_ends_in_an_answer_about_the_readers_file(loans, tmp_path):
    parameters = dict.fromkeys(QUESTIONS, {"data": str(loans), "scale": 0.1})
    for run in execute(parameters, tmp_path, tmp_path):
        shown = json.dumps([cell.get("outputs") for cell in run.notebook.cells])
        assert (
            "400 rows and 2 features" in shown and "<b>" not in shown and "Heart" not in shown
        )
        answer = unescape(run.notebook.cells[-1].outputs[0].data["text/markdown"])
        assert "On <code>loans.csv</code>," in answer and "rarest class" in answer
        assert re.search(r"\d points \(95% interval: .?[\d.]+ to .?[\d.]+\)", answer)


@pytest.mark.slow
def test_leaks_do_not_flatter_either_question_in_the_readers_metric(tmp_path):
    """The features are noise, so no honest model has a balanced error far from a half."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(120, 6))).add_prefix("x").loc[np.arange(480) // 4]
    table["kind"] = np.where(table.index < 60, "ash", "oak")
    table.insert(0, "serial", np.arange(480))
    table.insert(1, "code", table.kind.str.upper())
    table.to_csv(tmp_path / "leaky.csv", index=False)
    given = {"data": str(tmp_path / "leaky.csv"), "scale": 0.1, "metric": "balanced_error"}
    for run in execute(dict.fromkeys(QUESTIONS, given), tmp_path, tmp_path):
        answer = run.notebook.cells[-1].outputs[0].data["text/markdown"]
        assert float(re.search(r"a loss of ([\d.]+) in balanced error", answer)[1]) > 38


def test_on_one_of_the_books_sets_the_nc_notebook_finds_what_the_book_did(built):
    page = (built / "html/notebooks/12b-nc-on-your-data.html").read_text("utf-8")
    pins = {pin["label"]: pin for pin in read_pins()["lf.capacity"]}
    for rival in ("independent training", "one large network"):
        pin = pins[f"Heart: Gain over {rival}"]
        assert spelt_out(Interval(pin["mean"], pin["low"], pin["high"]), "points") in page


@pytest.mark.slow
@pytest.mark.parametrize("name", ["01-added-error", "12-your-own-ensemble"])
def test_an_unknown_parameter_stops_the_run(name, tmp_path):
    with pytest.raises(BuildError, match="There is no parameter 'grup', only"):
        list(execute({name: {"grup": "patient"}}, tmp_path, tmp_path))


@pytest.mark.slow
def test_the_guides_chapter_can_be_added_to_a_copy(tmp_path, monkeypatch):
    guide = (root() / "book/guide.md").read_text("utf-8").partition("## Your own chapter")[2]
    claim, cell = re.findall(r"```\w+\n(.*?)```", guide, re.DOTALL)
    assert main(["notebooks", str(tmp_path / "mine")]) == 0
    monkeypatch.chdir(tmp_path / "mine")
    with open("book/claims.toml", "a") as ledger:
        ledger.write(f"\n{claim}")
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    cells = [new_markdown_cell("# Boosting"), new_code_cell(cell)]
    nbformat.write(
        new_notebook(cells=cells, metadata={"kernelspec": kernel}), "13-boosting.ipynb"
    )
    assert main(["build", "13"]) == 0
    page = (tmp_path / "mine/_build/html/notebooks/13-boosting.html").read_text("utf-8")
    assert re.search(r"confirmed</strong>\s*<strong>Added to this copy", page)
