"""The commands that a refusal offers. Each is tried first, so that only working ones show."""

import os
import shlex
import subprocess
import warnings
from collections import deque
from collections.abc import Callable, Sequence

from linfuse.cli.arguments import parser, say
from linfuse.cli.predictions import read_for

_IS_WINDOWS = os.name == "nt"
_MOST_COMMANDS = 3
# Each trial reads the files again.
_MOST_TRIALS = 24
# A longer chain of fixes is more likely to hide a fault than to mend it.
_MOST_NEW_WORDS = 6


def suggest(words: Sequence[str], refusal: Exception) -> None:
    """Print a few commands that would read the files, quoted for this system's shell."""
    join = subprocess.list2cmdline if _IS_WINDOWS else shlex.join
    commands = working_commands(words, refusal, lambda new: read_for(parser().parse_args(new)))
    for at, command in enumerate(commands):
        say(f"{'or' if at else 'Try'}: {join(['linfuse', *command])}")


def working_commands(
    words: Sequence[str], refusal: Exception, read: Callable[[list[str]], object]
) -> list[list[str]]:
    """Return the command with each fix that lets it `read`. A fix may need a further one."""
    waiting = deque(_with_fixes(words, refusal))
    working: list[list[str]] = []
    for _ in range(_MOST_TRIALS):
        if not waiting or len(working) == _MOST_COMMANDS:
            break
        command = waiting.popleft()
        try:
            with warnings.catch_warnings(action="ignore"):
                read(command)
            working.append(command)
        except (ValueError, OSError) as further:
            if len(command) < len(words) + _MOST_NEW_WORDS:
                waiting += _with_fixes(command, further)
    return working


def _with_fixes(words: Sequence[str], refusal: Exception) -> list[list[str]]:
    """Add each of a refusal's fixes, unless it would overrule an option that is there."""
    stated = set(words) - {"--ignore"}
    fixes = dict.fromkeys(map(tuple, getattr(refusal, "fixes", ())))
    return [[*words, *fix] for fix in fixes if fix[0] not in stated]
