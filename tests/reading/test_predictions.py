from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from linfuse._checks import InputError
from linfuse.reading import files as tables
from linfuse.reading.files import open_table as read_table
from linfuse.reading.layout import Options
from linfuse.reading.pipeline import read_predictions

CLEAN = "id,target,cat,dog,eel\n007,cat,0.7,0.2,0.1\n7,eel,0.1,0.3,0.6\nNA,dog,0.25,0.5,0.25\n"
EXPECTED = [[0.7, 0.2, 0.1], [0.1, 0.3, 0.6], [0.25, 0.5, 0.25]]
BARE = "0.7,0.2,0.1\n0.1,0.3,0.6\n0.25,0.5,0.25\n"


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(*texts, labels=None, **layout):
    paths = [Path(f"{name}.csv") for name in "ab"[: len(texts)]]
    for path, text in zip(paths, texts):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
    if labels:
        Path("labels.csv").write_text(labels)
    return read_predictions(paths, labels and "labels.csv", Options(**layout))


def with_column(text, name, *values, at_end=False):
    cells = zip([name, *values], text.splitlines())
    return "\n".join(f"{line},{cell}" if at_end else f"{cell},{line}" for cell, line in cells)


SAME = {
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR and empty rows": "\r\r" + CLEAN.replace("\n", "\r\r"),
    "a line break after a space": with_column(CLEAN, ' "my\nnote"', *"xxx", at_end=True),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces": CLEAN.replace(",", " , "),
    "letter case": CLEAN.replace("id,target,cat,dog,eel", "ID,Target,CAT,Dog,eel").replace(
        ",eel,", ",Eel,"
    ),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,,\n\n"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "index": with_column(CLEAN, "", 0, 1, 2),
    "index saved twice": with_column(with_column(CLEAN, "Unnamed: 0", 0, 1, 2), "", 0, 1, 2),
    "prefix": CLEAN.replace("cat,dog,eel", "prob_cat,prob_dog,prob_eel"),
    "prefix and a fold": with_column(
        CLEAN.replace("cat,dog,eel", "p_cat,p_dog,p_eel"), "fold", 1, 2, 3
    ),
    "shuffled": "eel,target,dog,id,cat\n.25,dog,.5,NA,.25\n.1,cat,.2,007,.7\n.6,eel,.3,7,.1",
    "title": "My model\n" + CLEAN,
    "title from a spreadsheet": "Run 3,,,,\n,,,,\n" + CLEAN,
    "title with a comma": "Run 3, final\n" + CLEAN,
    "suffix": CLEAN.replace("cat,dog,eel", "cat_prob,dog_prob,eel_prob"),
    "both affixes": CLEAN.replace("cat,dog,eel", "P(cat),P(dog),P(eel)"),
    "a decision beside them": with_column(
        CLEAN.replace("cat,dog,eel", ".pred_cat,.pred_dog,.pred_eel"), ".pred_class", *"abc"
    ),
    "a confidence beside them": with_column(CLEAN, "confidence", 0.7, 0.6, 0.5),
    "exponents": CLEAN.replace("0.1", "1.000000e-01").replace("0.7", "7.000000e-01"),
    "no labels": "id,cat,dog,eel\n7,.1,.3,.6\n007,.7,.2,.1\nNA,.25,.5,.25",
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_a_file_as_people_save_it_gives_the_clean_result(text):
    found = read(CLEAN, text)
    assert_allclose(found.probabilities, [EXPECTED] * 2)
    assert (found.description.members, found.description.classes, list(found.y)) == (
        ["a", "b"],
        ["cat", "dog", "eel"],
        [0, 2, 1],
    )


REFUSED = {
    "b.csv: id '7' is missing": CLEAN.replace("\n7,", "\n8,"),
    "a.csv: id '9' is missing": CLEAN + "9,cat,1,0,0",
    "row 3, column 'id': id '007' is repeated": CLEAN.replace("\n7,", "\n007,"),
    "row 3, column 'target': the label is 'dog'": CLEAN.replace("7,eel", "7,dog"),
    "row 3, column 'dog': the cell is blank": CLEAN.replace("0.3", ""),
    "row 4, column 'dog': the cell is blank or NaN": CLEAN.replace("0.5", "NaN"),
    "row 3, column 'dog': 'high' is not a number": CLEAN.replace("0.3", "high"),
    "row 2, column 'cat': 7 is not a probability": CLEAN.replace("0.7,0.2,0.1", "7,2,1"),
    "row 3, column 'dog': -0.3 is not a probability": CLEAN.replace("0.3", "-0.3"),
    "row 2: the probabilities sum to 1.2.*--normalize": CLEAN.replace("0.7", "0.9"),
    "5 fields in line 3, saw 6": CLEAN.replace("0.3", "0,3"),
    "column 'cat': the name appears twice": CLEAN.replace("cat,dog", "cat,cat"),
    "b.csv: cannot tell which of .*'fox'": CLEAN.replace("dog,eel\n", "dog,fox\n"),
    "b.csv: the 3 columns have no names.*--classes": BARE,
    "b.csv: there is no column of probabilities": "id,target\n007,cat\n7,eel\nNA,dog",
    "not UTF-8": CLEAN.encode("utf-16"),
    "the file is empty": "",
    "no rows": CLEAN.splitlines()[0],
}


@pytest.mark.parametrize(("message", "text"), REFUSED.items(), ids=REFUSED)
def test_a_fault_is_named(message, text):
    with pytest.raises(InputError, match=message):
        read(CLEAN, text)


def test_rounded_rows_pass_and_others_need_the_option():
    assert_allclose(read("y,a,b,c\na,.33,.33,.33").probabilities, 1 / 3)
    assert_allclose(
        read("y,a,b\na,.6,.9\nb,2,3", normalize=True).probabilities, [[[0.4, 0.6]] * 2]
    )


def test_binary_files_may_name_their_column_differently():
    found = read(
        "object_id,target,xgb_prob\nk,1,.9\nl,0,.2", "object_id,target,net\nl,0.0,.3\nk,1.0,.6"
    )
    assert_allclose(found.probabilities[..., 1], [[0.9, 0.2], [0.6, 0.3]])
    assert list(found.y) == [1, 0]


def test_the_positive_class_is_never_guessed():
    text = "id,target,score\n1,spam,.9\n2,ham,.2"
    with pytest.raises(InputError, match="--positive"):
        read(text)
    found = read(text, positive="ham")
    assert (found.description.classes, found.probabilities[0, 0, 1]) == (["spam", "ham"], 0.9)
    assert_allclose(read(text.replace("score", "prob_ham")).probabilities[0, 0], [0.9, 0.1])


def test_a_wide_file_needs_its_option():
    text = "id,target,xgb,net\n1,1,.9,.6\n2,0,.2,.3"
    with pytest.raises(InputError, match="--wide"):
        read(text)
    found = read(text, wide=True)
    assert found.description.members == ["xgb", "net"]
    assert_allclose(found.probabilities[..., 1], [[0.9, 0.2], [0.6, 0.3]])


@pytest.mark.parametrize(
    "labels", ["0\n2\n1", "label\n0\n2\n1", "0.000e+00\n2.000e+00\n1.000e+00"]
)
@pytest.mark.parametrize("header", ["", "0,1,2\n"])
def test_headerless_files_take_labels_from_another(header, labels):
    found = read(header + BARE, labels=labels)
    assert_allclose(found.probabilities[0], EXPECTED)
    assert list(found.y) == [0, 2, 1]


def test_labels_that_count_from_one_are_refused():
    with pytest.raises(InputError, match="a.csv: the 3 columns have no names.*--classes"):
        read(BARE, labels="1\n3\n2")
    assert list(read(BARE, labels="1\n3\n2", classes=["1", "2", "3"]).y) == [0, 2, 1]


def test_a_labels_file_is_matched_by_id_and_may_hold_groups():
    found = read(
        SAME["no labels"], labels="id,animal,farm\nNA,dog,x\n7,eel,y\n007,cat,x", group="farm"
    )
    assert (list(found.y), list(found.groups)) == ([2, 0, 1], [0, 1, 1])


def test_a_labels_file_is_checked_even_in_rows_that_no_member_has():
    labels = "id,animal,farm\nNA,dog,x\n7,eel,y\n007,cat,x\n8,cat,"
    with pytest.raises(InputError, match="labels.csv, row 5, column 'farm'"):
        read(SAME["no labels"], labels=labels, group="farm")


def test_bare_labels_cannot_follow_files_in_different_orders():
    with pytest.raises(InputError, match="labels.csv: there is no id column"):
        read(CLEAN, SAME["no labels"], labels="cat\neel\ndog")


def test_a_shuffled_index_is_an_id():
    found = read(",y,p\n0,1,.9\n1,1,.7", ",y,p\n1,1,.6\n0,1,.8")
    assert_allclose(found.probabilities[..., 1], [[0.9, 0.7], [0.8, 0.6]])


@pytest.mark.parametrize("index", [False, True])
def test_an_unrecognised_id_column_is_passed_over_only_if_the_order_agrees(index):
    table = pd.DataFrame({"photo": list("klm"), "y": "a", "p_a": [0.9, 0.8, 0.7]})
    table["p_b"], backwards = 1 - table.p_a, slice(None, None, -1)
    texts = [t.reset_index(drop=True).to_csv(index=index) for t in (table, table[backwards])]
    with pytest.raises(InputError, match="column 'photo': is this the id") as caught:
        read(*texts)
    assert caught.value.fixes[0] == ["--id", "photo"]
    assert_allclose(*read(*texts, id="photo").probabilities)
    assert read(texts[0], texts[0]).notes[0] == "a.csv: ignored 'photo'."


def test_arrays_and_parquet():
    np.save("a.npy", np.array(EXPECTED, np.float32))
    np.save("y.npy", np.array([0.0, 2.0, 1.0]))
    pd.DataFrame(EXPECTED, columns=["p0", "p1", "p2"]).to_parquet("b.parquet")
    found = read_predictions([Path("a.npy"), Path("b.parquet")], Path("y.npy"))
    assert_allclose(found.probabilities, [EXPECTED] * 2, atol=1e-7)
    assert list(found.y) == [0, 2, 1]


def test_a_pickled_array_is_not_loaded():
    np.save("a.npy", np.array([{}]))
    with pytest.raises(InputError, match="a.npy: cannot be read"):
        read_table(Path("a.npy"))


def test_a_file_past_the_limit_is_refused_unread():
    with open("big.csv", "wb") as file:
        file.truncate(tables.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="big.csv: the limit is 200 MB"):
        read_table(Path("big.csv"))


def test_a_file_may_have_2000_columns_and_no_more():
    Path("a.csv").write_text(",".join(["0.5"] * 2000))
    assert read_table(Path("a.csv")).cells.shape == (1, 2000)
    Path("a.csv").write_text(",".join(["0.5"] * 2001))
    with pytest.raises(InputError, match="a.csv: the limit .* 2000 columns"):
        read_table(Path("a.csv"))


def test_an_array_past_50_million_cells_is_refused():
    np.lib.format.open_memmap("a.npy", "w+", np.uint8, (25_000_001, 2))
    with pytest.raises(InputError, match="a.npy: the limit .* 50,000,000 cells"):
        read_table(Path("a.npy"))


def test_a_wide_file_may_hold_200_members_and_no_more():
    def wide(n):
        names = ",".join(f"model{m}" for m in range(n))
        return f"target,{names}\n0{',0.2' * n}\n1{',0.7' * n}"

    assert len(read(wide(200), wide=True).description.members) == 200
    with pytest.raises(InputError, match="limit is 200 members"):
        read(wide(201), wide=True)


@pytest.mark.parametrize(("n_files", "size"), [(201, 0), (6, 170_000_000)])
def test_too_many_files_or_bytes_in_all_are_refused_unread(n_files, size):
    paths = [Path(f"{m}.csv") for m in range(n_files)]
    for path in paths:
        with open(path, "wb") as file:
            file.truncate(size)
    with pytest.raises(InputError, match="limits are 200 files, 1000 MB"):
        read_predictions(paths)


def test_too_many_cells_in_all_are_refused(monkeypatch):
    # Packed files can be small and yet hold many cells.
    monkeypatch.setattr("linfuse.reading.files.MAX_TOTAL_CELLS", 1000)
    pd.DataFrame({"p": np.full(1001, 0.5)}).to_csv("a.csv.gz", index=False)
    with pytest.raises(InputError, match="limit is 1,000 cells in all"):
        read_predictions([Path("a.csv.gz")])


def test_two_sets_of_class_columns_are_not_chosen_between():
    text = "id,y,proba_a,proba_b,true_a,true_b\n1,a,.9,.1,1,0\n2,b,.6,.4,0,1"
    with pytest.raises(InputError, match="'proba_a'.*'true_a'.*--columns"):
        read(text)
    found = read(text, ignore=["true_a", "true_b"])
    assert_allclose(found.probabilities[0, :, 0], [0.9, 0.6])


@pytest.mark.parametrize("text", ["1,0\n0.9,0.1", "1 0\n0.9 0.1", "1.0e+00 0.0e+00\n.9 .1"])
def test_a_certain_first_row_is_no_header(text):
    assert_allclose(read(text, labels="0\n1").probabilities[0], [[1, 0], [0.9, 0.1]])


def test_a_first_row_of_0_and_1_is_never_dropped_in_silence():
    text = "0,1\n1.0,0.0\n0.5,0.5"
    with pytest.raises(InputError, match="row 1: is this a header or data"):
        read(text, labels="1\n0")
    assert read(text, labels="1\n0", header=True).probabilities.shape == (1, 2, 2)
    assert read(text, labels="1\n0\n0", header=False).probabilities.shape == (1, 3, 2)


def test_counts_are_no_probabilities():
    with pytest.raises(InputError, match="row 1, column '1': 7 is not a probability"):
        read("7,2,2\n1,3,6\n1,8,1", labels="0\n2\n1")


def test_series_saved_by_pandas():
    found = read(",0\n0,0.2\n1,0.9", labels=",0\n0,0\n1,1")
    assert_allclose(found.probabilities[0, :, 1], [0.2, 0.9])
    assert list(found.y) == [0, 1]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("prob0", 0.1),
        ("p_0", 0.1),
        ("xgb_prob_0", 0.1),
        ("prob_class_0", 0.1),
        ("model_0", 0.9),
        ("P(0)", 0.1),
        ("0_prob", 0.1),
        ("fold_0_pred", 0.9),
    ],
)
def test_a_lone_column_may_name_its_class(name, expected):
    assert read(f"id,y,{name}\nk,1,.9").probabilities[0, 0, 1] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("label", "name", "expected"),
    [("yes", "no_prob", 0.1), ("True", "False_score", 0.1), ("Y", "n_pred", 0.9)],
)
def test_a_word_but_no_letter_names_a_class_from_the_front(label, name, expected):
    assert read(f"id,y,{name}\nk,{label},.9").probabilities[0, 0, 1] == pytest.approx(expected)


