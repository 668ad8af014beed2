import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from linfuse._writing import draft_folder
from linfuse.cli import main
from linfuse.publish.output_folder import publish
from linfuse.publish.parameters import longest_first, select
from linfuse.publish.pdf import find_chromium

REPOSITORY = Path(__file__).parents[2]
LEDGER = """
["lf.sum"]
chapter = "01-tiny"
statement = "One and one make two."
verdict = "confirmed"

["lf.trial"]
chapter = "01-tiny"
statement = "The effect is positive."
verdict = "consistent"
"""
SETUP = """
from linfuse.companion.chapter import Chapter
from linfuse.companion.evidence import Close, Interval, Within
book = Chapter(seed, scale)
book.check("lf.trial", Within("Effect", Interval.around(2 - seed, 1), above=0))
"""
GOOD = 'book.check("lf.sum", Close("Sum", 1 + 1, 2))'


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Build a book of one chapter, which ends in the given cell, into tmp_path/out."""
    for folder in ("book", "notebooks", "out"):
        (tmp_path / folder).mkdir()
    (tmp_path / "book/claims.toml").write_text(LEDGER)
    (tmp_path / "_toc.yml").write_text(
        "format: jb-book\nroot: book/index\nchapters:\n- file: notebooks/01-tiny"
    )
    (tmp_path / "_config.yml").write_text(
        "only_build_toc_files: true\nexecute: {execute_notebooks: 'off'}\n"
        "parse: {myst_enable_extensions: [colon_fence]}"
    )
    monkeypatch.setenv("LINFUSE_BOOK", str(tmp_path))

    def run(cell, *options, page="{{ scoreboard-lf }}"):
        (tmp_path / "book/index.md").write_text(f"# Tiny\n\n{page}\n")
        parameters = new_code_cell("seed = 0\nscale = 1.0", metadata={"tags": ["parameters"]})
        cells = [
            new_markdown_cell("# Tiny"),
            parameters,
            new_code_cell(SETUP),
            new_code_cell(cell),
        ]
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        nbformat.write(
            new_notebook(cells=cells, metadata={"kernelspec": kernel}),
            tmp_path / "notebooks/01-tiny.ipynb",
        )
        return main(["build", "--out", str(tmp_path / "out"), *options])

    return run


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def verdicts(out):
    return {
        c["id"]: c["verdict"] for c in json.loads((out / "claims.json").read_text())["claims"]
    }


@pytest.mark.slow
def test_each_kind_of_failure_leaves_the_last_good_site(build, tmp_path, capsys):
    assert build(GOOD) == 0
    assert "2 claims: 1 confirmed, 1 supported" in capsys.readouterr().out
    site = contents(tmp_path / "out")
    failures = {
        "raise RuntimeError('out of tea')": "out of tea",
        "pass": "claim lf.sum got no evidence",
        f"{GOOD}; book.read_out('All rise.', True, [1, 0])": "2 no longer holds for: All rise",
        GOOD.replace("2))", "3))"): "claim lf.sum is 'failed'",
    }
    for cell, message in failures.items():
        assert build(cell) == 1
        error = capsys.readouterr().err
        assert message in error and "01-tiny" in error
    assert build(GOOD, page="[dead](nowhere.md)") == 1
    assert "nowhere.md" in capsys.readouterr().err
    assert contents(tmp_path / "out") == site


@pytest.mark.slow
def test_a_quick_build_says_so_and_rules_on_no_experiment(build, tmp_path):
    assert build(GOOD, "--quick") == 0
    assert verdicts(tmp_path / "out") == {"lf.sum": "confirmed", "lf.trial": "not run"}
    assert "Quick build" in (tmp_path / "out/html/notebooks/01-tiny.html").read_text()


@pytest.mark.slow
def test_a_readers_seed_gets_a_report(build, tmp_path, capsys):
    assert build(GOOD, "-p", "seed", "5") == 0
    assert "lf.trial is 'not reproduced'" in capsys.readouterr().out
    assert json.loads((tmp_path / "out/claims.json").read_text())["seed"] == 5


@pytest.mark.slow
def test_a_moved_estimate_fails_until_it_is_put_on_record(build, tmp_path, capsys):
    (tmp_path / "book/claims.toml").write_text(LEDGER + "tolerance = 0.1")
    old = {"label": "Effect", "mean": 4, "low": 3, "high": 5, "n": 1}
    record = tmp_path / "book/estimates.json"
    record.write_text(json.dumps({"format": 1, "estimates": {"lf.trial": [old]}}))
    assert build(GOOD) == 1
    assert "'Effect' is 2 (1 to 3, n = 1), but the record has 4" in capsys.readouterr().err
    assert build(GOOD, "--record", "-p", "seed", "1") == 2
    assert build(GOOD, "--record") == 0
    new = [old | {"mean": 2, "low": 1, "high": 3}]
    assert json.loads(record.read_text())["estimates"] == {"lf.trial": new}
    assert '{"label": "Effect", "mean": 2' in record.read_text()
    assert (
        json.loads((tmp_path / "out/claims.json").read_text())["claims"][1]["estimates"] == new
    )


JOBS = f"""{GOOD}
def half(x):
    return x / 2
