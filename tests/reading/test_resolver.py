"""One reading, for files and DataFrames alike, that is shown and saved."""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit

from linfuse import compare, fit_weights, load
from linfuse.cli import main

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def layouts(p, y, kind):
    """Return two members' tables of one kind, and the options that they need."""
    classes = np.array(["cat", "dog", "eel"] if kind == "classes" else ["no", "yes"])
    tables = {}
    for name, q in zip("ab", p):
        cut = 1 * (q[:, 1] > 0.3)
        columns = {
            "classes": dict(zip(np.char.add("p_", classes), q.T)),
            "lone": {"score": q[:, 1]},
            "decided": {"pred": classes[cut], "score": q[:, 1]},
            "confidence": {"pred": classes[cut], "score": q[range(len(y)), cut]},
            "logits": {"score": logit(q[:, 1]) if name == "a" else q[:, 1]},
            "percent": {"score": 100 * q[:, 1]},
        }[kind]
        given = {"id": np.arange(len(y)) * 7, "fold": np.arange(len(y)) % 3, "y": classes[y]}
        tables[name] = pd.DataFrame(given | columns)
    options = {
        "decided": {"columns": "score"},
        "confidence": {"predicted": "pred"},
        "logits": {"logits-in": "a"},
        "percent": {"normalize": True},
    }
    return tables, options.get(kind, {})


def compare_files(tables, options, capsys):
    for name, table in tables.items():
        table.to_csv(f"{name}.csv", index=False)
    flags = [w for k, v in options.items() for w in (f"--{k}", v) if w is not True]
    assert main(["compare", "a.csv", "b.csv", *flags, "--json", "--save", "w.json"]) == 0
    return json.loads(capsys.readouterr().out)


KINDS = ["classes", "lone", "decided", "confidence", "logits", "percent"]


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(KINDS)))
def test_files_and_frames_give_one_answer_in_any_order(members, capsys, seed, kind):
    p, y = members([1, 2], 60, 3 if kind == "classes" else 2, seed)
    (tables, options), rng = layouts(p, y, kind), np.random.default_rng(seed)

    def shuffled():
        return {
            n: t.sample(frac=1, random_state=rng, ignore_index=True) for n, t in tables.items()
        }

    report, truth = compare_files(shuffled(), options, capsys), compare(p, y)
    indexed = {name: table.set_index("id") for name, table in shuffled().items()}
    labels = indexed["a"].pop("y").sample(frac=1, random_state=rng)
    for result in (
        compare(shuffled(), options=options),
        compare(indexed, labels, options=options),
    ):
        assert result.recommendation == report["recommendation"] == truth.recommendation
        assert_allclose(result.table, pd.DataFrame(report["table"]).T, atol=1e-3)
        assert_allclose(result.table, truth.table, atol=1e-3)


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(KINDS)))
def test_a_rows_blend_does_not_depend_on_its_batch(members, capsys, seed, kind):
    p, y = members([1, 2], 60, 3 if kind == "classes" else 2, seed)
    p[:, :2] = np.eye(p.shape[2])[:2] if kind != "logits" else 0.5
    tables, options = layouts(p, y, kind)
    compare_files(tables, options, capsys)
    saved, by_score = load("w.json"), np.argsort(p[0, :, 1])
    expected, in_python = saved.predict_proba(p), compare(tables, options=options)
    for rows in [[0], [1], [0, 1], by_score[:8], by_score[-8:], by_score[25:28], range(60)]:
        batch = {name: table.drop(columns="y").iloc[rows] for name, table in tables.items()}
        for name, table in batch.items():
            table.to_csv(f"new_{name}.csv", index=False)
        command = "blend w.json new_a.csv new_b.csv --use recommended -o out.csv"
        assert main(command.split()) == 0
        assert_allclose(pd.read_csv("out.csv").iloc[:, 1:], expected[rows], atol=1e-6)
        assert_allclose(in_python.predict_proba(batch), expected[rows], atol=1e-3)


def test_weights_without_a_reading_do_not_invert_a_batch_of_one_class(capsys):
    saved = {"format": 1, "weights": {"a": 1}, "classes": ["0", "1"]}
    Path("w.json").write_text(json.dumps(saved | {"metric": "", "verdict": ""}))
    Path("a.csv").write_text("id,pred,score\nk,0,0.99\nl,0,0.75")
    assert main(["blend", "w.json", "a.csv", "-o", "-"]) == 2
    assert main(["blend", "w.json", "a.csv", "-o", "-", "--predicted", "pred"]) == 0
    assert capsys.readouterr().out == "id,0,1\nk,0.99,0.01\nl,0.75,0.25\n"


