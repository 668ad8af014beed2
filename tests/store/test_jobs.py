"""Reading, training and checking an experiment's jobs."""

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config

from linfuse._home import BuildError
from linfuse.protocols.scoring import mistakes_of
from linfuse.store import files
from linfuse.store.jobs import Experiment, Policy, drift


def square(k, name="k"):
    # The environment stands for whatever no key can see, such as a library's version.
    if str(k) == os.environ.get("STOP_AT"):
        raise KeyboardInterrupt
    factor = float(os.environ.get("FACTOR", 1))
    return [{"text": name, "value": factor * k**2, "cells": np.arange(k)}] * 2


@pytest.fixture
def compute(tmp_path, monkeypatch):
    monkeypatch.setenv("LINFUSE_BOOK", str(tmp_path))
    # This file stands in for a notebook.
    monkeypatch.setattr("linfuse.store.keys._OURS", ("linfuse", "tests"))

    def run(jobs=range(1, 9), function=square, seed=0, scale=1, **policy):
        monkeypatch.setenv(*Policy(**policy).environment().popitem())
        with parallel_config(backend="sequential"):
            return Experiment(function, jobs, seed, scale).results(tolerance=0.01)

    return run


@pytest.fixture
def stored(compute, tmp_path, monkeypatch):
    """The store's file for the eight jobs, with an empty cache."""
    compute(record=str(tmp_path / "runs"))
    monkeypatch.setenv("LINFUSE_CACHE", str(tmp_path / "empty"))
    return next((tmp_path / "runs").iterdir())


def counts(result):
    return [result[1][name] for name in ("read", "trained", "compared")]


def test_a_table_is_the_same_whether_trained_or_read(compute):
    jobs = [(2, "ä/\\"), (3, "b")]
    first, second = compute(jobs), compute(jobs)
    assert (counts(first), counts(second)) == ([0, 2, 0], [2, 1, 1])
    for table, _ in (first, second):
        assert list(table) == ["k", "name", "text", "value", "cells"]
        assert table[["k", "text", "value"]].to_numpy().tolist()[1:3] == [
            [2, "ä/\\", 4],
            [3, "b", 9],
        ]
        assert table.cells[3].tolist() == [0, 1, 2]


def test_only_what_is_missing_is_trained(compute, stored, capsys):
    assert counts(compute(range(1, 11))) == [8, 3, 1]
    assert "training 2 jobs that are missing or out of date" in capsys.readouterr().err
    assert counts(compute(seed=1)) == counts(compute(scale=2)) == [0, 8, 0]
    assert counts(compute(share=0.5)) == [8, 4, 4]
    assert counts(compute(fresh=True)) == [0, 8, 8]
    with pytest.raises(BuildError, match="out of date: it lacks 2 of the 10 jobs of square"):
        compute(range(1, 11), locked=True)


@pytest.mark.parametrize(("on_record", "checked"), [(1, 4), (0.4, 2), (0, 1), (5, 4)])
def test_a_slower_machine_checks_fewer_jobs_in_the_time_allowed(
    compute, stored, monkeypatch, on_record, checked
):
    files.write_index({stored.stem: {"scale": 1, "seconds": on_record}})
    # Each job takes one second.
    monkeypatch.setattr("linfuse.store.jobs.time.process_time", count().__next__)
    assert counts(compute(range(1, 11), share=0.5)) == [8, checked + 2, checked]
    assert counts(compute(fresh=True)) == [0, 8, 8]


def test_a_change_that_the_key_cannot_see_fails_but_rounding_does_not(
    compute, stored, monkeypatch
):
    monkeypatch.setenv("FACTOR", "1.005")
    assert compute()[0].value.max() == 64
    assert compute(fresh=True)[0].value.max() == 64 * 1.005
    monkeypatch.setenv("FACTOR", "1.02")
    with pytest.raises(
        BuildError, match=r"job square\(\d\) was trained again.* value moved by 0.02"
    ):
        compute()


def test_the_sample_moves_with_the_commit_and_comes_to_every_job(compute, stored, monkeypatch):
    monkeypatch.setenv("FACTOR", "2")

    def sampled(commit):
        monkeypatch.setattr("linfuse.store.jobs.commit", lambda: commit)
        with pytest.raises(BuildError) as failure:
            compute()
        return str(failure.value).split()[2]

    assert sampled("abc") == sampled("abc with changes")
    assert {sampled(f"c{n}") for n in range(80)} == {f"square({k})" for k in range(1, 9)}


def test_an_interrupted_run_resumes(compute, cache, monkeypatch):
    monkeypatch.setenv("STOP_AT", "6")
    with pytest.raises(KeyboardInterrupt):
        compute()
    monkeypatch.delenv("STOP_AT")
    done = len(list(cache.rglob("*.npz")))
    assert 0 < done < 8 and counts(compute()) == [done, 8 - done + 1, 1]