def test_an_option_that_contradicts_a_columns_name_is_refused():
    text = "id,y,prob_cat\n1,cat,.9\n2,dog,.5"
    with pytest.raises(InputError, match="the name says 'cat', but --positive says 'dog'"):
        read(text, positive="dog")
    found = read(text, positive="dog", columns=["prob_cat"])
    assert_allclose(found.probabilities[0, 0], [0.1, 0.9])


def test_a_submission_holds_probabilities_under_the_labels_name():
    found = read("id,target\nk,0.9\nl,0", labels="id,target\nl,0\nk,1")
    assert_allclose(found.probabilities[0, :, 1], [0.9, 0])
    assert list(found.y) == [1, 0]


def test_a_stray_column_is_not_quietly_made_a_class():
    text = with_column(CLEAN, "confidence", 0.7, 0.6, 0.5)
    assert read(text).description.classes == ["cat", "dog", "eel"]
    with pytest.raises(InputError, match="--ignore confidense: no file"):
        read(text, ignore=["confidense"])
    assert read(text, normalize=True).description.classes == ["cat", "dog", "eel"]
    with pytest.raises(InputError, match="'fox': no row has this label"):
        read(text.replace("confidence", "fox"), normalize=True)


def test_the_labels_are_not_a_member():
    np.save("a.npy", [0.2, 0.9])
    np.save("y.npy", [0, 1])
    with pytest.raises(InputError, match="y.npy: the labels are also among"):
        read_predictions([Path("a.npy"), Path("y.npy")], Path("y.npy"))


