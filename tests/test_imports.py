import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from itertools import chain
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import linfuse

PACKAGE = Path(__file__).parents[1] / "linfuse"
MAY_USE = {
    "theory": set(),
    "datasets": set(),
    "protocols": {"fusion"},
    "fusion": {"theory"},
    # `display` names the results' classes only in its annotations.
    "display": {"fusion", "reading", "results"},
    "results": {"display", "fusion", "reading", "theory"},
    "estimator": {"fusion", "reading", "results"},
    "nc": {"theory"},
    "store": set(),
    "reading": set(),
    "suite": {"datasets", "fusion", "protocols", "store"},
    "companion": {"datasets", "protocols", "reading", "store"},
    "publish": {"companion", "store"},
}
FOR_OLD_PICKLES = {
    PACKAGE / "fusion" / f"{name}.py"
    for name in ("comparison", "estimator", "explanation", "saved")
}
JUPYTER = {"IPython", "ipykernel", "nbformat", "papermill", "jupyter_book", "bokeh", "sympy"}


def imported(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


@pytest.mark.parametrize("part", MAY_USE)
def test_imports_run_one_way(part):
    for path in set((PACKAGE / part).glob("*.py")) - FOR_OLD_PICKLES:
        for top, second, *_ in (f"{name}.".split(".") for name in imported(path)):
            assert top != "linfuse" or second in {
                part,
                "_checks",
                "_copies",
                "_home",
                "_writing",
                *MAY_USE[part],
            }, path
            assert top not in JUPYTER or part in ("companion", "publish"), path


def test_help_loads_no_library():
    script = "import sys, linfuse.cli; linfuse.cli.parser(); sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], cwd=PACKAGE.parent, check=True)


def test_every_public_name_loads():
    assert [getattr(linfuse, name).__name__ for name in linfuse.__all__] == linfuse.__all__
    assert not hasattr(linfuse, "no_such_name")


def test_no_chapter_imports_the_site_builder():
    for path in (PACKAGE.parent / "notebooks").glob("*.ipynb"):
        assert "linfuse.publish" not in path.read_text(encoding="utf-8"), path


def test_what_is_imported_is_declared():
    project = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text("utf-8"))["project"]
    lines = [*project["dependencies"], *chain(*project["optional-dependencies"].values())]
    declared = {canonicalize_name(Requirement(line).name) for line in lines}
    tops = {name.split(".")[0] for path in PACKAGE.rglob("*.py") for name in imported(path)}
    for path in (PACKAGE.parent / "notebooks").glob("*.ipynb"):
        tops |= set(
            re.findall(r'"(?:from(?= \S+ import)|import) (\w+)', path.read_text("utf-8"))
        )
    providers = packages_distributions()
    for top in tops - {*sys.stdlib_module_names, "linfuse"}:
        assert declared & set(map(canonicalize_name, providers[top])), top


def test_an_intel_mac_gets_versions_that_have_wheels_for_it():
    lines = (PACKAGE.parent / "requirements.txt").read_text("utf-8").splitlines()
    mac = {"sys_platform": "darwin", "platform_machine": "x86_64"}
    pins = [
        pin for pin in map(Requirement, lines) if not pin.marker or pin.marker.evaluate(mac)
    ]
    (llvmlite,) = (pin for pin in pins if pin.name == "llvmlite")
    assert str(llvmlite.specifier).startswith("==0.45.")
