"""How long `linfuse.benchmark` takes, from an empty cache and from a full one.

Each time is that of a new Python process, with its imports. With --whole, the script times only
the first call on the whole suite, which is slow, and adds that line to the measurement.
"""

import argparse
import os
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.record import MEASUREMENTS, save

PROGRAM = """
import numpy as np
from linfuse import benchmark

str(benchmark(lambda validation, y, test: {rule}, data_sets={data_sets!r}, verbose=False))
"""
FIRST_RULE, EDITED_RULE = "test.max(axis=0)", "np.median(test, axis=0)"
QUICK = "The quick subset, from an empty cache"
WHOLE = "The whole suite, from an empty cache"
EDITED = "The whole suite, from a full cache, with a new rule that needs no fitting"
TARGET_SECONDS = {QUICK: 60, WHOLE: 600, EDITED: 20}


def processor_seconds() -> float:
    """Return the processor time of the finished child processes, with their own workers."""
    times = os.times()
    return times.children_user + times.children_system


def timed(rule: str, data_sets: str, environment: dict[str, str]) -> dict[str, float]:
    """Score a rule in a new process, with these additions to its environment."""
    program = PROGRAM.format(rule=rule, data_sets=data_sets)
    started, used = time.perf_counter(), processor_seconds()
    subprocess.run([sys.executable, "-c", program], env=os.environ | environment, check=True)
    return {
        "Wall time (s)": round(time.perf_counter() - started, 1),
        "CPU time (s)": round(processor_seconds() - used, 1),
    }


def from_empty_cache(data_sets: str) -> dict[str, float]:
    with TemporaryDirectory() as folder:
        return timed(FIRST_RULE, data_sets, {"LINFUSE_CACHE": folder})


def after_an_edit() -> dict[str, float]:
    timed(FIRST_RULE, "all", {})  # This fills any gaps in the user's own cache.
    return timed(EDITED_RULE, "all", {})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--whole", action="store_true", help="time the whole suite's first call"
    )
    is_whole = parser.parse_args().whole

    path = MEASUREMENTS / "suite-speed.csv"
    lines = pd.read_csv(path, index_col="Call").to_dict("index") if path.exists() else {}
    if is_whole:
        lines[WHOLE] = from_empty_cache("all")
    else:
        lines[QUICK], lines[EDITED] = from_empty_cache("quick"), after_an_edit()
    table = pd.DataFrame(
        {"Call": call, **lines[call], "Target (s)": target}
        for call, target in TARGET_SECONDS.items()
        if call in lines
    )
    save("suite-speed", table, "scikit-learn")
