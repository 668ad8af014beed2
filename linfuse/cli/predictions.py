"""`linfuse compare` and `linfuse blend`."""

import argparse
import io
import json
import re
import sys
import warnings
from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import pandas as pd

from linfuse._checks import InputError
from linfuse._writing import write_whole
from linfuse.cli.arguments import say
from linfuse.cli.output_files import as_bytes, check_outputs
from linfuse.cli.output_table import output_table
from linfuse.display import report
from linfuse.display.advice import assumed_shares
from linfuse.fusion.metrics import check_metric
from linfuse.fusion.shares import stated_shares
from linfuse.reading.files import expanded
from linfuse.reading.layout import Options
from linfuse.reading.pipeline import read_predictions
from linfuse.reading.predictions import Predictions
from linfuse.results.comparison import Comparison, compare
from linfuse.results.explanation import Explanation, explain
from linfuse.results.saved import check_name, load

_CLASSES_IN_A_NOTE = 10
_NEXT_STEPS = "Add --save weights.json to keep this for `linfuse blend`, or --details for more."


def read_for(args: argparse.Namespace) -> object:
    """Read a command's files, and so raise any refusal that the command would."""
    return labelled_files(args) if args.command == "compare" else blended_files(args)


def labelled_files(args: argparse.Namespace) -> Predictions:
    """Return the predictions that `compare` is given."""
    verbose = sys.stderr.isatty()
    found = read_predictions(args.files, args.labels, options_of(args), verbose=verbose)
    if len(found.description.members) < 2:
        problem = "Give at least two members: a file each, or one file and --wide."
        raise InputError(problem, [("--wide",)])
    return found


def compare_files(args: argparse.Namespace) -> None:
    if args.plot and args.plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ValueError(f"{args.plot}: the plot must end in .png, .svg or .pdf.")
    check_metric(args.metric)
    found = labelled_files(args)
    for note in found.notes:
        say(f"note: {note}")
    shared = {
        "metric": args.metric,
        "class_shares": args.class_shares,
        "random_state": args.seed,
    }
    result = compare(
        found,
        max_members=args.max_members,
        worthwhile=args.worthwhile,
        verbose=sys.stderr.isatty(),
        **shared,
    )
    with warnings.catch_warnings():
        for given in result.warnings:  # `explain` would give these again.
            warnings.filterwarnings("ignore", re.escape(given))
        explanation = explain(found, **shared) if args.explain else None

    # The answer comes first, so that a file which cannot be written does not cost it.
    if args.json:
        print(json.dumps(_as_json(result, explanation, found), indent=2))
    else:
        print(_as_text(result, explanation, args))
    _save(result, args)


def _as_text(
    result: Comparison, explanation: Explanation | None, args: argparse.Namespace
) -> str:
    sections = report.comparison_summary(result, explanation)
    if args.details:
        sections += report.comparison_details(result)
        sections += report.explanation_details(explanation) if explanation else []
    text = report.as_text(sections)
    if args.save or args.details:
        return text
    return f"{text}\n{_NEXT_STEPS}"


def _save(result: Comparison, args: argparse.Namespace) -> None:
    inputs, contents = [*expanded(args.files), *filter(None, [args.labels])], {}
    check_outputs([args.save, args.plot], inputs)
    if args.save:
        check_name(args.save, inputs)
        contents[args.save] = result.blend.to_json().encode()
    if args.plot:
        picture = io.BytesIO()
        result.plot().savefig(picture, format=args.plot.suffix[1:], dpi=150)
        contents[args.plot] = picture.getvalue()
    _write(contents)


def _as_json(
    result: Comparison, explanation: Explanation | None, found: Predictions
) -> dict[str, Any]:
    """Return what `compare --json` prints."""
    printed = {
        "format": 1,
        "recommendation": result.recommendation,
        "kept": result.kept,
        "gains": result.gains.to_dict("index"),
        "parameters": asdict(result.blend.recipe("recommended")),
        "verdict": result.verdict,
        "sentence": result.sentence,
        "warnings": result.warnings,
        "notes": result.notes,
        "reading": {name: asdict(reading) for name, reading in result.blend.readings.items()},
        "metric": result.metric,
        "gain": result.gain,
        "interval": result.interval,
        "weights": result.blend.weights,
        "rows": found.probabilities.shape[1],
        "classes": result.blend.classes,
        "class_shares": result.blend.class_shares,
        "table": result.table.to_dict("index"),
        "members": result.members.to_dict("index"),
    }
    if result.sizes is not None:
        printed |= {"smallest": result.smallest, "sizes": result.sizes.to_dict("index")}
    if explanation:
        printed["explanation"] = {
            "sentences": explanation.sentences,
            "fits": explanation.fits,
            "miss": explanation.miss,
            "noise": explanation.noise,
            "members": explanation.members.to_dict("index"),
        }
    return printed


def blended_files(args: argparse.Namespace) -> tuple[pd.DataFrame, list[str]]:
    """Return the table that `blend` is to write, and its notes."""
    saved, shares = load(args.weights), args.class_shares
    saved.recipe(args.use, shares)  # A wrong option is refused before the files are read.
    fitted, verbose = saved.description(), sys.stderr.isatty()
    found = read_predictions(args.files, None, options_of(args), fitted=fitted, verbose=verbose)
    table, on_table = output_table(saved.combine(found, args.use, shares), found, fitted, args)

    stated = stated_shares(shares, saved.classes, None).tolist() if shares else None
    on_method = (
        f'The method is "{saved.method(args.use)}". {assumed_shares(saved, args.use, stated)}'
    )
    on_files = report.describe(found.description.readings, _CLASSES_IN_A_NOTE)
    return table, [*on_files, *found.notes, on_method.strip(), *on_table]


def blend_files(args: argparse.Namespace) -> None:
    output = None if str(args.output) == "-" else args.output
    check_outputs([output], [args.weights, *expanded(args.files)])
    table, notes = blended_files(args)
    contents = as_bytes(table, str(args.output), args.verbatim)
    for note in notes:
        say(f"note: {note}")
    if output:
        _write({output: contents})
        print(f"Wrote {output}")
    else:
        sys.stdout.buffer.write(contents)


def _write(contents: Mapping[Path, bytes]) -> None:
    try:
        kept = write_whole(contents, keep=True)
    except OSError as error:
        names = " and ".join(map(str, contents))
        raise OSError(f"{names} could not be written: {error.strerror or error}.") from error
    # A forgotten name turns the first input into the output, and nothing can tell that it did.
    for path, copy in kept.items():
        say(f"note: {path} existed. What it held is kept as {copy}")


def options_of(args: argparse.Namespace) -> Options:
    """Return what the command's options say about the files."""
    return Options.of({field.name: getattr(args, field.name) for field in fields(Options)})
