import re
import shlex
from glob import glob
from pathlib import Path

import pandas as pd
import pytest

from linfuse.cli import main
from linfuse.companion.ledger import read_ledger
from scripts.renew_readme import END, FRAGILE, START, renewed

REPOSITORY = Path(__file__).parents[1]
README = (REPOSITORY / "README.md").read_text(encoding="utf-8")


def test_the_library_example_prints_what_its_comments_say(capsys):
    (code,) = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"  # (.*)", code)


def test_the_commands_blend_the_example_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in re.findall(r"^linfuse ((?:examples|compare|blend) .*)", README, re.MULTILINE):
        words = [name for word in shlex.split(line) for name in sorted(glob(word)) or [word]]
        assert main(words) == 0
    blended = pd.read_csv("blend.csv", index_col="id")
    assert list(blended.index) == list(pd.read_csv("demo/new/bayes.csv").id)
    assert list(blended.sum(axis=1)) == pytest.approx([1] * len(blended))


def test_the_links_lead_to_files():
    targets = re.findall(r'(?:\]\(|src=")([^)"#]+)', README)
    assert targets and [path for path in targets if not (REPOSITORY / path).exists()] == []


def test_the_findings_are_the_front_pages(report):
    assert renewed(README, report) == README, "Run `python -m scripts.renew_readme`."


def test_renewing_replaces_only_the_findings_and_marks_a_fragile_one():
    front = (REPOSITORY / "book/index.md").read_text("utf-8")
    names = re.findall(r"\{\{ (finding-[\w-]+) \}\}", front)
    findings = {name: {"headline": name, "text": "It gains.", "claims": []} for name in names}
    findings[names[0]]["claims"] = ["lf.shaky"]
    held = {"id": "fr.eq2", "verdict": "confirmed", "recorded": ["confirmed"], "correction": ""}
    report = {"findings": findings, "claims": [held, {"id": "lf.shaky", "fragile": True}]}
    text = " ".join(renewed(f"Before {START} stale {END} after", report).split())
    assert text.startswith(f"Before {START} - **{names[0]}** It gains.{FRAGILE} - **")
    assert text.endswith(f"we checked 1 claim. Of these, 1 held. {END} after")
    assert text.count("It gains.") == len(names) and text.count(FRAGILE) == 1
    assert "stale" not in text


def test_no_claim_is_named_by_its_id():
    assert [claim for claim in read_ledger() if claim in README] == []


def test_the_picture_is_the_books(built, report):
    def labels_and_lines(path):
        svg = path.read_text("utf-8")
        lines = re.findall(r'<g id="line2d_\d+">\s*<path d="([^"]*)"', svg)
        points = re.findall(r"[\d.]+", " ".join(lines))
        return re.findall("<!-- (.*) -->", svg), list(map(float, points))

    labels, points = labels_and_lines(REPOSITORY / "book/census.svg")
    assert len(points) > 50
    assert labels_and_lines(built / "html/_images/census.svg") == (
        labels,
        pytest.approx(points, abs=1.5),
    )
