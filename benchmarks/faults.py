"""Plant one fault at a time in a copy of the project, and see a claim or the store catch it."""

import hashlib
import json
import lzma
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from linfuse._home import BuildError, root
from linfuse.companion.ledger import audit, read_ledger
from linfuse.companion.pins import read_pins
from linfuse.companion.sources import chapters
from linfuse.publish.scheduler import Run, execute, python
from linfuse.store import files
from linfuse.store.jobs import Policy

Fault = dict[str, str]
FAULTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))["fault"]
MISSED = "NOT CAUGHT"
# What the build says when one of the store's guards stops it.
GUARDS = {
    "its key": "The store is out of date",
    "its checksum": "is damaged or was edited",
    "training again": "was trained again, and differs",
}


def change_code(path: Path, fault: Fault) -> None:
    path.write_bytes(path.read_bytes().replace(fault["was"].encode(), fault["now"].encode()))


def change_data(path: Path, fault: Fault) -> None:
    """Change one cell, and the file's checksum with it."""
    old, sums = path.read_bytes(), path.with_name("SHA256SUMS")
    new = lzma.compress(
        lzma.decompress(old).replace(fault["was"].encode(), fault["now"].encode(), 1)
    )
    path.write_bytes(new)
    was, now = (hashlib.sha256(data).hexdigest() for data in (old, new))
    change_code(sums, {"was": was, "now": now})


def change_results(pattern: Path, fault: Fault) -> None:
    """Lower a column by 1% in the first job or in all. A forger also renews the checksum."""
    for path in pattern.parent.glob(pattern.name):
        archive: dict[str, Any] = dict(np.load(path))
        jobs = files.read_arrays(path)
        for lines in list(jobs.values())[: 1 if fault.get("fresh") else None]:
            lines[fault["column"]] *= 0.99
        if fault.get("forged"):
            files.write_arrays(path, jobs)
        else:
            archive |= jobs
            np.savez(path, **archive)


def run_up_to(chapter: str, text: str, policy: Policy) -> Run:
    """Run a chapter as far as the first cell that holds `text`."""
    notebook = nbformat.read(chapters()[chapter], as_version=4)
    last = min(at for at, cell in enumerate(notebook.cells) if text in cell.source)
    del notebook.cells[last + 1 :]
    nbformat.write(notebook, chapters()[chapter])
    with TemporaryDirectory() as folder:
        (run,) = execute({chapter: {}}, Path(folder), Path(folder), policy=policy)
    return run


def ask_the_claim(name: str) -> str:
    """Train what the fault has put out of date, and say how the claim departs, if at all."""
    claim = read_ledger()[name]
    run = run_up_to(claim.chapter, f'"{name}"', Policy())
    records = [record for record in run.rulings() if record["id"] == name]
    try:
        audit(claim.chapter, records, {name: claim}, False, read_pins())
    except BuildError:
        return "its estimates" if records[0]["computed"] == claim.verdict else "its verdict"
    return MISSED


def ask_the_store(fault: Fault) -> str:
    """Run a chapter's jobs as CI does, and say which guard stops it, if any."""
    policy = Policy(locked=True, fresh=bool(fault.get("fresh")))
    try:
        run_up_to(fault["chapter"], "book.compute(", policy)
    except BuildError as error:
        # The traceback quotes code, so only its last line counts.
        said = str(error).splitlines()[-1]
        return next((guard for guard, words in GUARDS.items() if words in said), MISSED)
    return MISSED


def ask() -> None:
    """In the faulty copy, print what catches the fault that the command line describes."""
    fault = json.loads(sys.argv[1])
    print(ask_the_claim(fault["claim"]) if "claim" in fault else ask_the_store(fault))


def plant(fault: Fault) -> dict[str, str]:
    with TemporaryDirectory() as folder:
        for part in ("linfuse", "notebooks", "book", "benchmarks", "runs"):
            shutil.copytree(root() / part, Path(folder, part))
        path = Path(folder, fault["file"])
        {".xz": change_data, ".npz": change_results}.get(path.suffix, change_code)(path, fault)
        places = {
            "LINFUSE_BOOK": folder,
            "PYTHONPATH": folder,
            "LINFUSE_CACHE": f"{folder}/cache",
        }
        outcome = subprocess.check_output(
            [*python("from benchmarks.faults import ask; ask()"), json.dumps(fault)],
            cwd=folder,
            env=os.environ | places | {"LOKY_MAX_CPU_COUNT": "1"},
            text=True,
        ).splitlines()[-1]
    catcher = f"`{fault['claim']}`" if "claim" in fault else "The store"
    print(f"{fault['what']}: {catcher}, {outcome}", flush=True)
    row = fault["part"], fault["what"], catcher, outcome
    return dict(zip(("Part", "Fault", "Caught by", "Detected through"), row))


if __name__ == "__main__":
    table = pd.DataFrame(Parallel(-1, prefer="threads")(map(delayed(plant), FAULTS)))
    table.to_csv(root() / "book/measurements/faults.csv", index=False, lineterminator="\n")
    n_missed = sum(table["Detected through"] == MISSED)
    print(f"{len(table) - n_missed} of {len(table)} faults were caught.")
    sys.exit(int(n_missed > 0))