def test_names_made_safe_still_name_their_classes():
    found = read(
        "y,red.kale,X.spring.onion\nred-kale,.9,.1".replace("X.", "") + "\nspring onion,.2,.8"
    )
    assert (found.description.classes, list(found.y)) == (["red-kale", "spring onion"], [0, 1])
    assert read("y,p_C,p_C++\nC,.9,.1\nC++,.2,.8").description.classes == ["C", "C++"]
    assert read("y,p_-1,p_1\n-1,.9,.1\n1,.2,.8").probabilities[0, 0, 0] == pytest.approx(0.9)


def test_the_score_of_the_predicted_class_is_turned_round():
    text = "id,y,guess,confidence\n1,cat,cat,.9\n2,dog,dog,.8\n3,dog,cat,.6"
    found = read(text)
    assert_allclose(found.probabilities[0, :, 1], [0.1, 0.8, 0.4])
    with pytest.raises(InputError, match="even if it is the predicted class's"):
        read(text + "\n4,eel,eel,.5")


def test_a_wide_files_bookkeeping_is_no_member():
    text = "id,fold,weight,note,y,xgb,net\n1,0,5,ok,1,.9,.6\n2,1,7,ok,0,.2,.3"
    found = read(text, wide=True)
    assert (found.description.members, found.notes) == (
        ["xgb", "net"],
        ["a.csv: ignored 'fold', 'weight', 'note'."],
    )


