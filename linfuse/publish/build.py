"""The build: run the chapters, check the ledger, render, and only then publish."""

import json
import shutil
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from linfuse._home import BuildError, bundled
from linfuse._writing import draft_folder
from linfuse.companion import markup
from linfuse.companion.ledger import Claim, audit, read_ledger, refuse_false_sentences
from linfuse.companion.pins import Estimates, read_pins, write_pins
from linfuse.companion.sources import CELL_SECONDS, chapters
from linfuse.publish import edits, recording, site, summaries
from linfuse.publish.archive import ARCHIVE, write_archive
from linfuse.publish.output_folder import publish, refuse_to_overwrite
from linfuse.publish.parameters import QUICK_SCALE, defaults, longest_first, overrides, select
from linfuse.publish.pdf import find_chromium, print_pdf
from linfuse.publish.scheduler import Run, execute
from linfuse.publish.scoreboard import tally
from linfuse.store.jobs import Policy, duration


def build(
    out: Path,
    wanted: Sequence[str],
    *,
    quick: bool,
    settings: Mapping[str, str],
    pdf: bool,
    record: bool = False,
    timeout: int = CELL_SECONDS,
    fresh: bool = False,
    locked: bool = False,
    retrain: float = 0,
) -> None:
    """Build the book into `out`. If a chapter, a claim or a page fails, `out` is unchanged.

    With `record`, the chapters' runs and estimates replace the recorded ones. `retrain` is the
    number of minutes to spend on checking stored runs. `fresh` and `locked` are as in `Policy`.

    A chapter that a reader has edited is compared with the book's version, and is not checked
    against the ledger. If one of its cells raises, or if the PDF cannot be printed, the site
    is still written, and BuildError is raised afterwards.
    """
    started = time.monotonic()
    selected = select(wanted)
    if quick and "scale" in settings:
        raise ValueError("--quick sets the scale, so do not also give -p scale.")
    scale = {"scale": str(QUICK_SCALE)} if quick else {}
    changed = overrides(selected, {**settings, **scale})
    own_settings = any(overrides(selected, settings).values())
    if record and (own_settings or locked):
        raise ValueError("--record cannot be combined with -p or --locked.")
    if not retrain >= 0:
        raise ValueError(f"--retrain takes a number of minutes, got {retrain}.")
    size = QUICK_SCALE if quick else 1.0
    seconds = recording.training_seconds(recording.stored(selected, size))
    browser = find_chromium() if pdf else None
    if pdf and not browser:
        raise ValueError("The PDF needs Chromium: install it, or set CHROMIUM to a browser.")
    claims, pins = read_ledger(), read_pins()
    _note_stray_copies(selected)
    edited = [] if locked or record else list(filter(edits.is_edited, selected))
    out = out.resolve()
    targets = ["claims.json", "html/index.html"]
    if pdf:
        targets.append("linfuse.pdf")
    refuse_to_overwrite(out, [*targets, *(f"notebooks/{name}.ipynb" for name in selected)])
    out.mkdir(parents=True, exist_ok=True)

    with draft_folder(out) as scratch:
        finished, staged = scratch / "finished", scratch / "site"
        (finished / "notebooks").mkdir(parents=True)
        print(f"Running {len(selected)} of {len(chapters())} chapters", flush=True)
        if seconds and (fresh or own_settings):
            print(f"Training all their jobs takes about {duration(seconds)}.")
        share = min(1, 60 * retrain / max(seconds, 1))
        policy = Policy(share, fresh, locked, str(scratch / "runs") if record else "")
        runs = []
        finishing = execute(
            longest_first(changed),
            finished / "notebooks",
            scratch,
            timeout,
            policy,
            lenient=edited,
        )
        with closing(finishing):
            for run in finishing:
                runs.append(run)
                print(
                    f"[{len(runs)}/{len(selected)}] {run.name} ({run.seconds:.0f} s)",
                    flush=True,
                )
                if run.name not in edited:
                    _hold_to_ledger(
                        run, claims, bool(changed[run.name]), None if record else pins
                    )
        own_runs = [run for run in runs if run.name in edited or "seed" in changed[run.name]]
        differences = _beside_the_book(own_runs, size, claims, scratch / "book", timeout)
        if locked and not own_settings:
            recording.refuse_leftovers(runs, size)
        runs.sort(key=lambda run: run.name)
        parameters = {name: defaults(name) | changed[name] for name in selected}
        report = summaries.report(claims, runs, parameters)

        print("Rendering", flush=True)
        banner = _banner(report["scale"], bool(edited) or any(changed.values()), len(selected))
        site.stage(staged, runs, claims, report, banner, pdf, differences)
        html, errors = site.render(staged), []
        try:
            if browser:
                print_pdf(staged, browser).rename(finished / "linfuse.pdf")
        except BuildError as error:
            errors.append(f"{error}\nThe site was built without the PDF.")
            # These pages link to the PDF, so they are rendered again without it.
            staged, pdf = scratch / "site-without-pdf", False
            site.stage(staged, runs, claims, report, banner, pdf, differences)
            html = site.render(staged)
        html.rename(finished / "html")
        write_archive(finished / "html" / ARCHIVE)
        (finished / "claims.json").write_text(json.dumps(report, indent=1), encoding="utf-8")
        for path in filter(Path.is_file, finished.iterdir()):
            shutil.copyfile(path, finished / "html" / path.name)
        publish(finished, out)
        if record:
            recording.renew(runs, size, scratch / "runs")
    if record and not quick:
        pins |= {r["id"]: r["estimates"] for run in runs for r in run.rulings()}
        write_pins({name: found for name, found in pins.items() if found and name in claims})

    if report["runs"]["jobs"]:
        print(f"Training: {markup.runs(report['runs'])}")
    print(f"{tally(claims, report['claims'])} ({time.monotonic() - started:.0f} s)")
    print(f"Open {out / ('linfuse.pdf' if pdf else 'html/index.html')}")
    errors += [
        f"{run.name}: a cell failed. {run.errors()[0]}\nThe chapter's page was still built."
        for run in runs
        if run.errors()
    ]
    if errors:
        raise BuildError("\n".join(errors))


