"""Getting an experiment's results: read what is kept, train the rest, and check a sample."""

import inspect
import json
import math
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass
from datetime import date
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import cpu_count
from numpy.typing import NDArray
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from linfuse._home import BuildError, commit
from linfuse.store import files
from linfuse.store.keys import OutsideCode, fingerprint
from linfuse.store.shared import ignoring_cache

# One job's table, as a structured array.
Lines = NDArray[Any]
_SECONDS_BETWEEN_REPORTS = 30
# A column of zeros may come out as 1e-17 on one processor, and as 3e-17 on another.
_ROUNDING_NOISE = 1e-12
_PROGRESS = "{desc}: {n} of {total} trained, {remaining} to go."


@dataclass(frozen=True)
class Policy:
    """What a build asks of its chapters' jobs. It reaches them in an environment variable."""

    # The share of each experiment's stored jobs to retrain as a check. The check stops early
    # once it has used the time that those jobs originally took. One job is always retrained.
    share: float = 0
    # Train every job, and analyse what comes out rather than what is stored.
    fresh: bool = False
    # Refuse a job that the store lacks.
    locked: bool = False
    # A folder for the files of a new store.
    record: str = ""
    # A file for the reports on progress, in place of the notebook's output.
    progress: str = ""

    @classmethod
    def current(cls) -> "Policy":
        return cls(**json.loads(os.environ.get("LINFUSE_JOBS", "{}")))

    def environment(self) -> dict[str, str]:
        return {"LINFUSE_JOBS": json.dumps(asdict(self))}

    def say(self, line: str) -> None:
        if not self.progress:
            return print(line, file=sys.stderr)
        with open(self.progress, "a", encoding="utf-8") as file:
            print(line, file=file)

    def write(self, text: str) -> None:
        """Let tqdm write here: each state of its bar becomes a line."""
        if text.strip():
            self.say(text.strip())


