"""A refusal offers few commands. Each one works, and the right one is among them."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from linfuse.cli import main
from linfuse.cli.suggestions import suggest

SCORES, LABELS = np.array([0.9, 0.2, 0.4, 0.3]), np.array([1, 0, 1, 0])
PETS, BOTH = np.array(["cat", "big dog"])[LABELS], np.c_[1 - SCORES, SCORES]
TEN = {f"model {letter}": SCORES for letter in "abcdefghij"}
# Each is a member's table, and perhaps a table of labels. The member errs on one row in four.
DOUBTFUL = {
    "a wide file": ({"y": LABELS, **TEN}, None),
    "a flag in a wide file": ({"y": LABELS, "flag": [0, 0, 1, 1], **TEN}, None),
    "numbered columns": ({0: SCORES, 1: 1 - SCORES, "y": PETS}, None),
    "no positive class": ({"y": PETS, "score": SCORES}, None),
    "another fraction": ({"y": LABELS, "pred": SCORES.round(), "latency": 1 - SCORES}, None),
    "an unusual label": ({"outcome": LABELS, "score": SCORES}, None),
    "an unusual key": ({"no": [7, 5, 6, 8], "y": LABELS, "score": SCORES}, None),
    "two ids": ({"a_id": [1, 2, 3, 4], "b_id": [5, 6, 7, 8], "y": LABELS, "p": SCORES}, None),
    "two labels": ({"y": LABELS, "label": [0, 1, 0, 0], "score": SCORES}, None),
    "labels that count": ({"y": LABELS, "cat": 1 - SCORES, "dog": SCORES}, None),
    "an index beside ids": ({"": range(4), "p": SCORES}, {"id": [3, 2, 1, 0], "y": LABELS}),
    "a header of 0 and 1": ({0: 1 - SCORES, 1: SCORES}, {0: LABELS}),
}


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def offered(command, capsys):
    capsys.readouterr()
    assert main(command) == 2
    _, *lines = capsys.readouterr().err.splitlines()
    assert 1 <= len(lines) <= 3
    return [shlex.split(line.partition(": linfuse ")[2]) for line in lines]


@pytest.mark.parametrize("doubt", DOUBTFUL)
def test_every_command_that_compare_suggests_works(doubt, capsys):
    table, labels = DOUBTFUL[doubt]
    paths = ["my a.csv"] if "wide" in doubt else ["my a.csv", "it's b.csv"]
    for path in paths:
        pd.DataFrame(table).to_csv(path, index=False)
    pd.DataFrame(labels).to_csv("y.csv", index=False)
    errors = []
    for command in offered(["compare", *paths, *["--labels=y.csv"] * bool(labels)], capsys):
        assert main([*command, "--json"]) == 0
        members = json.loads(capsys.readouterr().out)["members"].values()
        errors.append({member["error"] for member in members})
    assert {0.25} in errors


@pytest.mark.parametrize("key", ["ID_code", "photo"])
def test_blend_asks_before_it_loses_a_key(key, capsys):
    for name in "ab":
        pd.DataFrame({"y": LABELS, "p": SCORES}).to_csv(f"{name}.csv", index=False)
        pd.DataFrame({key: list("klmn"), "p": SCORES}).to_csv(f"new_{name}.csv", index=False)
    assert main(["compare", "a.csv", "b.csv", "--save", "w.json"]) == 0
    commands = offered(["blend", "w.json", "new_a.csv", "new_b.csv", "-o", "o.csv"], capsys)
    assert not Path("o.csv").exists()
    assert [main(command) for command in commands[::-1]] == [0] * len(commands)
    assert list(pd.read_csv("o.csv")[key]) == list("klmn")


def test_on_windows_a_command_has_double_quotes(monkeypatch, capsys):
    pd.DataFrame({"y": LABELS, **TEN}).to_csv("my file.csv", index=False)
    refusal = ValueError()
    refusal.fixes = [["--wide"]]
    monkeypatch.setattr("linfuse.cli.suggestions._IS_WINDOWS", True)
    suggest(["compare", "my file.csv"], refusal)
    assert capsys.readouterr().err == 'Try: linfuse compare "my file.csv" --wide\n'


def test_a_lone_kept_member_is_found_by_its_folder(members):
    p, y = members([6, 0.5], 300)
    for name, member in zip("ab", p):
        Path(name).mkdir()
        np.save(f"{name}/oof.npy", member)
        np.save(f"{name}/test.npy", member)
    np.save("y.npy", y)
    options = ["--labels", "y.npy", "--max-members", "1", "--save", "w.json"]
    assert main(["compare", "*/oof.npy", *options]) == 0
    assert main(["blend", "w.json", "b/test.npy", "-o", "one.npy"]) == 0
    assert main(["blend", "w.json", "*/test.npy", "-o", "all.npy"]) == 0
    assert np.array_equal(np.load("one.npy"), np.load("all.npy"))


def test_a_stack_of_the_kept_members_is_not_renumbered(members):
    p, y = members([8, 1, 1], 600)
    for name, array in {"oof": p, "kept": p[1:], "y": y}.items():
        np.save(name, array)
    command = "compare oof.npy --labels y.npy --max-members 2 --metric brier --save w.json"
    assert main(command.split()) == 0
    assert main(["blend", "w.json", "kept.npy", "-o", "two.npy"]) == 0
    assert main(["blend", "w.json", "oof.npy", "-o", "all.npy"]) == 0
    assert np.array_equal(np.load("two.npy"), np.load("all.npy"))
