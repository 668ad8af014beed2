"""`linfuse blend` does what was advised, and writes the class that it says."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from linfuse import load
from linfuse.cli import main

FILES = ["a.csv", "b.csv"]


@pytest.fixture
def save(members, tmp_path, monkeypatch):
    """Compare two members, whose columns are made from the probability of fraud."""
    monkeypatch.chdir(tmp_path)
    p, y = members([0.5, 1], 200, n_classes=2)

    def run(columns, *options, classes=("legit", "fraud")):
        for name, member in zip(FILES, p):
            table = pd.DataFrame({"target": np.array(classes)[y]} | columns(member[:, 1]))
            table.to_csv(name, index_label="id")
        assert main(["compare", *FILES, "--save", "w.json", *options]) == 0
        for name in FILES:
            pd.DataFrame(columns(np.array([0.9, 0.2]))).to_csv(name, index_label="id")

    return run


@pytest.fixture
def blend(capsys):
    def run(*options):
        capsys.readouterr()
        assert main(["blend", "w.json", *FILES, "-o", "-", *options]) == 0
        out, notes = capsys.readouterr()
        return pd.read_csv(io.StringIO(out), index_col="id"), notes

    return run


def both(fraud):
    return {"legit": 1 - fraud, "fraud": fraud}


def lone(fraud):
    return {"p_fraud": fraud}


@pytest.mark.parametrize(
    ("columns", "options", "expected"),
    [
        (both, ["fraud"], [0.9, 0.2]),
        (both, ["isFraud"], [0.9, 0.2]),
        (both, ["legit"], [0.1, 0.8]),
        (both, ["not_fraud"], [0.1, 0.8]),
        (both, ["risk", "--positive", "fraud"], [0.9, 0.2]),
        (lone, ["risk"], [0.9, 0.2]),
        (lone, ["p_legit"], [0.1, 0.8]),
    ],
)
def test_a_submission_holds_the_class_that_is_meant(save, blend, columns, options, expected):
    save(columns)
    table, notes = blend("--use", "simple-average", "--submit", *options)
    assert_allclose(table[options[0]], expected)
    assert f"probability of '{'fraud' if expected[0] == 0.9 else 'legit'}'" in notes


def test_a_submission_whose_class_nothing_names_is_refused(save, capsys):
    save(both)
    assert main(["blend", "w.json", *FILES, "--submit", "risk", "-o", "out.csv"]) == 2
    assert "--positive fraud" in capsys.readouterr().err and not Path("out.csv").exists()


def test_the_recommendation_is_the_default(save, blend):
    save(both, "--metric", "brier")
    saved, new = load("w.json"), [[[0.9, 0.1], [0.2, 0.8]]] * 2
    table, notes = blend()
    assert saved.recommendation != "weighted average" and saved.recommendation in notes
    assert_allclose(table[saved.classes], saved.predict_proba(new))
    assert_allclose(blend("--use", "weighted-average")[0].fraud, [0.9, 0.2])


def test_an_array_keeps_the_first_files_order_of_columns(save):
    save(both)
    pd.read_csv("b.csv")[["id", "fraud", "legit"]].to_csv("b.csv", index=False)
    for files, first_row in ((FILES, [0.1, 0.9]), (FILES[::-1], [0.9, 0.1])):
        assert main(["blend", "w.json", *files, "--use", "simple-average", "-o", "o.npy"]) == 0
        assert_allclose(np.load("o.npy")[0], first_row)


def test_the_decided_class_can_be_a_column(save, blend):
    save(both)
    assert list(blend("--decision", "verdict")[0].verdict) == ["fraud", "legit"]
    assert list(blend("--decision", "verdict", "--submit", "legit")[0]) == ["legit", "verdict"]
    for options in (["fraud", "-o", "out.csv"], ["verdict", "-o", "out.npy"]):
        assert main(["blend", "w.json", *FILES, "--decision", *options]) == 2


def test_it_says_which_shares_it_assumes_and_takes_others(save, blend):
    save(both)
    share = load("w.json").class_shares[0]
    usual, notes = blend("--use", "log-linear-pool")
    assert f"fraud {100 * share:.3g}%" in notes
    rare, notes = blend("--use", "log-linear-pool", "--class-shares", "fraud=1,legit=99")
    assert "fraud 1%, legit 99%" in notes
    change = (1 / 99) / (share / (1 - share))
    assert_allclose(rare.fraud / rare.legit, change * usual.fraud / usual.legit)


@pytest.mark.parametrize("suffix", [".csv", ".dat"])
def test_a_forgotten_name_for_the_weights_replaces_no_member(tmp_path, suffix, capsys):
    paths = [tmp_path / f"{name}{suffix}" for name in "abc"]
    for path in paths:
        path.write_text("y,score\n0,0.2\n1,0.7\n")
    assert main(["compare", "--save", *map(str, paths)]) == 2
    assert "name of a table" in capsys.readouterr().err
    assert {path.read_text() for path in tmp_path.iterdir()} == {"y,score\n0,0.2\n1,0.7\n"}


@pytest.mark.parametrize("classes", [(0, 1), (False, True), ("007", "7")])
def test_labels_from_files_come_back_as_pandas_would_read_them(save, classes):
    save(lambda fraud: {"score": fraud}, "--positive", str(classes[1]), classes=classes)
    decided = load("w.json").predict([[0.1, 0.9]] * 2, use="simple average").tolist()
    assert [(c, type(c)) for c in decided] == [(c, type(c)) for c in classes]


def test_only_the_members_that_are_kept_are_needed(save, capsys):
    save(both, "--max-members", "1", "--explain", "--json")
    report = json.loads(capsys.readouterr().out)
    (kept,) = report["kept"]
    assert list(report["sizes"]) == ["1", "2"]
    assert report["explanation"]["members"]["a"]["repeats"] == "b"
    assert main(["blend", "w.json", f"{kept}.csv", "-o", "one.csv"]) == 0
    assert main(["blend", "w.json", *FILES, "-o", "all.csv"]) == 0
    assert Path("one.csv").read_text() == Path("all.csv").read_text()