class Experiment:
    """A function with its jobs, at one seed and scale."""

    def __init__(
        self, function: Callable[..., Any], jobs: Iterable[Any], seed: int, scale: float
    ) -> None:
        self.function, self.scale, self.policy = function, scale, Policy.current()
        self.name, self.outside = function.__name__, ""
        try:
            self.name += f"-{fingerprint(function, seed, float(scale))[:16]}"
        except OutsideCode as code:
            self.outside = str(code)
        listed = [job if isinstance(job, tuple) else (job,) for job in jobs]
        self.jobs = {_label(job): job for job in listed}
        if not listed or len(self.jobs) < len(listed):
            raise ValueError(
                f"{function.__name__} needs at least one job, and no job may repeat."
            )
        self.seconds: list[float] = []
        self.cached: set[str] = set()
        self.checks: list[float] = []  # The seconds of each job that was trained again.
        self.versions = str(files.versions())

    def results(self, tolerance: float) -> tuple[pd.DataFrame, dict[str, Any]]:
        """Return all the jobs' results in one table, and counts of those read and trained."""
        if self.outside:
            return self._unkept(tolerance)
        policy, known = self.policy, self._known()
        # In a mixed order, the jobs done so far tell how long the rest will take.
        missing = sorted(self.jobs.keys() - known, key=fingerprint)
        # In a fresh run, rounding in one experiment may move the arguments of the next.
        if missing and policy.locked and not policy.fresh:
            raise BuildError(
                f"The store is out of date: it lacks {len(missing)} of the {len(self.jobs)} "
                f"jobs of {self.function.__name__}. Renew it with `make record`."
            )
        found, drifts = dict(known), [0.0]
        for job, lines, seconds in self._train(self._sample(known), missing):
            if job in known:
                self.checks.append(seconds)
                drifts.append(self._compare(job, lines, known[job], tolerance))
            else:
                self._keep(job, lines, seconds)
            if policy.fresh or job not in known:
                found[job] = lines
        if policy.record:
            path = Path(policy.record, f"{self.name}.npz")
            files.write_arrays(path, files.read_arrays(path) | found)
        read = 0 if policy.fresh else len(known)
        return self._table(found), self._account(len(missing), read, max(drifts), tolerance)

    def _unkept(self, tolerance: float) -> tuple[pd.DataFrame, dict[str, Any]]:
        """Run the jobs in this process, the only one that has outside code as it now stands."""
        found = {
            job: _run(self.function, job, given, self.policy.fresh)[1]
            for job, given in self.jobs.items()
        }
        account = self._account(new=len(found), read=0, drift=0.0, tolerance=tolerance)
        return self._table(found), account | {"outside": self.outside}

    def _account(self, new: int, read: int, drift: float, tolerance: float) -> dict[str, Any]:
        return {
            "name": self.name,
            "jobs": len(self.jobs),
            "trained": len(self.checks) + new,
            "read": read,
            "compared": len(self.checks),
            "drift": drift,
            "tolerance": tolerance,
            "seconds": float(np.mean(self.seconds)) if self.seconds else None,
        }

    def _known(self) -> dict[str, Lines]:
        if self.policy.fresh and self.policy.record:
            return {}
        stored = files.read_arrays(files.store_folder() / f"{self.name}.npz")
        known = {job: stored[job] for job in self.jobs if job in stored}
        for job in () if self.policy.locked else self.jobs.keys() - known:
            with suppress(BuildError, KeyError):  # What the cache has lost is trained again.
                cached = files.read_arrays(self._cached(job))
                # The store says which versions trained it, and that must be true.
                if not self.policy.record or cached["versions"] == self.versions:
                    known[job] = cached["lines"]
                    self.cached.add(job)
                    self.seconds.append(float(cached["seconds"]))
        return known

    def _cached(self, job: str) -> Path:
        return files.cache_folder() / self.name / f"{fingerprint(self.name, job)[:16]}.npz"

    def _keep(self, job: str, lines: Lines, seconds: float) -> None:
        self.seconds.append(seconds)
        made = {"seconds": np.array(seconds), "versions": np.array(self.versions)}
        try:
            files.write_arrays(self._cached(job), {"lines": lines, **made})
        except OSError as error:
            raise BuildError(
                f"A result cannot be kept: {error}. Name another folder in LINFUSE_CACHE."
            ) from error

    def _sample(self, known: Mapping[str, Lines]) -> list[str]:
        share = 1 if self.policy.fresh else self.policy.share
        draw = (commit() or "").partition(" ")[0] or str(date.today())
        shuffled = sorted(known, key=lambda job: fingerprint(draw, self.name, job))
        return shuffled[: max(1, round(share * len(known)))]

    def _in_time(self, sample: list[str]) -> Iterator[str]:
        """Yield the sample's jobs, until they have used the time that they originally took."""
        each = files.read_index().get(self.name, {}).get("seconds", math.inf)
        for job in sample:
            yield job
            if sum(self.checks) >= each * len(sample) and not self.policy.fresh:
                return

    def _train(self, sample: list[str], new: list[str]) -> Iterator[tuple[str, Lines, float]]:
        jobs = [*sample, *new]
        title, workers = self.function.__name__, min(cpu_count(), len(jobs))
        if len(jobs) > 1 or new:
            rounds = math.ceil(len(jobs) / workers)
            training = f"training {len(new)} jobs that are missing or out of date"
            checking = f"retraining up to {len(sample)} jobs as a check"
            tasks = [text for text, some in ((training, new), (checking, sample)) if some]
            self.policy.say(f"{title}: {', and '.join(tasks)}. {self._forecast(rounds)}")
        due = chain(self._in_time(sample), new)
        # A check that read its members' predictions from the cache would check no training.
        anew = set(jobs if self.policy.fresh else sample)
        # Unlike joblib's own, these hand the notebook's warning filters to the workers.
        calls = (delayed(_run)(self.function, job, self.jobs[job], job in anew) for job in due)
        results = Parallel(workers, return_as="generator_unordered")(calls)
        # A check of known jobs ends when its time is up, so it has no total.
        is_timed = not new and not self.policy.fresh
        yield from tqdm(
            results,
            desc=title,
            total=math.inf if is_timed else len(jobs),
            bar_format="{desc}: {n} checked." if is_timed else _PROGRESS,
            file=self.policy,
            delay=_SECONDS_BETWEEN_REPORTS,
            mininterval=_SECONDS_BETWEEN_REPORTS,
            miniters=1,
            leave=False,
        )

    def _forecast(self, rounds: int) -> str:
        alike = [
            entry
            for name, entry in files.read_index().items()
            if name.startswith(f"{self.function.__name__}-")
        ]
        if not alike:
            return "A time estimate will follow after the first job."
        nearest = min(alike, key=lambda entry: abs(entry["scale"] - self.scale))
        return f"That takes about {duration(rounds * nearest['seconds'])} on idle cores."

    def _compare(self, job: str, new: Lines, old: Lines, tolerance: float) -> float:
        worst, column = drift(new, old)
        if not worst <= tolerance:
            kept = f"{self.name}.npz. If the change is right, use --fresh --record"
            if job in self.cached:
                kept = f"the cache. To train it all again, delete {self._cached(job).parent}"
            raise BuildError(
                f"The job {self.function.__name__}{job} was trained again, and differs: its "
                f"{column} moved by {worst:.2g} of its size, and the tolerance is "
                f"{tolerance:g}. The earlier result is in {kept}."
            )
        return worst

    def _table(self, found: Mapping[str, Lines]) -> pd.DataFrame:
        parameters, lines = inspect.signature(self.function).parameters, []
        for job, arguments in self.jobs.items():
            given, columns = dict(zip(parameters, arguments)), found[job].dtype.names or ()
            cells = (
                found[job][c] if found[job][c].ndim > 1 else found[job][c].tolist()
                for c in columns
            )
            lines += [given | dict(zip(columns, line)) for line in zip(*cells)]
        return pd.DataFrame(lines)