def _note_stray_copies(selected: Sequence[str]) -> None:
    """A downloaded chapter has no ledger beside it, so its edits would be lost in silence."""
    for name in selected:
        here = Path(f"{name}.ipynb")
        if here.exists() and not here.samefile(chapters()[name]):
            print(
                f"Note: the build runs {chapters()[name]}, and not the copy in this folder. To "
                "build chapters that you edit, copy them out with `linfuse notebooks`."
            )


def _hold_to_ledger(
    run: Run,
    claims: Mapping[str, Claim],
    own_settings: bool,
    pins: Mapping[str, Estimates] | None,
) -> None:
    for line in audit(run.name, run.rulings(), claims, own_settings, pins):
        print(f"With your settings, {line}", flush=True)
    if not own_settings:
        refuse_false_sentences(run.name, run.records("sentence", "finding"))


def _beside_the_book(
    runs: Sequence[Run], scale: float, claims: Mapping[str, Claim], scratch: Path, timeout: int
) -> dict[str, list[edits.Difference]]:
    """Run the book's own version of these chapters, and say how each differs from it."""
    yours = {run.name: run for run in runs if run.name in chapters(bundled())}
    if not yours:
        return {}
    scratch.mkdir()
    parameters = {name: {"scale": scale} for name in yours}
    with closing(execute(parameters, scratch, scratch, timeout, book=bundled())) as originals:
        found = {
            ours.name: edits.differences(ours, yours[ours.name], claims) for ours in originals
        }
    for name in sorted(found):
        print(edits.as_text(name, found[name]), flush=True)
    return found


def _banner(scale: float, own_settings: bool, n_run: int) -> str:
    notes = []
    if scale < 1:
        notes.append("Quick build: the experiments are shortened, so they get no verdicts.")
    elif own_settings:
        notes.append(
            "This copy has changed settings or code, so its results may differ from the text."
        )
    if n_run < len(chapters()):
        notes.append("Partial build: some chapters were not run.")
    return " ".join(notes)