EARLIER = {
    "a score beside its decision": ("id,pred,score\nk,1,0.9\nl,0,0.25", {}, [0.9, 0.25]),
    "labels in a wide file": ("id,y,a\nk,1,0.9\nl,0,0.25", {"wide": True}, [0.9, 0.25]),
    "a certain score called target": ("id,fold,target\nk,0,1.0", {}, [1]),
    "votes beside a label": ("1,1,9\n1,3,1", {"label": "1", "normalize": True}, [0.9, 0.25]),
    "votes under a title": (
        "Run 3\n1,9\n3,1",
        {"normalize": True, "header": False},
        [0.9, 0.25],
    ),
    "a title over one row": ("Run 3\n.1,.9", {}, [0.9]),
}


@pytest.mark.parametrize(("text", "options", "expected"), EARLIER.values(), ids=EARLIER)
def test_weights_without_a_reading_read_small_batches(text, options, expected):
    saved = {"format": 1, "weights": {"a": 1}, "classes": ["0", "1"], "options": options}
    Path("w.json").write_text(json.dumps(saved | {"metric": "", "verdict": ""}))
    Path("a.csv").write_text(text)
    assert main(["blend", "w.json", "a.csv", "-o", "out.csv"]) == 0
    assert_allclose(pd.read_csv("out.csv").iloc[:, -1], expected)


def test_a_score_under_a_labels_name_is_read_in_a_batch_that_looks_like_labels(capsys):
    for name in "ab":
        Path(f"{name}.csv").write_text("id,y,target\nk,1,.9\nl,0,.2")
    assert main(["compare", "a.csv", "b.csv", "--label", "y", "--save", "w.json"]) == 0
    for name in "ab":
        Path(f"{name}.csv").write_text("id,y,target\nm,0,1")
    assert (
        main(["blend", "w.json", "a.csv", "b.csv", "--use=simple-average", "-o", "out.csv"])
        == 0
    )
    assert Path("out.csv").read_text() == "id,target\nm,1\n"


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_the_logarithm_of_zero_is_read_quietly():
    table = pd.DataFrame({"a": [-np.inf, 0, -np.inf], "b": [0, -np.inf, 0], "loss": [1, 2, 3]})
    result = compare([table, table], list("bab"), options={"logits": True, "ignore": "loss"})
    assert result.members["error"].max() == 0


def test_classes_name_numbered_columns_in_their_own_order_in_new_files_too():
    saved = {"format": 1, "weights": {"a": 1}, "classes": ["cat", "dog"], "metric": ""}
    saved |= {"verdict": "", "options": {"classes": ["dog", "cat"]}}
    Path("w.json").write_text(json.dumps(saved))
    for header, options in {"p0,p1\n": [], "0,1\n": ["--header"], "": []}.items():
        Path("a.csv").write_text(f"{header}.9,.1")
        assert main(["blend", "w.json", "a.csv", "-o", "out.csv", *options]) == 0
        assert Path("out.csv").read_text() == "cat,dog\n0.1,0.9\n"


def test_the_reading_is_shown(members, capsys):
    tables, options = layouts(*members([1, 2], 60, 2), "logits")
    reading = compare_files(tables, options, capsys)["reading"]
    assert [reading[name]["scale"] for name in "ab"] == ["logits", "probabilities"]
    assert compare(tables, options=options).details().splitlines()[-4:-2] == [
        "a read as: logits of class yes in 'score'; ids in 'id'; labels in 'y'.",
        "b read as: probabilities of class yes in 'score'; ids in 'id'; labels in 'y'.",
    ]
    assert main(["compare", "a.csv", "b.csv", "--logits"]) == 2
    assert "b.csv: these are probabilities" in capsys.readouterr().err


def test_weights_from_the_command_line_still_take_probabilities_in_python(members, capsys):
    p, y = members([1, 2], 60, 2)
    compare_files(*layouts(p, y, "logits"), capsys)
    frames = layouts(p, y, "lone")[0]
    assert_allclose(load("w.json").predict_proba(frames, use="simple average"), p.mean(axis=0))


def test_an_option_overrules_a_name(members):
    p, y = members([1, 2], 60, 2)
    tables = {n: pd.DataFrame({"cat_boost": q[:, 1]}) for n, q in zip("ab", p)}
    options = {"positive": "dog", "columns": "cat_boost"}
    result = compare(tables, np.array(["cat", "dog"])[y], options=options)
    assert_allclose(result.weights, fit_weights(p, y), atol=1e-6)


@pytest.mark.parametrize(
    ("classes", "name"), [([0, 1], "pred_0"), (["cat", "dog"], "cat_boost")]
)
def test_a_members_name_is_no_class(members, classes, name):
    p, y = members([1, 2], 60, 2)
    wide = pd.DataFrame({name: p[0, :, 1], "fold": np.arange(60) % 2, "other": p[1, :, 1]})
    for form in (wide, dict(wide.drop(columns="fold").items())):
        assert_allclose(fit_weights(form, np.array(classes)[y]), fit_weights(p, y), atol=1e-6)


