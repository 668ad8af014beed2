"""Where two readings fit, the command stops, and one that it suggests is right."""

import io
import json
import shlex
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from linfuse import compare
from linfuse.cli import main

pytestmark = pytest.mark.filterwarnings("ignore")
LABELLED = "y,score\n1,.9\n0,.2\n1,.4\n0,.6\n"
COMPARE = ["compare", "a.csv", "b.csv"]
BLEND = ["blend", "w.json", "a.csv", "b.csv", "--use", "simple-average", "-o", "-"]


@pytest.fixture(autouse=True)
def weights(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write(LABELLED, LABELLED)
    assert main(["compare", "a.csv", "b.csv", "--save", "w.json"]) == 0
    capsys.readouterr()


def write(first, second):
    Path("a.csv").write_text(first)
    Path("b.csv").write_text(second)


def blended(capsys, command=BLEND):
    assert main(command) == 0
    return pd.read_csv(io.StringIO(capsys.readouterr().out))["1"]


def refusal(capsys, command=BLEND):
    """Return the message, and the commands that it suggests."""
    assert main(command) == 2
    message, *suggestions = capsys.readouterr().err.splitlines()
    return message, [shlex.split(line)[2:] for line in suggestions]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("no,score\nx,.1\ny,.2\nz,.3", "key,score\nz,.5\nx,.3\ny,.4"),
        ("shop,day,score\np,u,.1\np,v,.2\nq,u,.3", "shop,day,score\nq,u,.5\np,u,.3\np,v,.4"),
    ],
)
def test_rows_are_not_matched_by_position_where_keys_show_another_order(capsys, first, second):
    write(first, second)
    _, (command,) = refusal(capsys)
    assert_allclose(blended(capsys, command), [0.2, 0.3, 0.4])


def test_a_blank_in_a_lone_column_is_a_missing_row(capsys):
    write("score\n.1\n\n.3\n.4\n", "score\n.1\n\n.3\n.4\n")
    assert "a.csv, row 3: the row is blank" in refusal(capsys)[0]


@pytest.mark.parametrize("header", ["score\n", ""])
def test_a_lone_column_may_have_decimal_commas(capsys, header):
    write(f"{header}0,25\n0,5\n1\n", "score\n.75\n.5\n0\n")
    assert_allclose(blended(capsys), [0.5, 0.5, 0.5])


def test_a_row_for_each_class_gets_no_command(capsys):
    rows = "id,category,probability,target\n1,0,.2,1\n1,1,.8,1\n2,0,.7,0\n2,1,.3,0\n"
    write(rows, rows)
    _, commands = refusal(capsys, COMPARE)
    assert commands == []
    assert "pivot" in refusal(capsys, [*COMPARE, "--columns", "probability"])[0]


def test_a_score_that_changes_its_name_is_read_afresh(capsys):
    rows = "prediction_label,prediction_score\n1,.9\n0,.8\n0,.6\n"
    write(rows, rows)
    assert_allclose(blended(capsys), [0.9, 0.2, 0.4])


def errors(capsys, command):
    assert main([*command, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    return found["rows"], found["members"]["a"]["error"]


@pytest.mark.parametrize(
    "rows",
    [
        "y,True,False\n1,.9,.1\n0,.2,.8\n1,.4,.6\n0,.3,.7",
        "y,prob_yes,prob_no\n1,.9,.1\n0,.2,.8\n1,.4,.6\n0,.3,.7",
        "y,prediction,confidence\n1,1,.9\n0,0,.8\n1,0,.6\n0,0,.7",
        "y,prob_no\n1,.1\n0,.8\n1,.6\n0,.7",
        "# y p0 p1\n1 .1 .9\n0 .8 .2\n1 .6 .4\n0 .7 .3",
    ],
)
def test_one_mistake_in_four_is_found_with_no_option(capsys, rows):
    write(rows, rows)
    assert errors(capsys, COMPARE) == (4, 0.25)


@pytest.mark.parametrize(
    "rows",
    [
        "age,y,pred,prediction_score\n31.5,1,1,.9\n40.5,0,0,.8\n22.5,1,0,.6\n57.5,0,0,.7",
        "y,output,confidence\n1,1,.9\n0,0,.8\n1,0,.6\n0,0,.7",
        "y,output,score\nyes,yes,.9\nno,no,.8\nyes,no,.6\nno,no,.7",
    ],
)
def test_the_score_of_a_decision_gets_the_right_command(capsys, rows):
    write(rows, rows)
    _, commands = refusal(capsys, COMPARE)
    (command, *_) = (command for command in commands if "--predicted" in command)
    assert errors(capsys, command) == (4, 0.25)


def test_labels_under_the_name_that_pandas_gives_are_read_with_header(capsys):
    rows = "0,1\n.1,.9\n.8,.2\n.6,.4\n.7,.3"
    write(rows, rows)
    Path("y.csv").write_text("0\n1\n0\n1\n0")
    assert errors(capsys, [*COMPARE, "--labels", "y.csv", "--header"]) == (4, 0.25)


def test_a_column_that_differs_between_members_can_be_skipped(capsys):
    for name, p in zip("ab", np.random.default_rng(0).random((2, 40))):
        table = pd.DataFrame({"y": [0, 1] * 20, "p": p, "decile": pd.qcut(p, 10, labels=False)})
        table.to_csv(f"{name}.csv", index=False)
    assert errors(capsys, [*COMPARE, "--ignore", "decile"])[0] == 40
    assert "--ignore" in refusal(capsys, [*COMPARE, "--columns", "p"])[0]


def test_a_zip_from_the_finder_is_read(capsys):
    write("score\n.1\n.2\n", "")
    with ZipFile("b.zip", "w") as archive:
        archive.writestr("__MACOSX/._b.csv", b"\0\5")
        archive.writestr("b.csv", "score\n.3\n.4\n")
    command = [word.replace("b.csv", "b.zip") for word in BLEND]
    assert_allclose(blended(capsys, command), [0.2, 0.3])


@pytest.mark.parametrize("column", ["id", "patient"])
def test_a_null_in_parquet_is_no_value(capsys, column):
    table = pd.read_csv("a.csv").assign(id=list("pqrs"), patient=list("uuvv"))
    table[column] = table[column].astype(object).where(table.index != 2, None)
    table.to_parquet("a.parquet")
    table.to_parquet("b.parquet")
    message, _ = refusal(capsys, ["compare", "a.parquet", "b.parquet", "--group", "patient"])
    assert f"row 3, column {column!r}: the cell is blank" in message


def test_sound_members_of_many_classes_are_not_said_to_be_swapped():
    rng = np.random.default_rng(0)
    y = rng.integers(300, size=400)
    p = softmax(3 * np.eye(300)[y] + rng.normal(size=(2, 400, 300)), axis=2)
    assert not compare(p, y).warnings