def test_parquets_default_index_is_no_id():
    pd.DataFrame({"p": [0.9, 0.2, 0.7]}).to_parquet("a.parquet")
    Path("y.csv").write_text("id,y\n2,1\n0,0\n1,1")
    found = read_predictions([Path("a.parquet")], Path("y.csv"))
    assert "by position" in found.notes[0]
    assert (found.ids, list(found.y)) == (None, [1, 0, 1])


@pytest.mark.parametrize(
    ("text", "labels", "options"),
    [
        ("id,N,Y\nk,.1,.9\nl,.8,.2", "id,y\nl,N\nk,Y", {}),
        ("id,target,N,Y\nk,Y,.1,.9\nl,N,.8,.2", None, {}),
        ("id,target\nk,9.000000e-01\nl,2.000000e-01", "id,target\nm,0\nl,0\nk,1", {}),
        ("id,p\nk,.9\nl,.2", "l,0\nm,0\nk,1", {}),
        (".1,.9\n.8,.2", "1,0\n0,0", {"label": "1"}),
        (".1,.9,1\n.8,.2,0", None, {"label": "3"}),
        ("photo,p\nk,.9\nl,.2", "l,0\nm,0\nk,1", {"id": "photo"}),
        ("p_0.5,p_1.5\n.1,.9\n.8,.2", "1.5e+00\n5.0e-01", {}),
        ("Y,.1,.9\nN,.8,.2", None, {"label": "1"}),
        (",0,1\n,.1,.9\n,.8,.2", "1\n0", {}),
        ("p_id,y,p_a,p_b\n7,b,1,9\n8,a,8,2", None, {"normalize": True}),
        ("y,n_a,n_b,n_all\nb,1,9,10\na,8,2,10", None, {"normalize": True, "ignore": ["n_all"]}),
        (",-1,1\n0,.1,.9\n1,.8,.2", "y\n1\n-1", {}),
        ("id,y,cat,dog\nk,1,.1,.9\nl,0,.8,.2", None, {"columns": ["cat", "dog"]}),
        ("id,y,dog,cat\nk,1,.9,.1\nl,0,.2,.8", None, {"classes": ["cat", "dog"]}),
        ("y,z0,z1\n1,0,2.1972245773\n0,1.3862943611,0", None, {"logits": True}),
        ("y,z\n1,2.1972245773\n0,-1.3862943611", None, {"logits": True}),
    ],
)
def test_ordinary_layouts(text, labels, options):
    found = read(text, labels=labels, **options)
    assert_allclose(found.probabilities[0], [[0.1, 0.9], [0.8, 0.2]])
    assert list(found.y) == [1, 0]


def test_members_may_share_one_array_or_have_a_folder_each():
    np.save("all.npy", [EXPECTED] * 2)
    np.save("y.npy", [0, 2, 1])
    found = read_predictions([Path("all.npy")], Path("y.npy"))
    assert found.description.members == ["all_0", "all_1"]
    assert_allclose(found.probabilities, [EXPECTED] * 2)
    paths = [Path(name, "oof.csv") for name in ("xgb", "net")]
    for path in paths:
        path.parent.mkdir()
        path.write_text(CLEAN)
    assert read_predictions(paths).description.members == ["xgb", "net"]
