"""Starting the workers, watching them, and ending them."""

import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from .._common.remote import unpack
from ._hosts import Workers
from ._supervisor import Listener, Supervisor, WorkersLostError
from ._worker import JOB, STATUS


def run_on_workers(
    function: Callable[..., Any],
    *arguments: Any,
    workers: Workers,
    folder: Path | None = None,
    listen: Listener | None = None,
    attempts: int = 3,
) -> Any:
    """Return `function(map, *arguments)`, called on the first worker with an ordered map over all of them.

    The function must be importable, and its arguments and result must pickle. What it raises is raised here. What the
    workers print goes to standard error. Each has one BLAS thread, and none is left when this returns or is killed.

    Args:
        folder: where to put the job's temporary files. Other hosts must see it.
        listen: `listen(worker, *event)` hears what the workers `tell`; a worker is named by its host and process id.
        attempts: how many times to start, if a worker dies or all of them stall.

    Raises:
        WorkersLostError: if the last attempt ended that way.
        OSError: if a host cannot be reached, or SCOOP does not start.
    """
    if workers.backend == "scoop":
        _give_notice()
    job = pickle.dumps((workers.backend, workers.hosts[0].n_workers, function, arguments))
    while True:
        attempts -= 1
        with tempfile.TemporaryDirectory(prefix="deap-mlgen-", dir=folder, ignore_cleanup_errors=True) as scratch:
            Path(scratch, JOB).write_bytes(job)
            try:
                with Supervisor(workers, os.path.abspath(scratch), listen) as supervisor:
                    supervisor.start()
                    supervisor.watch()
            except WorkersLostError as error:
                if attempts < 1:
                    raise
                print(f"deap-mlgen: {error}; starting again", file=sys.stderr)
            else:
                return unpack(pickle.loads(Path(scratch, STATUS).read_bytes()))


@cache
def _give_notice() -> None:
    print(
        "deap-mlgen: SCOOP is for trusted networks only: it listens on every interface, and runs what it is sent",
        file=sys.stderr,
    )