def test_a_damaged_or_misplaced_file_in_the_cache_is_trained_again(compute, cache):
    expected = compute()[0].value
    cut, empty, moved, source, *_ = cache.rglob("*.npz")
    cut.write_bytes(cut.read_bytes()[:-40])
    empty.write_bytes(b"")
    moved.write_bytes(source.read_bytes())
    result = compute()
    assert counts(result) == [5, 4, 1] and result[0].value.equals(expected)


def test_no_damaged_byte_of_the_store_gives_another_result(stored):
    whole, expected, refused = stored.read_bytes(), files.read_arrays(stored), 0
    for at in range(0, len(whole), 7):
        stored.write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        try:
            np.testing.assert_equal(files.read_arrays(stored), expected)
        except BuildError as error:
            refused += stored.name in str(error)
    assert refused > len(whole) / 14


def test_an_edited_result_is_refused(compute, stored):
    arrays = dict(np.load(stored))
    arrays["(3)"]["value"] += 1e-9
    np.savez(stored, **arrays)
    with pytest.raises(BuildError, match="damaged or was edited"):
        compute()


def test_the_same_results_give_the_same_bytes(compute, stored, tmp_path):
    compute(range(8, 0, -1), fresh=True, record=str(tmp_path / "again"))
    assert (tmp_path / "again" / stored.name).read_bytes() == stored.read_bytes()


def test_what_other_versions_trained_is_read_but_not_recorded(compute, tmp_path, monkeypatch):
    compute()
    monkeypatch.setattr(files, "versions", lambda: {"numpy": "99"})
    assert counts(compute()) == [8, 1, 1]
    assert counts(compute(record=str(tmp_path / "drafts"))) == [0, 8, 0]


def test_builds_at_once_share_a_cache(compute):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: compute(range(1, 30)), range(4)))
    assert {table.value.sum() for table, _ in results} == {2 * 29 * 30 * 59 / 6}
    assert counts(compute(range(1, 30))) == [29, 1, 1]


@pytest.mark.parametrize(
    ("function", "jobs", "message"),
    [
        (lambda k: {"model": object()}, [1], "must return a table"),
        (lambda k: [{"a": [1]}, {"a": [1, 2]}], [1], "arrays of one shape"),
        (square, [([1, 2],)], "numbers or text"),
        (square, [1, 1], "no job may repeat"),
    ],
)
def test_what_cannot_be_stored_is_refused(compute, function, jobs, message):
    with pytest.raises((TypeError, ValueError), match=message):
        compute(jobs, function)


@pytest.mark.parametrize(
    ("new", "old", "expected"),
    [
        ([1.0, 3.0], [3.0, 1.0], 1),
        ([100.0, 0, 100, 100], [100.0, 100, 100, 100], 2 / 7),
        ([np.nan, np.inf, 0], [np.nan, np.inf, 0], 0),
        ([np.nan, 1], [1.0, 1], np.inf),
        ([np.nan, 1e-17, 0], [np.nan, 3e-17, 5e-20], 0),
        ([1e-9], [3e-9], 1),
        (["a", "b"], ["a", "cc"], 0.5),
        ([1], [1, 1], np.inf),
    ],
)
def test_drift(new, old, expected):
    assert drift(np.rec.fromarrays([new]), np.rec.fromarrays([old]))[0] == pytest.approx(
        expected
    )


def test_mistakes_are_those_of_the_first_best_on_validation_rows():
    rows = np.array([7, 3])
    lines = [(0, 0, 5, [0, 0]), (0, 0, 2, [100, 0]), (0, 0, 2, [0, 100]), (0, 1, 9, [100, 100])]
    table = pd.DataFrame(lines, columns=["split", "start", "validation", "wrong"])
    found = mistakes_of(table.assign(rows=[rows] * 4), ["split", "start"])
    assert found.to_dict() == {(0, 3): 50, (0, 7): 100}


def test_training_reports_the_time_to_go_and_a_timed_check_does_not(
    compute, monkeypatch, capsys
):
    clock = [0]

    def takes_a_minute(function, job, arguments, anew):
        clock[0] += 60
        return job, np.zeros(1, [("value", float)]), 1.0

    monkeypatch.setattr("linfuse.store.jobs._run", takes_a_minute)
    monkeypatch.setattr("linfuse.store.jobs.cpu_count", lambda: 1)
    monkeypatch.setattr("tqdm.std.time", lambda: clock[0])
    compute(range(1, 6))
    assert capsys.readouterr().err.splitlines()[2:4] == [
        "square: 2 of 5 trained, 03:00 to go.",
        "square: 3 of 5 trained, 02:00 to go.",
    ]
    compute(range(1, 6), share=1)
    assert capsys.readouterr().err.splitlines()[2] == "square: 2 checked."
