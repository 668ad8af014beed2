"""Files as other tools write them, and what `blend` writes."""

import gzip
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from linfuse import compare
from linfuse._checks import InputError
from linfuse.cli import main
from linfuse.reading import files as tables
from linfuse.reading.files import open_table as read_table
from linfuse.reading.layout import Options
from linfuse.reading.pipeline import read_predictions

TWO = [[0.1, 0.9], [0.8, 0.2]]


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(text, labels=None, **layout):
    Path("a.csv").write_text(text)
    Path("y.csv").write_text(labels or "")
    return read_predictions("a.csv", labels and "y.csv", Options(**layout))


SAME = {
    "a line break in the header": ('id,y,"my\nscore"\nk,1,.9\nl,0,.2', {}),
    "pipes in the ids": ("id,y,p\na|1,1,.9\nb|2,0,.2", {}),
    "semicolons in the ids": ("id,y,p\na;1;2,1,.9\nb;2;3,0,.2", {}),
    "per cent signs": ("id,y,p0,p1\nk,1,10%,90%\nl,0,80.0%,20.0 %", {}),
    "a score out of 100": ("id,y,p\nk,1,90.0\nl,0,20.5", {"normalize": True}),
    "halves for classes": ("id,y,0.5,1.0\nk,1.0,.1,.9\nl,0.5,.8,.2", {}),
    "codes for classes": ("id,y,250.00,250.10\nk,250.10,.1,.9\nl,250.00,.8,.2", {}),
    "H2O": ("predict,y,p-1,p1\n1,1,.1,.9\n-1,-1,.8,.2", {}),
    "write.table": ('"y" "a" "b"\n"k" "b" 0.1 0.9\n"l" "a" 0.8 0.2', {}),
    "a vector in a cell": ('id,y,p\nk,1,"[0.1, 0.9]"\nl,0,"[0.8, 0.2]"', {}),
    "a class called id": ("row_id,y,en,id\nk,id,.1,.9\nl,en,.8,.2", {}),
    "classes that differ in a sign": ("id,y,prob_>9\nk,>9,.9\nl,<=9,.2", {}),
    "a repeated index": (",y,p\n0,1,.9\n0,0,.2", {}),
    "a cut away from a half": (
        "y,prediction_label,prediction_score\n1,1,.9\n0,1,.2",
        {"predicted": "prediction_label"},
    ),
    "a pattern": (
        "y,raw_a,raw_b,cal_a,cal_b\nb,.5,.5,.1,.9\na,.5,.5,.8,.2",
        {"columns": ["cal_*"]},
    ),
    "a range": ("y,u,v,w\n1,.3,.1,.9\n0,.3,.8,.2", {"columns": ["v:w"]}),
    "a range of positions": ("1,7,.1,.9\n0,7,.8,.2", {"columns": ["3-4"], "label": "1"}),
}


@pytest.mark.parametrize(("text", "options"), SAME.values(), ids=SAME)
def test_an_ordinary_file_is_read(text, options):
    found = read(text, **options)
    assert_allclose(found.probabilities[0], TWO, atol=0.006)
    assert list(found.y) == [1, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('y,a,b\na,"1,481",5\nb,7,9', "row 2, column 'a': is the comma in '1,481'"),
        ("id,y,kind,p\nk,a,a,.2\nk,a,b,.7\nl,b,c,.1\nm,c,c,.1", "row for each class"),
        ("y,pred,confidence\n1,1,90\n0,,80\n0,0,70", "row 3, column 'pred': the cell is blank"),
        ("y,a,b\na,1,1\nb,0,0", "row 3: .*never predicted"),
    ],
)
def test_a_doubt_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text, normalize=True)


def test_a_weight_that_only_mends_the_rounding_is_no_class():
    assert read("y,a,b,weight\na,.66,.33,.01\nb,.33,.66,.01").description.classes == ["a", "b"]


def test_dates_in_parquets_index_are_written_as_dates():
    days = pd.to_datetime(["2020-01-01", "2020-01-02"])
    pd.DataFrame({"y": [1, 0], "p": [0.9, 0.2]}, days).to_parquet("a.parquet")
    assert read_predictions([Path("a.parquet")]).ids.iloc[0, 0] == "2020-01-01"


