"""A build's settings and results, for `claims.json` and for the pages that describe it."""

import platform
from collections.abc import Mapping, Sequence
from datetime import date
from importlib.metadata import version
from typing import Any

from joblib import cpu_count

from linfuse._home import commit
from linfuse.companion import markup
from linfuse.companion.ledger import NOT_RUN, Claim
from linfuse.companion.records import Entry, Ruling
from linfuse.publish.archive import ARCHIVE, EXERCISES
from linfuse.publish.parameters import split_name
from linfuse.publish.scheduler import Run
from linfuse.publish.templating import render

_COUNTS = ("jobs", "read", "trained", "compared")
_PACKAGES = "linfuse numpy scipy sympy scikit-learn pandas numba matplotlib bokeh jupyter-book"


def report(
    claims: Mapping[str, Claim],
    runs: Sequence[Run],
    parameters: Mapping[str, Mapping[str, Any]],
) -> dict[str, Any]:
    """Return the contents of `claims.json`."""
    rulings = {ruling["id"]: ruling for run in runs for ruling in run.rulings()}
    entries = [_entry(claim, rulings.get(claim.id)) for claim in claims.values()]
    first = parameters[runs[0].name]
    return {
        "format": 1,
        "date": str(date.today()),
        "commit": commit(),
        "seed": first.get("seed", 0),
        "scale": first.get("scale", 1.0),
        "versions": {"python": platform.python_version()}
        | {package: version(package) for package in _PACKAGES.split()},
        "runs": _count_runs(runs),
        "chapters": {
            run.name: {
                "seconds": round(run.seconds, 1),
                "parameters": parameters[run.name],
                "runs": _count_runs([run]),
                "experiments": [
                    {key: account[key] for key in ("name", *_COUNTS, "drift", "tolerance")}
                    for account in run.records("runs")
                ],
            }
            for run in runs
        },
        "claims": entries,
        "findings": {
            r["name"]: {
                "headline": r["headline"],
                "text": r["markdown"],
                "claims": [name for name, _ in r["claims"]],
            }
            for run in runs
            for r in run.records("finding")
        },
    }


def _entry(claim: Claim, ruling: Ruling | None) -> Entry:
    ruling = ruling or Ruling(id=claim.id, computed=NOT_RUN, evidence=[], estimates=[])
    entry = Entry(
        id=claim.id,
        verdict=ruling["computed"],
        computed=ruling["computed"],
        recorded=[claim.verdict],
        correction=claim.correction,
        chapter=claim.chapter,
        place=claim.place,
        statement=claim.statement,
        printed=claim.printed,
        evidence=ruling["evidence"],
    )
    if claim.experimental:
        entry["estimates"] = ruling["estimates"]
        entry["beside"] = ruling.get("beside", [])
        entry["fragile"] = claim.is_fragile(ruling["computed"])
    return entry


def snippets(built: Mapping[str, Any], repository: str, pdf: bool) -> dict[str, str]:
    """Return the MyST for each {{ name }} that describes this build."""
    year = built["date"][:4]
    exercises = (
        f"{{download}}`Download the notebooks without solutions </downloads/{EXERCISES}>`"
    )
    return {
        "exercises": exercises,
        "status": _status(built),
        "edition": edition(built),
        "repository": render("source", archive=ARCHIVE, repository=repository),
        "bibtex": render("bibtex", year=year, edition=edition(built), repository=repository),
        "downloads": render("downloads", pdf=pdf, exercises=exercises),
    }


def edition(built: Mapping[str, Any]) -> str:
    """Return the version, the commit and the date of a build."""
    commit = f", commit {built['commit']}" if built["commit"] else ""
    return f"Version {built['versions']['linfuse']}{commit}, built on {built['date']}"


def _count_runs(runs: Sequence[Run]) -> dict[str, int]:
    accounts = [account for run in runs for account in run.records("runs")]
    return {count: sum(account[count] for account in accounts) for count in _COUNTS}


def _status(built: Mapping[str, Any]) -> str:
    chapters = built["chapters"]
    return render(
        "status",
        built=built,
        cores=cpu_count(),
        runs=markup.runs(built["runs"]),
        numbers={name: split_name(name)[0] for name in chapters},
        parameters={name: _settings(run["parameters"]) for name, run in chapters.items()},
    )


def _settings(values: Mapping[str, Any]) -> str:
    given = (f"{name} = {value!r}" for name, value in values.items() if value != "")
    return markup.literal(", ".join(given))
