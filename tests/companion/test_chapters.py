"""The chapters as they are stored, and what is on record about them."""

import ast
import json
import re
import subprocess
import symtable
import sys
import tomllib
from functools import partial
from itertools import takewhile

import pandas as pd
import pytest
import yaml

from linfuse._home import root
from linfuse.cli.arguments import parser
from linfuse.companion.ledger import Claim, read_ledger, seed_verdicts
from linfuse.companion.pins import read_pins
from linfuse.companion.sources import chapters
from linfuse.publish.parameters import select, split_name
from linfuse.publish.scoreboard import count_changes, kinds_of_check
from linfuse.store.files import read_index

each_chapter = pytest.mark.parametrize("path", chapters().values(), ids=chapters())
EXPERIMENTS = {name: claim for name, claim in read_ledger().items() if claim.experimental}
HIDING = {"hide-input", "remove-input"}


def cells_of(path):
    cells = json.loads(path.read_bytes())["cells"]
    return [cell | {"tags": cell["metadata"].get("tags", [])} for cell in cells]


def code_of(path):
    return [cell for cell in cells_of(path) if cell["cell_type"] == "code"]


@each_chapter
def test_a_chapter_is_stored_clean_and_has_exercises(path):
    cells = cells_of(path)
    tags = [tag for cell in cells for tag in cell["tags"]]
    assert not any(cell.get("outputs") for cell in cells)
    assert tags.count("parameters") == 1
    if "-on-your-data" in path.name:
        return  # These are tools, and not lessons.
    assert 1 <= tags.count("exercise") <= 3
    assert any(cell["cell_type"] == "code" and "solution" in cell["tags"] for cell in cells)


@each_chapter
def test_the_work_is_in_view(path):
    for cell in code_of(path):
        source = "".join(cell["source"])
        if HIDING & set(cell["tags"]):
            assert "book.check(" not in source and "book.compute(" not in source, source
        assert "Parallel(" not in source, source


@each_chapter
def test_every_condition_of_a_sentence_has_a_name(path):
    texts = {"book.read_out": 1, "book.finding": 2}  # How many arguments are not conditions.
    unnamed = [
        ast.unparse(condition)
        for cell in code_of(path)
        for call in ast.walk(ast.parse("".join(cell["source"])))
        if isinstance(call, ast.Call) and ast.unparse(call.func) in texts
        for condition in call.args[texts[ast.unparse(call.func)] :]
    ]
    assert unnamed == []


def globals_of(table):
    """Yield each global name of a cell, from its functions and comprehensions too."""
    yield from (symbol for symbol in table.get_symbols() if symbol.is_global())
    for inner in table.get_children():
        yield from globals_of(inner)


def hidden_names_in_view(cells):
    """Return the names that a visible cell uses and that only hidden cells have defined."""
    # Every chapter has these three, and the guide explains them.
    hidden, visible, found = set(), {"book", "seed", "scale"}, set()
    for cell in cells:
        symbols = list(globals_of(symtable.symtable("".join(cell["source"]), "cell", "exec")))
        assigned = {symbol.get_name() for symbol in symbols if symbol.is_assigned()}
        if HIDING & set(cell["tags"]):
            hidden |= assigned
        else:
            visible |= assigned
            used = {symbol.get_name() for symbol in symbols if symbol.is_referenced()}
            found |= used & (hidden - visible)
    return sorted(found)


def test_a_hidden_helper_is_noticed_but_an_import_or_an_argument_is_not():
    hidden = {"source": "import os\ndef helper(): pass\nx = 1", "tags": ["hide-input"]}
    visible = {"source": "def job(x): return helper(os, x)", "tags": []}
    assert hidden_names_in_view([hidden, visible]) == ["helper"]


@each_chapter
def test_no_visible_cell_depends_on_a_hidden_one(path):
    assert hidden_names_in_view(code_of(path)) == []


@each_chapter
def test_a_chapter_opens_with_its_question_its_answer_and_what_to_read_first(path):
    cells = takewhile(lambda cell: cell["cell_type"] == "markdown", cells_of(path))
    _, *paragraphs = "\n\n".join("".join(cell["source"]) for cell in cells).split("\n\n")
    openings = [re.match(r"(\*\*.*?\*\*)?", text)[0] for text in paragraphs[:3]]
    assert openings == ["**Question.**", "**Answer.**", "**Read first.**"]


def test_every_link_to_the_glossary_has_its_entry():
    glossary = (root() / "book/glossary.md").read_text("utf-8")
    headings = re.findall(r"^#+ (.*)", glossary, re.MULTILINE)
    anchors = {re.sub(r"[^\w-]", "", text.lower().replace(" ", "-")) for text in headings}
    links = {
        (path.name, anchor)
        for path in (*chapters().values(), *(root() / "book").glob("*.md"))
        for anchor in re.findall(r"glossary\.md#([\w-]+)", path.read_text("utf-8"))
    }
    assert links and sorted(link for link in links if link[1] not in anchors) == []


def test_each_lettered_chapter_is_listed_under_its_parent():
    toc = yaml.safe_load((root() / "_toc.yml").read_bytes())
    nested = {
        section["file"]: parent["file"]
        for part in toc["parts"]
        for parent in part["chapters"]
        for section in parent.get("sections", [])
    }
    for name in (name for name in chapters() if name[2] != "-"):
        assert nested[f"notebooks/{name}"].startswith(f"notebooks/{name[:2]}-")


@each_chapter
def test_a_chapter_refuses_misspelt_parameters(path):
    text = path.read_text("utf-8")
    assert "book.refuse_unknown_parameters()" in text


