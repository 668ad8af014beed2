"""The `linfuse` command."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence

from linfuse._home import BuildError
from linfuse.cli.arguments import parser, say


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The status is 0, 2 for bad input, or 1 for any other failure."""
    words = list(sys.argv[1:] if argv is None else argv)
    args = parser().parse_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A console may lack a name's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
        try:
            _run(args)
            sys.stdout.flush()
        except BuildError as error:
            say(f"\nThe build failed.\n{error}")
            return 1
        except BrokenPipeError:
            # Python would complain again as it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            say("error: the output was closed before it was all written.")
            return 1
        except MemoryError:
            say("error: out of memory. Use fewer rows or members.")
            return 1
        except (ValueError, OSError) as error:
            say(f"error: {error}")
            if getattr(error, "fixes", None):
                from linfuse.cli.suggestions import suggest

                suggest(words, error)
            return 2
        except KeyboardInterrupt:
            return 130
    return 0


def _run(args: argparse.Namespace) -> None:
    # The libraries take seconds to load, which --help should not wait for.
    from linfuse.cli import book, predictions

    commands = {
        "compare": predictions.compare_files,
        "blend": predictions.blend_files,
        "build": book.build_book,
        "notebooks": book.copy_notebooks,
        "examples": book.copy_examples,
    }
    commands[args.command](args)