def drift(new: Lines, old: Lines) -> tuple[float, str]:
    """Return the largest change in a column, as a share of its size, and that column's name.

    For numbers that is the mean absolute difference over the mean absolute value, and for
    text the share of cells that differ.
    """
    columns = new.dtype.names or ()
    if columns != old.dtype.names or any(new[c].shape != old[c].shape for c in columns):
        return math.inf, "shape"

    def change(a: NDArray[Any], b: NDArray[Any]) -> float:
        differs = (a != b) & ((a == a) | (b == b))
        if "U" in a.dtype.kind + b.dtype.kind or not differs.any():
            return differs.mean()
        a, b = a.astype(float), b.astype(float)
        gap, size = abs(a - b)[differs].sum(), abs(np.r_[a, b][np.isfinite(np.r_[a, b])]).sum()
        if gap < _ROUNDING_NOISE:
            return 0
        return 2 * gap / size if np.isfinite(gap) else math.inf

    return max((float(change(new[c], old[c])), c) for c in columns)


def duration(seconds: float) -> str:
    """Return a rough time in words."""
    return f"{seconds / 60:.0f} minutes" if seconds > 90 else f"{max(seconds, 2):.0f} seconds"


def _label(job: tuple[Any, ...]) -> str:
    """Name a job by its arguments, with floats cut short of any rounding noise."""
    plain = [value.item() if isinstance(value, np.generic) else value for value in job]
    if not all(value is None or isinstance(value, str | int | float) for value in plain):
        raise TypeError(f"A job's arguments must be numbers or text, got {job!r}.")
    rounded = (float(f"{value:.11g}") if isinstance(value, float) else value for value in plain)
    # On Windows an archive takes a backslash in a name for a folder.
    return f"({', '.join(map(ascii, rounded))})".replace("%", "%25").replace("\\", "%5C")


def _run(
    function: Callable[..., Any], job: str, arguments: Any, anew: bool
) -> tuple[str, Lines, float]:
    started = time.process_time()
    # A sum split over threads rounds differently.
    with threadpool_limits(1), ignoring_cache() if anew else nullcontext():
        result = function(*arguments)
    table = pd.DataFrame([result] if isinstance(result, Mapping) else result)
    try:
        columns = {str(name): np.array(cells.tolist()) for name, cells in table.items()}
        kinds = [(name, cells.dtype, cells.shape[1:]) for name, cells in columns.items()]
        lines = np.zeros(len(table), kinds)
        if lines.dtype.hasobject or table.empty:
            raise ValueError("it is empty, or holds other objects")
    except ValueError as error:
        raise TypeError(
            f"{function.__name__}{job} must return a table whose columns hold numbers, text or "
            f"arrays of one shape: {error}"
        ) from error
    for name, cells in columns.items():
        lines[name] = cells
    return job, lines, time.process_time() - started
