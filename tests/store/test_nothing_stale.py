"""A job that reaches a reader's own code is never kept, and no key covers any wording."""

import ast
import importlib
import linecache
import os
import shutil
import subprocess
import sys
from itertools import count

import pytest

from linfuse._home import root
from linfuse.store.jobs import Experiment

MINE = """
from functools import singledispatch
DEPTH = 1
def score(k):
    return DEPTH
dispatched = singledispatch(score)
REGISTRY = {"score": score}
class Scorer:
    def __call__(self, k):
        return DEPTH
"""
cells = count()


def job_of(source):
    name = f"<stale {next(cells)}>"
    linecache.cache[name] = len(source), None, source.splitlines(True), name
    exec(compile(source, name, "exec"), notebook := {"__name__": "__main__"})
    return notebook["job"]


@pytest.mark.parametrize(
    ("module", "before", "call"),
    [
        ("mine", "from mine import score", "score(k)"),
        ("mine", "import mine", "mine.score(k)"),
        ("mine", "from mine import dispatched", "dispatched(k)"),
        ("mine", "from mine import REGISTRY", "REGISTRY['score'](k)"),
        ("mine", "from mine import Scorer\nscorer = Scorer()", "scorer(k)"),
        ("mine", "def score(k):\n    import mine\n    return mine.DEPTH", "score(k)"),
        ("mine", "from importlib import import_module", "import_module('mine').DEPTH"),
        ("mine", "", "__import__('mine').DEPTH"),
        ("mine", "import sys", "sys.modules['mine'].DEPTH"),
        ("mine", "from pickle import loads", "loads(b'cmine\\nscore\\n.')(k)"),
        ("space.mine", "import space.mine", "space.mine.score(k)"),
        ("sched", "import sched", "sched.score(k)"),  # It hides one of Python's own.
    ],
)
def test_a_job_follows_a_readers_module(module, before, call, tmp_path, monkeypatch, cache):
    path = tmp_path / f"{module.replace('.', '/')}.py"
    path.parent.mkdir(exist_ok=True)
    path.write_text(MINE)
    monkeypatch.syspath_prepend(tmp_path)
    for name in {module, module.partition(".")[0]}:
        monkeypatch.setitem(sys.modules, name, None)  # So that it is put back afterwards.
        del sys.modules[name]
    mine = importlib.import_module(module)
    job = job_of(f"{before}\ndef job(k):\n    return {{'depth': {call}}}\n")
    for mine.DEPTH in (1, 8):
        table, account = Experiment(job, range(4), 0, 1).results(0)
        assert list(table.depth) == [mine.DEPTH] * 4 and account["outside"]
    assert not list(cache.iterdir())


def test_libraries_and_linfuse_are_not_outside():
    imports = (
        "import math, json, numpy as np, mpl_toolkits.mplot3d\nfrom linfuse import compare"
    )
    job = job_of(f"{imports}\ndef job(k):\n    return math, json, np, mpl_toolkits, compare\n")
    assert not Experiment(job, [1], 0, 1).outside


def reword(path, everything):
    """Change each of a module's messages, or else every function in it."""
    tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        if everything and isinstance(node, ast.FunctionDef):
            node.body.append(ast.Pass())
        elif isinstance(node, ast.Raise | ast.Expr) and (
            "raise" in (code := ast.unparse(node)[:13]) or code == "warnings.warn"
        ):
            for text in (part for part in ast.walk(node) if isinstance(part, ast.Constant)):
                if isinstance(text.value, str) and " " in text.value:
                    text.value += " Sorry."
    path.write_text(ast.unparse(tree), encoding="utf-8")


@pytest.mark.slow
def test_an_edit_to_the_reader_or_to_any_wording_changes_no_key(tmp_path):
    """These chapters' jobs reach the weights, the advice, the trainer and a reader's table."""
    package = shutil.copytree(root() / "linfuse", tmp_path / "linfuse")
    speaking = "reading cli display results own_columns"
    for path in package.rglob("*.py"):
        reword(path, everything=bool({path.stem, path.parent.name} & set(speaking.split())))
    subprocess.run(
        [sys.executable, "-m", "linfuse", "build", "11", "12a", "12b", "--quick", "--locked"],
        cwd=tmp_path,
        env=os.environ | {"LINFUSE_BOOK": str(root()), "PYTHONPATH": str(tmp_path)},
        check=True,
    )
