import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from linfuse import compare, fit_weights, load
from linfuse.cli import main

AB = np.array(["a", "b"])
PLAIN = ["--use", "weighted-average"]
FORMAT_1 = str(Path(__file__).parents[2] / "book" / "weights-format-1.json")


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("forest.csv").write_text("id,target,cat,dog,eel\n007,,1,0,0\n-1,,0,1,0\n")
    Path("bayes.csv").write_text("id,p_eel,p_dog,p_cat\n-1,1,0,0\n007,0,1,0\n")


def write_members(p, y, shuffle=False):
    for m, member in enumerate(p):
        table = pd.DataFrame(member, columns=["a", "b"]).assign(
            id=range(len(y)), y=["ab"[k] for k in y]
        )
        table = table.sample(frac=1, random_state=m) if shuffle else table
        table.to_csv(f"m{m}.csv", index=False)
    return [f"m{m}.csv" for m in range(len(p))]


def test_compare_equals_the_library_in_any_row_order(members, capsys):
    p, y = members([0.5, 3], 300, n_classes=2)
    reports = []
    for shuffle in (False, True):
        assert main(["compare", *write_members(p, y, shuffle), "--json"]) == 0
        reports.append(json.loads(capsys.readouterr().out))
    assert reports[0] == reports[1]
    assert (reports[0]["format"], list(reports[0]["weights"])) == (1, ["m0", "m1"])
    assert_allclose(list(reports[0]["weights"].values()), fit_weights(p, y), atol=1e-6)


