"""The commands' arguments. This imports no library, so that --help answers at once."""

import argparse
import sys
from pathlib import Path

from linfuse import __version__
from linfuse.companion.sources import CELL_SECONDS


def say(line: str) -> None:
    """Print a note, a warning or an error, apart from the results."""
    print(line, file=sys.stderr)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="linfuse", description="Should you weight your ensemble?"
    )
    top.add_argument("--version", action="version", version=f"linfuse {__version__}")
    commands = top.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        # An abbreviation that works today would break when an option is added.
        return commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    _add_compare(command("compare", "say how to combine some models, and how sure that is"))
    _add_blend(command("blend", "apply the saved advice to new predictions"))
    _add_build(command("build", "run the chapters, check the claims, render the book"))
    for name, what in (
        ("notebooks", "the chapters, their ledger and their store"),
        ("examples", "example prediction files"),
    ):
        add = command(name, f"copy {what} into a folder").add_argument
        add("folder", nargs="?", type=Path, default=Path(name), help=f"default: {name}")
        if name == "notebooks":
            add("--no-solutions", action="store_true", help="leave the exercises unanswered")
    return top


def _add_compare(sub: argparse.ArgumentParser) -> None:
    add = sub.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="predictions on held-out rows")
    add("--labels", type=Path, metavar="FILE", help="the labels, if they are in another file")
    add(
        "--metric",
        default="error",
        help="error (default), brier, log_loss, balanced_error, auc, or scikit-learn's names",
    )
    add(
        "--worthwhile",
        type=float,
        default=0.05,
        metavar="SHARE",
        help="least useful relative gain (default: 0.05)",
    )
    add("--explain", action="store_true", help="say which members are weak, alike or biased")
    add("--details", action="store_true", help="add every method's score and the parameters")
    add("--seed", type=int, default=0, help="seeds the folds (default: 0)")
    add("--max-members", type=int, metavar="K", help="keep at most so many members")
    _add_class_shares(sub)
    add("--json", action="store_true", help="print JSON instead of text")
    add("--save", type=Path, metavar="W.json", help="save the weights for `blend`")
    add("--plot", type=Path, metavar="P.png", help="save a plot (PNG, SVG or PDF)")
    _add_reading_options(sub)


def _add_blend(sub: argparse.ArgumentParser) -> None:
    add = sub.add_argument
    add("weights", type=Path, metavar="W.json", help="from `compare --save`")
    add("files", nargs="+", type=Path, metavar="FILE", help="the same members' predictions")
    add(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="OUT.csv",
        help="or .npy; - prints it",
    )
    add("--submit", metavar="COLUMN", help="write only one class of two, under this name")
    add("--decision", metavar="COLUMN", help="add the most probable class, under this name")
    add("--verbatim", action="store_true", help="put no apostrophe before an id such as =A1")
    add(
        "--use",
        default="recommended",
        metavar="METHOD",
        help="a method in place of the recommended one, such as weighted-average",
    )
    _add_class_shares(sub)
    _add_reading_options(sub)


def _add_build(sub: argparse.ArgumentParser) -> None:
    add = sub.add_argument
    add("chapters", nargs="*", metavar="CHAPTER", help="a number or name (default: all)")
    add("--quick", action="store_true", help="small experiments, with no verdicts on them")
    add("--out", type=Path, default=Path("_build"), metavar="DIR", help="default: _build")
    add("--pdf", action="store_true", help="also print the book to a PDF, with Chromium")
    add(
        "--timeout",
        type=int,
        default=CELL_SECONDS,
        metavar="SECONDS",
        help="the limit for a cell",
    )
    add(
        "--record", action="store_true", help="put these chapters' runs and estimates on record"
    )
    add("--fresh", action="store_true", help="train every job, and compare all with the store")
    add("--retrain", type=float, default=0, metavar="MINUTES", help="check more stored runs")
    add("--locked", action="store_true", help="fail if the store is out of date")
    add(
        "-p",
        "--parameter",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a notebook parameter, such as seed",
    )


def _add_class_shares(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--class-shares",
        metavar="A=0.9,B=0.1",
        help="the classes' shares in new rows (default: as in the labelled rows)",
    )


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _add_reading_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("how to read the files").add_argument
    add(
        "--id",
        metavar="A,B",
        action="append",
        help="one column or several (default: id, or a name that ends in _id)",
    )
    add("--label", metavar="COLUMN", help="default: target, label or y; a number if no header")
    add("--group", metavar="COLUMN", help="rows that share a value are not independent")
    add("--ignore", metavar="COLUMN", action="append", default=[], help="skip it (repeatable)")
    add("--classes", metavar="A,B,C", type=_names, help="names for a bare array's columns")
    add("--positive", metavar="CLASS", help="the class that a lone probability is of")
    add(
        "--columns",
        metavar="A,B*,C:D",
        type=_names,
        default=[],
        help="the probabilities, by name, pattern or range; 3-12 if no header",
    )
    add("--predicted", metavar="COLUMN", help="a lone score is of the class in this column")
    add(
        "--wide",
        action="store_true",
        help="two classes, and each column is a member; or sets of columns",
    )
    add(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether a first row of numbers names the columns",
    )
    add(
        "--probabilities",
        action="store_true",
        help="new rows hold probabilities, whatever scale was saved",
    )
    add(
        "--normalize",
        action="store_true",
        help="divide each row by its sum; a lone score is out of 100",
    )
    add("--logits", action="store_true", help="the numbers are logits, not probabilities")
    add(
        "--logits-in",
        metavar="MEMBER",
        action="append",
        default=[],
        help="only this member holds logits (repeatable)",
    )