def test_frames_are_matched_by_name_or_refused(members):
    p, y = members([1, 2], 60, 2)
    first = pd.DataFrame(p[0], columns=["xgb_cat", "xgb_dog"])
    second = pd.DataFrame(p[1, :, ::-1], columns=["net_dog", "net_cat"])
    labels = np.array(["cat", "dog"])[y]
    assert_allclose(fit_weights([first, second], labels), fit_weights(p, y), atol=1e-6)
    with pytest.raises(ValueError, match="count the columns, which come in the orders"):
        fit_weights([first, second], y)
    with pytest.raises(ValueError, match="member 1: cannot tell which of"):
        fit_weights([first, second.set_axis(["fox", "hen"], axis=1)], labels)


@pytest.mark.parametrize(
    ("columns", "labels"),
    [
        (["1", "2", "3"], [0, 1, 2]),
        (["-1", "0", "1"], [0, 1, 2]),
        (["{}_-1", "{}_0", "{}_1"], [0, 1, 2]),
        (["0", "1", "2"], ["ant", "bee", "cow"]),
        (["0", "1", "2"], ["10", "11", "9"]),
        (["0", "1", "2"], [2.5, 9.5, 10.5]),
    ],
)
def test_y_may_count_a_frames_columns_or_sort_as_they_do(members, columns, labels):
    p, y = members([1, 2], 60)
    frames = [pd.DataFrame(q, columns=[c.format(m) for c in columns]) for m, q in zip("ab", p)]
    assert_allclose(fit_weights(frames, np.array(labels)[y]), fit_weights(p, y), atol=1e-6)


@pytest.mark.parametrize("kind", [int, str])
def test_frames_with_numbers_for_classes_are_matched_by_them(members, kind):
    p, y = members([1, 2], 60, 2)
    first, second = (pd.DataFrame(q).rename(columns=kind) for q in p)
    found = compare([first.iloc[:, ::-1], second], y)
    assert_allclose(found.weights, fit_weights(p, y), atol=1e-6)


def test_a_confidence_that_reads_as_a_plain_score_needs_an_option():
    table = pd.DataFrame({"pred": [1, 0, 1, 0], "confidence": [0.9, 0.3, 0.8, 0.4]})
    with pytest.raises(ValueError, match="the score of one class, or of the class that"):
        compare([table, table], [1, 0, 1, 0])
    found = compare([table, table], [1, 0, 1, 0], options={"columns": "confidence"})
    assert found.members["error"].max() == 0


@pytest.mark.parametrize("options", [None, {"normalize": True}])
@pytest.mark.parametrize("given", [None, 0.5, [], {}, [pd.Series([0.2, 0.9, 0.4])]])
def test_what_is_no_set_of_predictions_for_y_is_a_value_error(given, options):
    with pytest.raises(ValueError, match="probabilities must|y has 2 labels"):
        compare(given, [0, 1], options=options)


def test_labels_may_differ_in_case():
    scores = [pd.Series([0.2, 0.1, 0.9, 0.8])] * 2
    assert compare(scores, ["no", "No", "yes", "yes"]).members["error"].max() == 0


def test_a_saved_reading_that_lacks_a_class_is_refused(members, capsys):
    compare_files(*layouts(*members([1, 2], 60), "classes"), capsys)
    saved = json.loads(Path("w.json").read_text())
    del saved["readings"]["a"]["columns"]["eel"]
    Path("w.json").write_text(json.dumps(saved))
    with pytest.raises(ValueError, match="w.json: not weights"):
        load("w.json")


def test_the_limit_on_members_is_for_files_alone(members):
    p, y = members([1] * 201, 30, 2)
    assert len(fit_weights(pd.DataFrame(p[:, :, 1].T), y, metric="brier")) == 201


def test_sets_of_class_columns_are_members_of_a_wide_table(members):
    p, y = members([1, 2], 60)
    wide = pd.DataFrame(
        np.hstack(p), columns=[f"p.{c}.{m}" for m in ("rf", "nn") for c in "012"]
    )
    result = compare(wide, y)
    assert result.blend.weights == pytest.approx(dict(zip(["rf", "nn"], fit_weights(p, y))))


@pytest.mark.parametrize(
    ("name", "values", "warned"),
    [
        ("case", np.arange(120) // 3, True),
        ("patient", np.arange(120) % 40, True),
        ("age", np.arange(120) % 40, False),
    ],
)
def test_a_skipped_column_that_repeats_like_a_subject_draws_a_warning(
    members, name, values, warned
):
    p, y = members([1, 1], 40, 2)
    noise = np.random.default_rng(0).uniform(0.9, 1, (2, 120))
    tables = {
        m: pd.DataFrame({"p": q[:, 1].repeat(3) * e, name: values})
        for m, q, e in zip("ab", p, noise)
    }
    with warnings.catch_warnings(action="ignore"):
        found = compare(tables, y.repeat(3), options={"columns": "p"})
        assert (f"--group {name}" in " ".join(found.warnings)) == warned
        assert compare(tables, y.repeat(3), options={"group": name}).warnings == ()
