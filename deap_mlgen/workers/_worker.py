"""What runs in a worker: the job on the origin, the maps that it is given, and the reports to the launcher."""

import itertools
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

from .._common.files import replacing
from .._common.remote import attempt, unpack
from ._agent import encode

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
JOB, STATUS = "job", "status"
_WINDOW, _WINDOW_PER_WORKER = 2_000, 50
_FOR_EVER = 10**9


class _State:
    busy = True
    idle_seconds = 0


def tell(*event: Any) -> None:
    """Send a short event, as JSON, to the listener that was given to `run_on_workers`."""
    _report("told", os.getpid(), *event)


def _report(*event: Any) -> None:
    os.write(1, encode(*event))  # one small write, so it never mixes with another worker's


@cache
def join() -> None:
    """Make this process a worker, once."""
    # Python would trust a cached module whose source was edited within the same second.
    sys.dont_write_bytecode = True
    scoop = sys.modules.get("scoop")
    if scoop is not None and scoop.IS_RUNNING:
        _State.busy = scoop.IS_ORIGIN
    threading.Thread(target=_watch, args=(os.getppid(),), daemon=True).start()
    _report("ready")


def _watch(parent: int) -> None:
    # It is idleness that is reported, so a long task that keeps this thread from running never looks like a stall.
    while os.getppid() == parent:
        time.sleep(1)
        _State.idle_seconds = 0 if _State.busy else _State.idle_seconds + 1
        if _State.idle_seconds > 1:
            try:
                _report("idle", os.getpid(), _State.idle_seconds)
            except BrokenPipeError:
                break
    for number in (signal.SIGTERM, signal.SIGKILL):  # the agent has gone, so do as it would have done
        os.killpg(0, number)
        time.sleep(2)


def run_job(folder: str) -> None:
    """Call the job's function. The status file, written last, is the only sign of success."""
    backend, count, function, arguments = pickle.loads(Path(folder, JOB).read_bytes())
    mapper = {"serial": map, "joblib": partial(_joblib_map, count), "scoop": _scoop_map}[backend]
    status = pickle.dumps(attempt(function, mapper, *arguments))
    try:
        with replacing(Path(folder, STATUS)) as (draft,):
            draft.write_bytes(status)
    except OSError as error:
        _report("unwritable", error.errno, error.strerror, folder)
    else:
        _report("finished")
    time.sleep(_FOR_EVER)  # the agent ends us all, which is quicker and surer than each library's own shutdown


def _joblib_map(count: int, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    from joblib import Parallel, delayed
    from joblib.externals.loky.process_executor import TerminatedWorkerError

    try:
        return Parallel(count, batch_size=1, max_nbytes=None)(delayed(_joined)(function, item) for item in items)
    except TerminatedWorkerError:
        _report("broken")
        time.sleep(_FOR_EVER)
        raise


def _joined(function: Callable[[Any], Any], item: Any) -> Any:
    join()
    return function(item)


def _scoop_map(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    import scoop
    from scoop import futures

    # SCOOP stops sending out a plain function that has proved fast, but never a partial.
    call, waiting, outcomes = partial(_call, function), iter(items), []
    _State.busy = False
    try:
        # Its broker searches the whole queue for each task that it is asked about, so the queue is kept short.
        while window := list(itertools.islice(waiting, max(_WINDOW, _WINDOW_PER_WORKER * scoop.SIZE))):
            outcomes += list(futures.map(call, window))
    finally:
        _State.busy, _State.idle_seconds = True, 0
    return [unpack(outcome) for outcome in outcomes]


def _call(function: Callable[[Any], Any], item: Any) -> Any:
    _State.busy = True
    try:
        return attempt(function, item)
    finally:
        _State.busy, _State.idle_seconds = False, 0