@pytest.mark.parametrize(
    ("options", "keywords"),
    [
        (["--group", "site"], {"groups": np.arange(400) // 20}),
        (["--worthwhile", "0.9"], {"worthwhile": 0.9}),
        (["--metric", "log_loss"], {"metric": "log_loss"}),
        (["--seed", "3"], {"random_state": 3}),
    ],
)
def test_each_option_reaches_the_printed_report(members, capsys, options, keywords):
    p, y = members([1, 1], 400, n_classes=2)
    files = write_members(p, y)
    for name in files:
        pd.read_csv(name).assign(site=np.arange(400) // 20).to_csv(name, index=False)
    skip = ["--ignore", "site"] * ("--group" not in options)
    assert main(["compare", *files, *options, *skip, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    expected, plain = (compare(p, AB[y], names=["m0", "m1"], **k) for k in (keywords, {}))
    assert report["sentence"] == expected.sentence != plain.sentence


def test_the_example_gets_three_answers_in_twenty_lines(capsys):
    assert main(["examples", "demo"]) == 0
    command = ["compare", "demo/validation/*.csv", "--explain", "--max-members", "3"]
    capsys.readouterr()
    assert main(command) == 0
    lines = capsys.readouterr().out.splitlines()
    starts = [line.partition(":")[0] for line in lines if not line.startswith(" ")]
    assert len(lines) <= 20 and starts[:3] == ["Deploy", "Members", "Worth the trouble"]


def test_the_details_hold_every_method_and_the_verdict(members, capsys):
    p, y = members([1, 2], 100, n_classes=2)
    assert main(["compare", *write_members(p, y), "--details"]) == 0
    text, expected = capsys.readouterr().out, compare(p, y)
    parts = expected.verdict, f"{expected.weights[0]:.4f}", *expected.table.index
    assert all(part in text for part in parts) and "log-linear" not in repr(expected)


@pytest.mark.parametrize("target", ["no/w.json", "w.csv"])
def test_a_failed_save_still_prints_the_result_and_names_the_file(members, capsys, target):
    assert main(["compare", *write_members(*members([1, 2], 40, 2)), "--save", target]) == 2
    out, error = capsys.readouterr()
    assert out.startswith("Deploy:") and str(Path(target)) in error


def test_saved_weights_blend_the_same_members(members):
    p, y = members([0.5, 3], 100, n_classes=2)
    files = write_members(p, y)
    assert (
        main(["compare", *files, "--metric", "brier", "--save", "w.json", "--plot", "w.png"])
        == 0
    )
    assert main(["blend", "w.json", *files[::-1], *PLAIN, "-o", "out.csv"]) == 0
    w = fit_weights(p, y, metric="brier")
    assert_allclose(pd.read_csv("out.csv")[["a", "b"]], w[0] * p[0] + w[1] * p[1], atol=1e-9)
    assert Path("w.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("column", ["cat_prob", "P(cat)"])
def test_blend_does_not_flip_a_column_that_names_its_class(column, capsys):
    for name in "ab":
        Path(f"{name}.csv").write_text("id,y,score\n1,dog,.9\n2,cat,.2")
    assert main(["compare", "a.csv", "b.csv", "--positive", "dog", "--save", "w.json"]) == 0
    for name in "ab":
        Path(f"{name}.csv").write_text(f"id,{column}\n3,.75")
    capsys.readouterr()
    assert main(["blend", "w.json", "a.csv", "b.csv", *PLAIN, "-o", "-"]) == 0
    assert capsys.readouterr().out == "id,cat,dog\n3,0.75,0.25\n"


def test_submissions_are_paired_and_blend_to_a_submission():
    weights = {"oof_xgb": 0.75, "oof_net": 0.25, "oof_knn": 0}
    saved = {
        "format": 1,
        "weights": weights,
        "classes": ["0", "1"],
        "metric": "",
        "verdict": "",
    }
    Path("w.json").write_text(json.dumps(saved))
    Path("test_xgb.csv").write_text('id,target\n"a\rb",0.8\n-x,0.4\n-5,0\n', newline="")
    Path("pred_net.csv").write_text('id,target\n-5,0\n-x,0.8\n"a\rb",0.4\n', newline="")
    Path("out.csv").touch(0o600)
    for _ in ("over an empty file", "over its own output"):
        assert main(["blend", "w.json", "test_xgb.csv", "pred_net.csv", "-o", "out.csv"]) == 0
    out = pd.read_csv("out.csv", dtype={"id": str}).to_dict("list")
    assert out == {"id": ["a\rb", "'-x", "-5"], "target": [0.7, 0.5, 0]}
    assert Path("out.csv").stat().st_mode & 0o777 == 0o600
    Path("sub_net.csv").write_bytes(Path("pred_net.csv").read_bytes())
    assert main(["blend", "w.json", *map(str, Path().glob("*_*.csv")), "-o", "new.csv"]) == 2


@pytest.mark.parametrize(
    "where", ["linfuse.cli.predictions.read_predictions", "pandas.read_csv"]
)
def test_lack_of_memory_gets_one_line(monkeypatch, capsys, where):
    monkeypatch.setattr(where, lambda *_, **__: np.empty(2**50))
    assert main(["compare", "bayes.csv"]) == 1
    assert capsys.readouterr().err == "error: out of memory. Use fewer rows or members.\n"


@pytest.mark.slow
def test_a_closed_pipe_gets_one_line():
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "linfuse", "blend", FORMAT_1, "[fb]*.csv", "-o", "-"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, text=True)
    assert done.stderr.endswith("\nerror: the output was closed before it was all written.\n")
    assert "Traceback" not in done.stderr


def test_blend_reads_files_as_compare_did():
    Path("wide.csv").write_text("photo,y,fold,a,b\nk,1,3,.9,.9\nl,0,4,.2,.2\n")
    options = ["--wide", "--id", "photo", "--ignore", "fold"]
    assert main(["compare", "wide.csv", *options, "--save", "w.json"]) == 0
    Path("new.csv").write_text("photo,a,b\nm,.25,.25\n")
    assert main(["blend", "w.json", "new.csv", *PLAIN, "-o", "out.csv"]) == 0
    assert Path("out.csv").read_text() == "photo,0,1\nm,0.75,0.25\n"


def test_weights_of_format_1_still_open():
    assert main(["blend", FORMAT_1, "forest.csv", "bayes.csv", "-o", "out.csv"]) == 0
    assert Path("out.csv").read_text() == "id,cat,dog,eel\n007,0.75,0.25,0\n-1,0,0.75,0.25\n"


def test_an_id_is_not_written_as_a_formula(capsys):
    for path in Path().glob("*.csv"):
        path.write_text(path.read_text().replace("007", "=A1"))
    assert main(["blend", FORMAT_1, "forest.csv", "bayes.csv", "-o", "out.csv"]) == 0
    assert "\n'=A1," in Path("out.csv").read_text()
    assert "apostrophe" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["blend", FORMAT_1, "forest.csv", "-o", "out.csv"], "['bayes'] are missing"),
        (["blend", FORMAT_1, "forest.csv", "bayes.csv", "-o", "bayes.csv"], "already uses"),
        (["blend", FORMAT_1, "forest.csv", "bayes.csv", "-o", "no/out.csv"], "folder"),
        (["blend", "forest.csv", "bayes.csv", "-o", "out.csv"], "not weights"),
        (["compare", "bayes.csv", "absent.csv"], "absent.csv"),
        (["compare", "bayes.csv", "--save", "w.json"], "no label column"),
        (["compare", "bayes.csv", "--plot", "p.pgf"], ".png, .svg or .pdf"),
        (["build", "99"], "no chapter '99'"),
        (["build", "-p", "sead", "1"], "no parameter 'sead'"),
        (["build", "-p", "seed", "one"], "seed must be"),
    ],
)
def test_bad_input_exits_2_and_changes_nothing(arguments, message, capsys):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(arguments) == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    "command",
    ["compare m0.csv m1.csv --save", "compare m0.csv m1.csv --plot", "blend w.json m?.csv -o"],
)
def test_what_an_option_replaces_is_kept(members, command, capsys):
    assert main(["compare", *write_members(*members([1, 2], 30, 2)), "--save", "w.json"]) == 0
    target, command = Path("mine.png"), [*command.split(), "mine.png"]
    mine = ["id,a,b\n0,0.5,0.5\n", "epoch,val_loss\n1,0.3\n", "Matplotlib"]
    for contents, copy in zip(mine, ["~", "~2~", "~3~"]):
        target.write_text(contents)
        assert main(command) == 0
        assert f"kept as {target.resolve()}{copy}\n" in capsys.readouterr().err
        assert main(command) == 0 and "kept" not in capsys.readouterr().err
    assert sorted(path.read_text() for path in Path().glob("*~")) == sorted(mine)


def test_a_forgotten_output_name_loses_no_predictions():
    Path("w.json").write_text(
        json.dumps(
            json.loads(Path(FORMAT_1).read_text()) | {"weights": {"bayes": 0, "forest": 1}}
        )
    )
    before = Path("bayes.csv").read_bytes()
    for _ in range(2):
        assert main(["blend", "w.json", "-o", "bayes.csv", "forest.csv"]) == 0
    assert Path("bayes.csv~").read_bytes() == before


def test_a_read_only_file_is_left_alone(capsys):
    Path("out.csv").write_text("mine")
    Path("out.csv").chmod(0o444)
    assert main(["blend", FORMAT_1, "forest.csv", "bayes.csv", "-o", "out.csv"]) == 2
    assert "read-only" in capsys.readouterr().err and Path("out.csv").read_text() == "mine"


@pytest.mark.parametrize("command", ["examples", "notebooks"])
def test_a_full_disk_leaves_no_half_of_a_copy(command):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, limits[1]))
    try:
        status = main([command, "demo"])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 2 and not any(path.is_file() for path in Path("demo").rglob("*"))
    assert main([command, "demo"]) == 0