def job(k):
    return dict(value=half(k))
book.compute(job, range(3))"""


@pytest.mark.slow
def test_the_store_follows_the_chapter_and_the_build_accounts_for_it(build, tmp_path, capsys):
    def counts():
        return json.loads((tmp_path / "out/claims.json").read_bytes())["runs"]

    assert build(JOBS, "--locked") == 1 and "lacks 3 of the 3 jobs" in capsys.readouterr().err
    assert build(JOBS, "--record") == 0
    assert "01-tiny, job: training 3 jobs that are missing" in capsys.readouterr().out
    recorded = contents(tmp_path / "runs")
    assert build(JOBS.replace("/ 2", "/ 2  # Half."), "--locked", page="{{ status }}") == 0
    assert counts() == {"jobs": 3, "read": 3, "trained": 1, "compared": 1}
    for page in ("notebooks/01-tiny", "book/index"):
        assert "3 stored runs were used" in (tmp_path / f"out/html/{page}.html").read_text()
    assert build(JOBS, "--fresh", "--record") == 0 and contents(tmp_path / "runs") == recorded
    assert build(JOBS.replace("range(3)", "range(2)"), "--locked") == 1
    assert "does not use all of job-" in capsys.readouterr().err
    assert build(JOBS.replace("/ 2", "/ 4"), "--record") == 0
    assert [path.name for path in recorded if path.exists()] == ["index.json"]
    assert len(contents(tmp_path / "runs")) == 2


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize("version", [(3, 10), (3, 15)])
def test_make_refuses_a_python_that_the_pins_do_not_serve(version, tmp_path):
    for name in ("Makefile", "requirements.txt", "pyproject.toml"):
        shutil.copy(REPOSITORY / name, tmp_path)
    (tmp_path / "fake.py").write_text(
        f"import sys; sys.version_info = {version}; exec(sys.argv[2])"
    )
    command = ["make", "book", f"PYTHON={sys.executable} fake.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode and "need Python 3.11 to 3.14" in done.stderr


def test_chapters_keep_their_numbers_and_the_longest_starts_first():
    assert select(["6", "05a", "9"]) == [
        "05a-census",
        "06-added-error-as-regression",
        "09-nc-experiments",
    ]
    assert next(iter(longest_first(dict.fromkeys(select([]), {})))) == "09-nc-experiments"


@pytest.mark.skipif(not (find_chromium() or os.environ.get("CI")), reason="needs Chromium")
@pytest.mark.slow
def test_the_pdf_links_to_no_file_of_the_build(build, tmp_path):
    figure = (
        "import matplotlib.pyplot as plt\n"
        "book.figure(plt.plot([1, 2])[0].figure, 'line', 'A line.', 'It rises.')"
    )
    assert build(f"{GOOD}\n{figure}", "--pdf") == 0
    pdf = (tmp_path / "out/linfuse.pdf").read_bytes()
    assert b"/Alt (It rises.)" in pdf and b"file://" not in pdf


@pytest.mark.skipif(os.name == "nt", reason="the stand-in for Chromium is a shell script")
@pytest.mark.slow
def test_a_browser_that_never_exits_costs_only_the_pdf(build, tmp_path, monkeypatch, capsys):
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho $$ > "{tmp_path}/pid"\nexec sleep 600\n')
    browser.chmod(0o755)
    monkeypatch.setenv("CHROMIUM", str(browser))
    monkeypatch.setattr("linfuse.publish.pdf._SECONDS_TO_PRINT", 2)
    assert build(GOOD, "--pdf", page="{{ downloads }}") == 1
    assert "The site was built without the PDF" in capsys.readouterr().err
    page = (tmp_path / "out/html/book/index.html").read_text("utf-8")
    assert "has no PDF" in page and "linfuse.pdf" not in page
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))


def test_drafts_are_made_in_a_folder_with_ordinary_permissions(tmp_path):
    """On Windows, files that are moved out of a private folder stay private."""
    (tmp_path / "ordinary").mkdir()
    with draft_folder(tmp_path) as folder:
        assert folder.stat().st_mode == (tmp_path / "ordinary").stat().st_mode
    assert os.listdir(tmp_path) == ["ordinary"]


def test_a_file_that_is_in_the_way_is_not_overwritten(build, tmp_path):
    (tmp_path / "out/claims.json").write_text("mine")
    assert build(GOOD) == 2
    assert (tmp_path / "out/claims.json").read_text() == "mine"


def test_publishing_removes_only_its_own_stale_files(tmp_path):
    out = tmp_path / "out"
    (out / "html").mkdir(parents=True)
    (out / "html/CNAME").write_text("mine")
    for name in ("old", "new"):
        (tmp_path / name / "html").mkdir(parents=True)
        (tmp_path / name / "html" / name).touch()
        publish(tmp_path / name, out)
    assert sorted(os.listdir(out / "html")) == ["CNAME", "new"]


def publish_files(tmp_path, *names):
    for name in names:
        (tmp_path / "new").mkdir(exist_ok=True)
        (tmp_path / "new" / name).write_text("built")
    (tmp_path / "out").mkdir(exist_ok=True)
    publish(tmp_path / "new", tmp_path / "out")


def test_an_edited_file_is_neither_replaced_nor_deleted(tmp_path):
    publish_files(tmp_path, "edited", "stale", "kept")
    edited = tmp_path / "out/edited"
    edited.write_text("my notes")
    publish_files(tmp_path, "kept")
    assert not (tmp_path / "out/stale").exists()
    with pytest.raises(ValueError, match="edited has changed since"):
        publish_files(tmp_path, "edited", "kept")
    assert edited.read_text() == "my notes"


@pytest.fixture
def unpacked_wheel(tmp_path):
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(command, cwd=REPOSITORY, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    return tmp_path / "site"


def linfuse_from(site, *arguments):
    command, environment = (
        [sys.executable, "-m", "linfuse", *arguments],
        os.environ | {"PYTHONPATH": str(site)},
    )
    return subprocess.run(
        command, cwd=site.parent, env=environment, capture_output=True, text=True
    )


@pytest.mark.slow
def test_the_wheel_builds_a_chapter_on_a_readers_files(unpacked_wheel, tmp_path):
    assert linfuse_from(unpacked_wheel, "examples", "demo").returncode == 0
    shutil.move(
        tmp_path / "demo/validation/forest.csv", tmp_path / "demo/validation/<b>$x$.csv"
    )
    done = linfuse_from(unpacked_wheel, "build", "12", "-p", "files", "demo/validation/*.csv")
    assert done.returncode == 0, done.stderr
    found = verdicts(tmp_path / "_build")
    assert (found["lf.estimator"], found["fr.eq9"]) == ("confirmed", "not run")
    page = (tmp_path / "_build/html/notebooks/12-your-own-ensemble.html").read_text()
    assert "Partial build" in page
    assert "&lt;b&gt;$x$" in page and "<b>$x$" not in page


@pytest.mark.slow
def test_a_two_percent_fault_in_added_error_fails_the_build(unpacked_wheel):
    source = unpacked_wheel / "linfuse/theory/combiner.py"
    source.write_text(
        source.read_text().replace("float(w @ matrix @ w)", "1.02 * float(w @ matrix @ w)")
    )
    done = linfuse_from(unpacked_wheel, "build", "2", "--quick")
    assert done.returncode == 1
    assert "02-linear-combiners: claim fr.eq9 is 'failed'" in done.stderr


@pytest.mark.slow
def test_a_downloaded_chapter_that_the_build_ignores_is_pointed_out(
    build, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path / "notebooks")
    assert build("1 / 0") == 1 and "Note:" not in capsys.readouterr().out
    monkeypatch.chdir(tmp_path)
    (tmp_path / "01-tiny.ipynb").write_text("{}")
    assert build("1 / 0") == 1 and "not the copy in this folder" in capsys.readouterr().out
