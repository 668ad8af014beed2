"""Files written from known arrays. `benchmarks.misreads` tries many more."""

import numpy as np
import pytest

from benchmarks import misreads
from benchmarks.disguises import LAYOUTS, Draw

SEEDS = range(80)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_files_give_their_arrays_or_a_command_that_does(layout):
    seeds = [seed for seed in SEEDS if Draw(seed).layout == layout]
    lines = [line for seed in seeds for line in misreads.try_draw(seed)]
    assert lines
    for line in lines:
        allowed = [misreads.READ] if line["clean"] else misreads.OUTCOMES[:3]
        assert line["outcome"] in allowed, line


def test_a_reader_that_turns_the_rows_round_is_caught(monkeypatch):
    def backwards(table, *_):
        return np.arange(len(table.cells))[::-1]

    monkeypatch.setattr("linfuse.reading.rows._by_id", backwards)
    lines = (line for seed in SEEDS for line in misreads.try_draw(seed))
    assert any(line["outcome"] == misreads.MISREAD for line in lines)
