import re
import shlex
from glob import glob
from pathlib import Path

import pandas as pd
import pytest

from linfuse.cli import main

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
    targets = re.findall(r'(?:\]\(|src=")([^)"]+)', README)
    assert targets and [path for path in targets if not (REPOSITORY / path).exists()] == []


def test_the_benchmark_figures_are_the_measured_ones():
    few = pd.read_csv(REPOSITORY / "book/measurements/weights-quality.csv", index_col=0).loc[50]
    assert f"give {few.linfuse:.2f} times" in README and f"give {few.AutoGluon:.2f}." in README
