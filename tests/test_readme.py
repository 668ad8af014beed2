import re
import shlex
from glob import glob
from pathlib import Path

import pandas as pd
import pytest

from linfuse.cli import main
from linfuse.companion.ledger import read_ledger
from linfuse.publish.scoreboard import in_words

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


def test_the_findings_are_the_front_pages_with_their_verdicts(report):
    front = (REPOSITORY / "book/index.md").read_text("utf-8")
    quoted = re.findall(r"\{\{ (finding-[\w-]+) \}\}", front)
    ledger, expected = read_ledger(), []
    for found in (report["findings"][name] for name in quoted):
        grounds = ", ".join(
            f"`{claim.id}` {claim.shown(claim.verdict)}"
            + " (fragile)" * claim.is_fragile(claim.verdict)
            for claim in map(ledger.get, found["claims"])
        )
        expected.append(f"- **{found['headline']}** {found['text']} <sub>{grounds}</sub>")
    section = README.partition("## Findings")[2].partition("##")[0]
    opening, *items = (" ".join(part.split()) for part in re.split(r"\n(?=- )", section))
    assert items == expected, "\n".join(expected)
    assert in_words([c for c in report["claims"] if c["id"][:3] != "lf."]) in opening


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
