"""The commands that a refusal offers. Each is tried first, so that only working ones show."""

import os
import shlex
import subprocess
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice

from linfuse.cli.arguments import parser, say
from linfuse.cli.predictions import read_for

_MOST_COMMANDS = 3
# Each trial reads the files again.
_MOST_TRIALS = 16


def suggest(words: Sequence[str], refusal: Exception) -> None:
    """Print a few commands that would read the files, quoted for this system's shell."""
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    for at, command in enumerate(islice(working_commands(words, refusal), _MOST_COMMANDS)):
        say(f"{'or' if at else 'Try'}: {join(['linfuse', *command])}")


def working_commands(words: Sequence[str], refusal: Exception) -> Iterator[list[str]]:
    """Yield the command with each fix that works. A fix may need a further one."""
    waiting = deque([*words, *fix] for fix in getattr(refusal, "fixes", ()))
    shortest = None
    for _ in range(_MOST_TRIALS):
        if not waiting:
            return
        command = waiting.popleft()
        try:
            with warnings.catch_warnings(action="ignore"):
                read_for(parser().parse_args(command))
        except (ValueError, OSError) as further:
            used = set(command) - {"--ignore"}
            fixes = [fix for fix in getattr(further, "fixes", ()) if fix[0] not in used]
            waiting += [] if shortest else [[*command, *fix] for fix in fixes]
        else:
            shortest = command
            yield command