def test_a_saved_index_stays_text():
    assert list(read(",y,p\n1.10,1,.9\n1.1,0,.2\n,0,.3").ids.id) == ["1.10", "1.1", ""]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("y,a,b,alpha\nb,.1,.9,.001\na,.8,.2,.001", "a,b"),
        ("y,a,b,c,alpha\nb,.1,.89,.01,.002\na,.8,.2,0,.002", "a,b,c"),
        ("y,p_a,p_b,p_c,p_max\na,.5,.2,.3,.5\nb,.1,.8,.1,.8", "p_a,p_b,p_c"),
    ],
)
def test_a_column_that_the_sums_do_not_need_is_never_made_a_class(text, columns):
    with pytest.raises(InputError, match="no row has this label") as caught:
        read(text)
    assert caught.value.fixes[0] == ["--columns", columns]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("y,a,b,weight\na,.5,.2,.3\nb,.1,.8,.1", {"columns": ["a:weight"]}),
        ("y,p_a,p_b,p_c\na,.5,.2,.3\nb,.1,.8,.1", {}),
        ("y,0,1,2\nC,.5,.2,.3\nD,.1,.8,.1", {"classes": ["C", "D", "C++"]}),
    ],
)
def test_a_class_that_labels_no_row_is_kept_whatever_its_name(text, options):
    found = read(text, **options)
    assert_allclose(np.sort(found.probabilities[0]), [[0.2, 0.3, 0.5], [0.1, 0.1, 0.8]])
    assert_allclose(found.probabilities[0, [0, 1], found.y], [0.5, 0.8])


@pytest.mark.parametrize(
    ("text", "labels", "options"),
    [
        ("Run 3\n1,9\n8,2\n1,9", "1\n0\n1", {"header": False}),
        ("b,10.0,90.0\na,80.0,20.0\nb,10.0,90.0", None, {"label": "1", "classes": "ab"}),
    ],
)
def test_counts_under_a_title_or_beside_a_label_are_no_header(text, labels, options):
    found = read(text, labels, normalize=True, **options)
    assert_allclose(found.probabilities[0], [*TWO, TWO[0]])


def test_votes_beside_probabilities_are_never_taken_for_classes():
    for normalize in (False, True):
        with pytest.raises(InputError, match="no row has this label") as caught:
            read(".1,.9,1,9\n.8,.2,8,2\n" * 3, "1\n0\n" * 3, normalize=normalize)
        assert ["--columns", "1,2"] in caught.value.fixes


def test_compressed_files_arrays_of_truth_values_and_lists_in_parquet():
    text = b"False,True\n.1,.9\n.8,.2"
    Path("a.csv.gz").write_bytes(gzip.compress(text))
    with zipfile.ZipFile("b.zip", "w") as archive:
        archive.writestr("b.csv", text)
    np.save("c.npy", TWO)
    np.save("y.npy", [True, False])
    found = read_predictions(list(map(Path, ["a.csv.gz", "b.zip", "c.npy"])), Path("y.npy"))
    assert (found.description.members, list(found.y)) == (["a", "b", "c"], [1, 0])
    assert_allclose(found.probabilities, [TWO] * 3)
    frame = pd.DataFrame({"id": ["k", "l"], "y": [1, 0], "p": TWO})
    frame.set_index("id", drop=False).to_parquet("d.parquet")
    assert_allclose(read_predictions([Path("d.parquet")]).probabilities, [TWO])


def test_packed_files_are_held_to_the_limits_before_they_are_parsed(monkeypatch):
    pd.DataFrame({"p": np.zeros(5000)}).to_parquet("a.parquet")
    Path("b.csv.gz").write_bytes(gzip.compress(b"0.5\n" * 5000))
    monkeypatch.setattr(tables, "MAX_CELLS", 4000)
    monkeypatch.setattr(tables, "MAX_FILE_BYTES", 4000)
    monkeypatch.delattr(pd, "read_parquet")
    monkeypatch.delattr(pd, "read_csv")
    for name in ("a.parquet", "b.csv.gz"):
        with pytest.raises(InputError, match=f"{name}: the limit"):
            read_table(Path(name))


def test_an_array_of_objects_is_refused_with_the_remedy():
    np.save("y.npy", np.array(["a", "b"], object))
    with pytest.raises(InputError, match="astype"):
        read_table(Path("y.npy"))


@pytest.fixture
def blend():
    for name in "ab":
        Path(f"{name}.csv").write_text(f"object_id,y,{name}_prob\n-0aB_x,1,.9\nl,0,.2")
    assert main(["compare", "a.csv", "b.csv", "--save", "w.json"]) == 0
    return lambda *options: main(
        ["blend", "w.json", "a.csv", "b.csv", "--use=simple-average", *options]
    )


def test_an_output_is_of_the_kind_that_its_name_says(blend):
    readers = {"o.npy": np.load, "o.parquet": pd.read_parquet, "o.csv.gz": pd.read_csv}
    for name, reader in (readers | {"o.tsv": pd.read_table}).items():
        assert blend("-o", name) == blend("-o", name) == 0
        assert_allclose(np.asarray(reader(name))[:, -2:].astype(float), TWO)
    assert blend("-o", "o.xlsx") == 2 and not list(Path().glob("*~"))


