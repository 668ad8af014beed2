"""The suite's predictions, and the cache that holds them."""

import shutil

import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_array_equal
from sklearn.tree import DecisionTreeClassifier

from linfuse import datasets
from linfuse._home import BuildError
from linfuse.protocols.census import POOLS, SEEN_SETS, train_pool
from linfuse.store import files
from linfuse.store.jobs import Experiment, Policy
from linfuse.store.keys import fingerprint
from linfuse.store.shared import ignoring_cache
from linfuse.suite.ensembles import HELD_OUT_SETS, count_turns, predictions, sample_split


@pytest.fixture
def fits(monkeypatch):
    """A list that grows by one whenever a tree is trained."""
    calls, fit = [], DecisionTreeClassifier.fit
    monkeypatch.setattr(
        DecisionTreeClassifier, "fit", lambda *given: calls.append(1) or fit(*given)
    )
    return calls


def first_output(data):
    return {"output": predictions(data, "trees").test[0, :, 0]}


@pytest.fixture
def compute(tmp_path, monkeypatch):
    monkeypatch.setenv("LINFUSE_BOOK", str(tmp_path))
    monkeypatch.setattr("linfuse.store.keys._OURS", ("linfuse", "tests"))

    def run(**policy):
        monkeypatch.setenv(*Policy(**policy).environment().popitem())
        with parallel_config(backend="sequential"):
            return Experiment(first_output, ["heart"], 0, 1).results(tolerance=1e-6)[0]

    return run


def forge(cache):
    """Change the cached predictions, and give the file a valid checksum."""
    (path,) = cache.glob("train_members-*/*.npz")
    arrays = files.read_arrays(path)
    files.write_arrays(path, arrays | {"test": 1 - arrays["test"]})


def test_the_members_are_trained_once_and_as_in_the_census(fits):
    first, second = predictions("heart", "trees", turn=1), predictions("heart", "trees", turn=1)
    assert len(fits) == 5
    validation, test = train_pool(POOLS["trees"](0), *datasets.load("heart"), 0, 6000, 1)
    for split in (first, second):
        assert split.members == list(POOLS["trees"](0))
        for ours, expected in zip(split[1:], [*validation, *test], strict=True):
            assert_array_equal(ours, expected)


@pytest.mark.parametrize("other", [{"seed": 1}, {"turn": 1}, {"most_rows": 200}])
def test_other_settings_get_other_predictions(other):
    usual = predictions("heart", "trees")
    assert not np.array_equal(usual.test, predictions("heart", "trees", **other).test)


def test_a_damaged_file_is_trained_again(cache):
    before = predictions("heart", "trees")
    (path,) = cache.rglob("*.npz")
    path.write_bytes(path.read_bytes()[:100])
    assert_array_equal(predictions("heart", "trees").test, before.test)


def test_ignoring_the_cache_trains_once_and_repairs_it(cache, fits):
    before = predictions("heart", "trees")
    forge(cache)
    with ignoring_cache():
        predictions("heart", "trees")
        predictions("heart", "trees")
    assert_array_equal(predictions("heart", "trees").test, before.test)
    assert len(fits) == 10


def test_a_check_of_a_job_is_not_satisfied_by_cached_predictions(compute, cache):
    predictions("heart", "trees")
    forge(cache)
    compute()  # A new job may read the cache.
    with pytest.raises(BuildError, match="was trained again, and differs"):
        compute()


def test_a_fresh_build_trains_the_members_of_a_new_job(compute, cache):
    truth = first_output("heart")["output"]
    forge(cache)
    assert_array_equal(compute(fresh=True).output[0], truth)


def test_the_key_covers_the_pretrained_files(tmp_path, monkeypatch):
    copy = shutil.copytree(datasets._PRETRAINED, tmp_path / "copy")
    monkeypatch.setattr(datasets, "_PRETRAINED", copy)
    before = fingerprint(predictions)
    (copy / "names-probes.csv.xz").write_bytes(b"other")
    assert fingerprint(predictions) != before


def test_a_sample_keeps_each_row_with_its_label():
    split = predictions("heart", "neighbours")
    sample = sample_split(split, 30, seed=0, draw=0)

    def rows(p, y):
        return sorted((label, *row) for label, row in zip(y, p[..., 0].T))

    assert rows(*sample[3:]) == rows(*split[3:])
    assert len(sample.y_validation) == 30
    assert set(rows(*sample[1:3])) <= set(rows(*split[1:3]))


def test_a_small_set_takes_more_turns():
    assert [count_turns(name) for name in ("sonar", "email", "letter")] == [3, 2, 1]


def test_no_set_that_the_weights_were_designed_on_is_held_out():
    design = {"phoneme", "segment", "spambase", "penbased", "optdigits", "vehicle", "heart"}
    assert not set(HELD_OUT_SETS) & {*design, "landsat-train", "pines", *SEEN_SETS[-11:]}