def test_weights_from_a_later_format_are_refused(capsys):
    Path("w.json").write_text(Path(FORMAT_1).read_text().replace('"format": 1', '"format": 99'))
    assert main(["blend", "w.json", "forest.csv", "bayes.csv", "-o", "out.csv"]) == 2
    assert "format is 99" in capsys.readouterr().err


def test_copying_the_notebooks_keeps_a_readers_edits():
    assert main(["notebooks", "mine"]) == 0
    edited = Path("mine/01-added-error.ipynb")
    edited.write_text("my notes")
    assert main(["notebooks", "mine"]) == 2
    assert edited.read_text() == "my notes"


@pytest.mark.slow
def test_commands_cope_with_a_windows_shell_and_console(members):
    write_members(*members([1, 3], 60, n_classes=2))
    Path("m0.csv").rename("m木.csv")
    console = os.environ | {"PYTHONIOENCODING": "cp1252"}
    shown, blended = (
        subprocess.check_output([sys.executable, "-m", "linfuse", *line.split()], env=console)
        for line in ("compare m*.csv --save w.json", "blend w.json m*.csv -o -")
    )
    assert rb"m\u6728" in shown and set(load("w.json").weights) == {"m木", "m1"}
    assert blended.count(b"\n") == 61 and b"\r" not in blended