def test_a_blend_can_be_a_submission_with_its_ids_untouched(blend):
    assert blend("-o", "o.csv") == blend("-o", "p.csv", "--submit", "won", "--verbatim") == 0
    assert Path("o.csv").read_text() == "object_id,0,1\n'-0aB_x,0.1,0.9\nl,0.8,0.2\n"
    assert Path("p.csv").read_text() == "object_id,won\n-0aB_x,0.9\nl,0.2\n"


def test_weights_saved_from_python_blend_as_the_commands_do():
    for name in "ab":
        Path(f"{name}.csv").write_text("PassengerId,Survived\n1,.9\n2,.2")
    Path("y.csv").write_text("PassengerId,Survived\n1,1\n2,0")
    compare(["a.csv", "b.csv"], "y.csv").save("w.json")
    assert (
        main(["blend", "w.json", "a.csv", "b.csv", "--use=simple-average", "-o", "o.csv"]) == 0
    )
    assert Path("o.csv").read_text() == "PassengerId,Survived\n1,0.9\n2,0.2\n"
    assert json.loads(Path("w.json").read_text())["readings"]["a"]["columns"] == {
        "1": "Survived"
    }


def test_a_numpy_array_in_a_cell_is_read():
    table = pd.DataFrame({"y": [1, 0], "p": list(np.array([[1e-9, 1.0], [0.8, 0.2]]))})
    assert_allclose(read(table.to_csv(index=False)).probabilities[0, :, 1], [1, 0.2])


def test_a_format_is_known_by_its_name():
    pd.DataFrame({"y": [1, 0], "p": [0.9, 0.2]}).to_parquet(
        "a.parquet.gzip", compression="gzip"
    )
    assert_allclose(read_predictions("a.parquet.gzip").probabilities, [TWO])
    np.savez("a.npz", TWO)
    with pytest.raises(InputError, match="a.npz: .npz is not read"):
        read_predictions("a.npz")


@pytest.mark.parametrize("top", ["1", "1.0000001", "1.5"])
def test_one_cell_does_not_turn_probabilities_into_percentages(top):
    with pytest.raises(InputError, match="these look like probabilities"):
        read(f"y,p\n1,{top}\n0,.2", normalize=True)


def test_members_that_are_named_like_bookkeeping_are_members():
    found = read("y,fold,rf_kfold,xgb_seed\n1,0,.9,.8\n0,1,.2,.1", wide=True)
    assert found.description.members == ["rf_kfold", "xgb_seed"]
    for name in ("seed", "model_id"):
        with pytest.raises(InputError, match=f"'{name}'] could be members"):
            read(f"y,{name},rf,xgb\n1,.7,.9,.8\n0,.1,.2,.1", wide=True)


def test_an_index_with_no_name_is_never_joined_to_ids_unasked():
    text, labels = ",p\n0,.9\n1,.2", "id,y\n1,1\n0,0"
    with pytest.raises(InputError, match="its index has no name"):
        read(text, labels)
    assert list(read(text, labels, ignore=["index"]).y) == [1, 0]
    assert list(read(text, labels, id="id,index").y) == [0, 1]


def test_a_score_that_is_missing_throughout_is_not_replaced_by_the_labels():
    with pytest.raises(InputError, match="column 'score': 'NA' is not a number"):
        read("id,target,score\nk,1,NA\nl,0,NA", "id,target\nk,1\nl,0")


def test_the_classes_option_wins_over_numbered_columns():
    found = read("y,0,1,2\n1,.7,.2,.1\n2,.1,.8,.1\n0,.1,.1,.8", classes=["1", "2", "0"])
    assert list(found.probabilities[0].argmax(axis=1)) == list(found.y) == [1, 2, 0]


def test_two_whole_logits_are_not_read_as_one_with_a_decimal_comma():
    with pytest.raises(InputError, match="is '2,1' one logit or two"):
        read("2,1\n-1,3", "0\n1", logits=True)


@pytest.mark.parametrize(
    ("text", "wide"),
    [("y,p0_cal\n1,.1\n0,.8", False), ("y,rf_prob_no,net_prob_no\nyes,.1,.1\nno,.8,.8", True)],
)
def test_a_score_of_the_negative_class_is_known_by_its_name(text, wide):
    assert_allclose(read(text, wide=wide).probabilities[0], TWO)


def test_a_misspelt_member_is_not_dropped():
    with pytest.raises(InputError, match="--columns forrest: no file has such a column"):
        read("y,xgb,forest,net\n1,.9,.9,.9", wide=True, columns=["xgb", "forrest", "net"])