def test_every_experiment_is_pinned_and_has_a_line_for_its_seeds():
    assert read_pins().keys() == seed_verdicts().keys() == EXPERIMENTS.keys()
    assert all(claim.tolerance for claim in EXPERIMENTS.values())


def test_the_criteria_that_are_easy_to_pass_have_their_controls(report):
    cheap = "zb.table2.", "lf.table2-map", "lf.census.eq9"
    claims = [c for c in report["claims"] if c["id"].startswith(cheap) and "estimates" in c]
    assert len(claims) == 6
    assert all("controls" in item for claim in claims for item in claim["evidence"])


def test_each_equation_is_checked_both_ways(report):
    equations = [c for c in report["claims"] if re.fullmatch(r"..\.eq\d+", c["id"])]
    checked = {c["id"]: kinds_of_check(c) for c in equations if c["verdict"] != "definition"}
    assert len(checked) > 15
    assert [name for name, kinds in checked.items() if len(kinds) < 2] == []


def test_changed_criteria_are_counted_apart_from_added_runs():
    claim = partial(Claim, "lf.made-up", "01-added-error", "A claim.")
    text = count_changes(
        [
            claim("consistent", revised="it was looser.", extended="more runs."),
            claim("consistent", revised="it was stricter."),
            claim("inconclusive", extended="more runs."),
            claim("confirmed"),
            EXPERIMENTS["lf.model-smooth"],  # Unchanged, and run with five seeds.
        ]
    )
    assert re.findall(r"\d+", text) == ["4", "2", "1", "1", "4"]
    only_extended = count_changes([claim("inconclusive", extended="more runs.")])
    assert re.findall(r"\d+", only_extended) == ["1", "0", "1", "0", "1"]


def test_no_note_sends_the_reader_to_the_chapter_that_shows_it():
    for name, claim in read_ledger().items():
        number, _ = split_name(claim.chapter)
        assert not re.search(rf"[Cc]hapter {number}\b", claim.note), name


def test_each_open_or_fragile_verdict_says_what_would_settle_it():
    for name, claim in EXPERIMENTS.items():
        is_open = claim.verdict in ("inconclusive", "untestable")
        assert bool(claim.to_settle) == (is_open or claim.is_fragile(claim.verdict)), name


def test_each_figure_in_a_finding_stands_in_its_evidence(report):
    def figures(text):
        return set(re.findall(r"\d+\.\d+|(?<![\d.])\d+ to \d+(?=\))", text))

    claims, strays = {claim["id"]: claim for claim in report["claims"]}, {}
    for name, found in report["findings"].items():
        grounds = [claims[claim] for claim in found["claims"]]
        if any("estimates" in claim for claim in grounds):
            shown = str([(c["evidence"], c.get("beside"), c["printed"]) for c in grounds])
            strays[name] = figures(found["text"]) - figures(shown)
    assert len(strays) > 20 and {name: left for name, left in strays.items() if left} == {}


@pytest.mark.parametrize("name", ["05a-census", "09-nc-experiments"])
def test_a_long_experiment_explains_its_code(name):
    cells = [cell for cell in cells_of(chapters()[name]) if not cell["tags"]]
    prose, code = (
        "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == kind)
        for kind in ("markdown", "code")
    )
    assert len(prose.split()) >= 8 * sum(map(bool, code.splitlines()))


def test_the_targets_are_set_against_the_benchmarks_on_record():
    script = (
        "from benchmarks.targets import targets; print(targets().to_csv(index=False), end='')"
    )
    found = subprocess.check_output([sys.executable, "-c", script], cwd=root(), text=True)
    assert found == (root() / "book/measurements/targets.csv").read_text("utf-8")


def test_every_experiments_conclusions_name_their_claims(report):
    assert [name for name, found in report["findings"].items() if not found["claims"]] == []
    for chapter in {claim.chapter for claim in EXPERIMENTS.values()}:
        sources = ["".join(cell["source"]) for cell in cells_of(chapters()[chapter])]
        (ending,) = sources[sources.index("## What we learnt") + 1 :]
        assert ending.count("book.finding(") == ending.count("claims=") > 0, chapter


def test_each_planted_fault_fits_the_source_and_is_on_the_page():
    faults = tomllib.loads((root() / "benchmarks/faults.toml").read_text("utf-8"))["fault"]
    for fault in (fault for fault in faults if fault["file"].endswith((".py", ".ipynb"))):
        assert (root() / fault["file"]).read_text("utf-8").count(fault["was"]) == 1
    table = pd.read_csv(root() / "book/measurements/faults.csv")
    assert list(table["Fault"]) == [fault["what"] for fault in faults]


def test_the_store_is_small_and_holds_just_what_its_index_lists():
    files = list((root() / "runs").iterdir())
    assert {path.name for path in files} == {"index.json", *(f"{n}.npz" for n in read_index())}
    assert sum(path.stat().st_size for path in files) <= 30e6


def test_the_weekly_run_trains_every_chapter_that_has_jobs():
    workflow = yaml.safe_load((root() / ".github/workflows/book.yml").read_bytes())
    with_jobs = [name for name, path in chapters().items() if b".compute(" in path.read_bytes()]
    assert select(workflow["jobs"]["fresh"]["strategy"]["matrix"]["chapter"]) == with_jobs


def test_the_workflow_tries_the_commands_on_windows_and_macos():
    job = yaml.safe_load((root() / ".github/workflows/book.yml").read_bytes())["jobs"][
        "portable"
    ]
    assert job["strategy"]["matrix"]["system"] == ["windows-latest", "macos-latest"]
    commands = [step["run"].split() for step in job["steps"] if "run" in step]
    parsed = [parser().parse_args(words[1:]) for words in commands if words[0] == "linfuse"]
    assert [args.command for args in parsed] == ["examples", "compare", "blend", "build"]
