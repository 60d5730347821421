"""Scripts that use `scoop.futures`: a launcher for them that stays on loopback, and an executor inside them."""

import argparse
import importlib.util
import os
import runpy
import sys
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import ExitStack
from functools import partial
from importlib.machinery import SourceFileLoader
from multiprocessing.connection import Connection
from typing import Any

from .._common.remote import attempt, settle, unpack
from ._hosts import LOOPBACK, MAX_WORKERS, count_cores
from ._process import Interpreter, Process, describe_exit
from ._scoop_nodes import Ports, join, start_broker, work


def launch_script() -> int | str:
    """Do what `python -m scoop` does on one machine. Return the script's exit status, or why it did not end."""
    description = "Run a script with SCOOP's workers on this machine, and open no port to the network."
    parser = argparse.ArgumentParser("python -m deap_mlgen.scoop", description=description)
    parser.add_argument("-n", type=int, default=count_cores(), help="the number of workers (default: every core)")
    parser.add_argument("script")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="the script's own")
    options = parser.parse_args()
    if not 1 <= options.n <= MAX_WORKERS:
        parser.error(f"-n must be from 1 to {MAX_WORKERS}, got {options.n}")
    if not os.path.isfile(options.script):
        parser.error(f"there is no file {options.script}")
    argv, ports = [options.script, *options.arguments], start_broker(LOOPBACK)
    with ExitStack() as stack:
        processes = [Process(Interpreter(), _run_script, argv, ports, options.n, rank) for rank in range(options.n)]
        for process in processes:
            stack.callback(process.kill)
        try:
            pid, wait_status = os.wait()
        except KeyboardInterrupt:
            return "deap-mlgen: error: interrupted"
    status = os.waitstatus_to_exitcode(wait_status)
    if pid == processes[0].popen.pid and status >= 0:
        return status
    return f"deap-mlgen: error: a worker {describe_exit(status)}"


def _run_script(_: Connection, argv: list[str], ports: Ports, size: int, rank: int) -> None:
    sys.argv = argv
    sys.path.insert(0, os.path.dirname(os.path.abspath(argv[0])))
    if rank == 0:
        futures = join(LOOPBACK, ports, is_origin=True, size=size)
        unpack(futures._startup(attempt, partial(runpy.run_path, argv[0], run_name="__main__")))
        return
    # The origin sends its functions as those of `__main__`, and the script's main block must not run here.
    loader = SourceFileLoader("SCOOP_WORKER", argv[0])
    script = importlib.util.module_from_spec(importlib.util.spec_from_loader(loader.name, loader))  # type: ignore[arg-type]
    sys.modules["__main__"] = sys.modules[loader.name] = script
    loader.exec_module(script)
    work(LOOPBACK, ports, size)


def is_launched() -> bool:
    """Return whether this process is one of a launcher's workers."""
    return getattr(sys.modules.get("scoop"), "IS_RUNNING", False)


class LauncherExecutor(Executor):
    """The workers of the launcher that started this script. This process is one of them, and works while it waits."""

    def __init__(self) -> None:
        self._futures = importlib.import_module("scoop.futures")
        self._open: dict[Any, Future[Any]] = {}  # ours, by SCOOP's

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future = _WorkingFuture(self._finish_one)
        # SCOOP stops sending out a plain function that has proved fast, but never a partial.
        self._open[self._futures.submit(partial(attempt, partial(fn, *args, **kwargs)))] = future
        return future

    def _finish_one(self) -> None:
        theirs = next(self._futures.as_completed(self._open))
        settle(self._open.pop(theirs), unpack, theirs.result())


class _WorkingFuture(Future[Any]):
    """Waiting for it lets SCOOP work. A wait with a timeout ends when any call has finished."""

    def __init__(self, finish_one: Callable[[], None]) -> None:
        super().__init__()
        self._finish_one = finish_one

    def exception(self, timeout: float | None = None) -> BaseException | None:
        while not self.done():
            self._finish_one()
            if timeout is not None:
                break
        return super().exception(0)

    def result(self, timeout: float | None = None) -> Any:
        self.exception(timeout)
        return super().result(0)
