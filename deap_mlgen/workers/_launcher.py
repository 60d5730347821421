"""Scripts that use `scoop.futures`: a launcher for them that stays on loopback, and an executor inside them."""

import os
import runpy
import sys
from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from .._common.remote import attempt, settle, unpack
from ._hosts import LOOPBACK
from ._process import Interpreter, Process, describe_exit
from ._scoop_nodes import Ports, join, start_broker, work


def launch_script(script: str, arguments: list[str], n_workers: int) -> int:
    """Run a script as `python -m scoop` would, whose broker cannot be kept to loopback. Return its exit status."""
    if not os.path.isfile(script):
        raise ValueError(f"there is no script {script}")
    settings = [script, *arguments], start_broker(LOOPBACK), n_workers
    processes = [Process(Interpreter(), _run, *settings, rank) for rank in range(n_workers)]
    try:
        pid, wait_status = os.wait()
    finally:
        for process in processes:
            process.close()
    status = os.waitstatus_to_exitcode(wait_status)
    if pid != processes[0].popen.pid or status < 0:
        raise OSError(f"a worker {describe_exit(status)}")
    return status


def _run(_: Connection, argv: list[str], ports: Ports, size: int, rank: int) -> None:
    sys.argv = argv
    sys.path.insert(0, os.path.dirname(os.path.abspath(argv[0])))
    run_script = partial(runpy.run_path, argv[0], None)
    if rank == 0:
        unpack(join(LOOPBACK, ports, size, is_origin=True)._startup(attempt, run_script, "__main__"))
    else:  # the origin's functions are looked for in `__main__`, but the script's main block must not run here
        main = sys.modules["SCOOP_WORKER"] = sys.modules["__main__"]
        vars(main).update(run_script("SCOOP_WORKER"))
        work(LOOPBACK, ports, size)


def is_launched() -> bool:
    """Return whether this process is one of a launcher's workers."""
    return getattr(sys.modules.get("scoop"), "IS_RUNNING", False)


class LauncherExecutor(Executor):
    """The workers of the launcher that started this script. Its futures are settled only by `finish_one`."""

    def __init__(self) -> None:
        self._open: dict[Any, Future[Any]] = {}  # ours, by SCOOP's

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        from scoop import futures

        future: Future[Any] = Future()
        # SCOOP stops sending out a plain function that has proved fast, but never a partial.
        self._open[futures.submit(partial(attempt, partial(fn, *args, **kwargs)))] = future
        return future

    def finish_one(self) -> None:
        """Wait until any call has finished. This process is one of the workers, and works meanwhile."""
        from scoop import futures

        theirs = next(futures.as_completed(self._open))
        settle(self._open.pop(theirs), unpack, theirs.result())
