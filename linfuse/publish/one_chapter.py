"""Run one chapter through papermill, in a process that the build can watch and end."""

import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import papermill
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from traitlets.config import Config


def run(source: str, target: str, parameters: dict[str, Any], seconds: int) -> str | None:
    """Return what went wrong, if anything did."""
    with TemporaryDirectory() as folder:
        # Kernels that start together can race for a TCP port. Windows has no other way.
        sockets = {} if os.name == "nt" else {"transport": "ipc", "ip": str(Path(folder, "k"))}
        config = Config({"KernelManager": sockets})
        try:
            papermill.execute_notebook(
                # Papermill fills in any braces in a path.
                *(path.replace("{", "{{").replace("}", "}}") for path in (source, target)),
                parameters,
                progress_bar=False,
                request_save_on_cell_execute=False,
                execution_timeout=seconds,
                # By default a pause of four seconds in the output counts as a timeout.
                iopub_timeout=seconds,
                config=config,
            )
        except papermill.PapermillExecutionError as error:
            return f"a cell failed.\n{str(error).strip()}"
        except DeadKernelError:
            return "its kernel died. The usual cause is a lack of memory."
        except CellTimeoutError as error:
            return f"a cell ran for over {seconds} s. To allow more, use --timeout.\n{error}"
    return None


if __name__ == "__main__":
    failure = run(*json.loads(sys.argv[1]))
    print(failure or "", end="")
    sys.exit(bool(failure))
