"""Running chapters through papermill, several at a time."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Collection, Generator, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import nbformat
import psutil
from ipykernel.kernelspec import write_kernel_spec
from joblib import cpu_count

from linfuse._home import BuildError, root
from linfuse.companion.records import Ruling
from linfuse.companion.sources import CELL_SECONDS, RECORD, chapters
from linfuse.store.jobs import Policy

# Chapters also spread their own runs over the cores, and each kernel takes its memory.
_MOST_AT_ONCE = 4
_SECONDS_BETWEEN_REMINDERS = 60
# Run as a script, it is spared the seconds that importing the package takes.
_ONE_CHAPTER = str(Path(__file__).with_name("one_chapter.py"))
_RUN_ONE_CHAPTER = f"import runpy; runpy.run_path({_ONE_CHAPTER!a}, run_name='__main__')"
# A build starts dozens of Pythons. By default each spends a tenth of its time on collecting
# garbage, and a second more on that as it exits. And if it is installed, jsonschema spends
# seconds on a parser that no notebook needs.
_PRELUDE = (
    "import atexit, gc, sys; gc.set_threshold(100_000); atexit.register(gc.freeze); "
    "sys.modules['rfc3987_syntax'] = None; del atexit, gc, sys"
)


@dataclass
class Run:
    """An executed chapter."""

    name: str
    notebook: nbformat.NotebookNode
    seconds: float

    def records(self, *kinds: str) -> list[dict[str, Any]]:
        """Return the claims, figures, tables, findings, sentences or runs that it showed."""
        found = (out.get("data", {}).get(RECORD) for out in self._outputs())
        return [record for record in found if record and record["kind"] in kinds]

    def sentences(self) -> list[str]:
        """Return the prose that the chapter computed, a line each."""
        found = []
        for data in (out.get("data", {}) for out in self._outputs()):
            record = data.get(RECORD, {"kind": "sentence"})
            text = record.get("markdown", data.get("text/markdown"))
            if text and record["kind"] in ("sentence", "finding"):
                found.append(" ".join(f"{record.get('headline', '')} {text}".split()))
        return found

    def errors(self) -> list[str]:
        """Return what each cell raised, in a chapter that was allowed to go on."""
        raised = (out for out in self._outputs() if out["output_type"] == "error")
        return [f"{out['ename']}: {out['evalue']}" for out in raised]

    def _outputs(self) -> Iterator[nbformat.NotebookNode]:
        return (out for cell in self.notebook.cells for out in cell.get("outputs", []))

    def rulings(self) -> list[Ruling]:
        """Return the verdicts that the chapter computed."""
        return cast(list[Ruling], self.records("claim"))


def python(program: str) -> list[str]:
    """Return the command that runs a program in a new Python, with no time wasted."""
    return [sys.executable, "-P", "-c", f"{_PRELUDE}; {program}"]


def child_environment() -> dict[str, str]:
    """Return an environment in which Python imports this very package and book."""
    path = [str(Path(__file__).resolve().parents[2]), os.environ.get("PYTHONPATH")]
    return os.environ | {
        "LINFUSE_BOOK": str(root()),
        "PYTHONUTF8": "1",
        "PYTHONPATH": os.pathsep.join(filter(None, path)),
    }


def execute(
    parameters: Mapping[str, Mapping[str, Any]],
    folder: Path,
    scratch: Path,
    timeout: int = CELL_SECONDS,
    policy: Policy | None = None,
    *,
    book: Path | None = None,
    lenient: Collection[str] = (),
) -> Generator[Run, None, None]:
    """Run each chapter with its parameters into `folder`, and yield it as it finishes.

    The chapters in `lenient` go on past a cell that raises.
    """
    book = book or root()
    # A kernel of our own: the user's "python3" may belong to another environment.
    at_start = [f"--IPKernelApp.code_to_run={_PRELUDE}"]
    write_kernel_spec(scratch / "kernels" / "python3", extra_arguments=at_start)
    environment = child_environment() | {
        "JUPYTER_PATH": str(scratch),
        "LINFUSE_BOOK": str(book),
    }
    environment |= dict.fromkeys(
        ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"
    )
    environment.pop("MPLBACKEND", None)
    waiting = list(parameters)
    running: dict[str, tuple[subprocess.Popen[bytes], float]] = {}
    relayed = dict.fromkeys(parameters, 0)
    reminded = time.monotonic()
    try:
        while waiting or running:
            while waiting and len(running) < min(cpu_count(), _MOST_AT_ONCE):
                name = waiting.pop(0)
                job = [
                    str(chapters(book)[name]),
                    str(folder / f"{name}.ipynb"),
                    parameters[name],
                    timeout,
                    name in lenient,
                ]
                command = [*python(_RUN_ONE_CHAPTER), json.dumps(job)]
                (progress := scratch / f"{name}.progress").touch()
                own = (
                    environment
                    | replace(policy or Policy(), progress=str(progress)).environment()
                )
                with (
                    (scratch / f"{name}.out").open("wb") as out,
                    (scratch / f"{name}.log").open("wb") as log,
                ):
                    process = subprocess.Popen(command, env=own, stdout=out, stderr=log)
                running[name] = process, time.monotonic()
            time.sleep(0.1)
            for name, (process, started) in list(running.items()):
                ended = process.poll() is not None
                *lines, _ = (scratch / f"{name}.progress").read_bytes().split(b"\n")
                for line in lines[relayed[name] :]:
                    print(f"  {name}, {line.decode().strip()}", flush=True)
                    relayed[name], reminded = len(lines), time.monotonic()
                if ended:
                    del running[name]
                    reminded = time.monotonic()
                    if process.returncode:
                        raise BuildError(_failure(name, scratch))
                    notebook = nbformat.read(folder / f"{name}.ipynb", as_version=4)
                    yield Run(name, notebook, time.monotonic() - started)
            if time.monotonic() - reminded > _SECONDS_BETWEEN_REMINDERS:
                reminded = time.monotonic()
                print(f"  still running: {', '.join(running)}", flush=True)
    finally:
        for process, _ in running.values():
            stop(process)


def stop(process: subprocess.Popen[bytes]) -> None:
    """End a process and all that it started, such as a kernel and the kernel's workers."""
    with suppress(psutil.NoSuchProcess):
        for member in (*psutil.Process(process.pid).children(recursive=True), process):
            with suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()


def _failure(name: str, scratch: Path) -> str:
    # The process's own account, or its traceback if it could give none.
    said, log = (
        (scratch / f"{name}.{kind}").read_text("utf-8", "replace") for kind in ("out", "log")
    )
    return (
        f"{name}: "
        + re.sub(r"\x1b\[[0-9;]*m", "", said or f"it could not be run.\n{log}").strip()
    )
