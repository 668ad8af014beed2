import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose

from linfuse import datasets
from linfuse.protocols.census import LARGER_SETS
from linfuse.protocols.splits import rotation


def test_phoneme():
    X, y = datasets.load("phoneme")
    assert (X.shape, y.sum()) == ((5404, 5), 1586)
    assert_allclose(X.sum(axis=0), [4425.645, 6802.566, 4132.610, 2154.805, 424.856])


def test_heart():
    X, y = datasets.load("heart")
    assert (X.shape, y.sum()) == ((270, 13), 120)
    assert_allclose(X[:, [4, 9]].sum(axis=0), [67408, 283.5])


@pytest.mark.parametrize(
    ("part", "rows", "total"), [("train", 4435, 13344934), ("test", 2000, 5992152)]
)
def test_landsat(part, rows, total):
    X, y = datasets.load(f"landsat-{part}")
    assert (X.shape, X.sum(), set(y)) == ((rows, 36), total, {1, 2, 3, 4, 5, 7})


def test_indian_pines():
    X, y = datasets.load("pines")
    assert (X.shape, X.sum(), len(set(y))) == ((10249, 15), 394384247, 16)
    assert len(set(zip(datasets.pines_fields(), y))) == len(set(datasets.pines_fields())) == 43


def test_a_rotation_tests_each_row_once_in_stratified_quarters():
    y = np.arange(48) % 3 == 0
    splits = [rotation(y, split, seed=0) for split in range(5)]
    assert sorted(np.concatenate([test for *_, test in splits[:4]])) == list(range(48))
    for parts in splits:
        assert sorted(np.concatenate(parts)) == list(range(48))
        assert [y[part].sum() for part in parts] == [8, 4, 4]
    assert set(splits[4][2]) != set(splits[0][2])


def test_a_changed_file_is_refused(tmp_path):
    copy = shutil.copytree(datasets._DATA, tmp_path / "data")
    shutil.copy(copy / "phoneme.csv.xz", copy / "heart.csv.xz")
    with pytest.raises(ValueError, match="checksum"):
        datasets._read("heart", copy)


@pytest.mark.parametrize("name", LARGER_SETS)
def test_a_larger_set_is_complete_and_has_no_rare_class(name):
    X, y = datasets.load(name)
    assert 1800 <= len(y) <= 6000
    assert np.isfinite(X).all()
    assert np.unique(y, return_counts=True)[1].min() >= 10
