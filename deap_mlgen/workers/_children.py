"""The wrapper of every executor: its workers hand their calls to child processes.

A worker may be a thread, or hold an old version of a user's module, and no executor can end a call. A child has none of
these faults. It serves one call after another, since loading the libraries takes seconds.
"""

import os
import pickle
import shutil
import sys
import tempfile
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Executor, Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from queue import SimpleQueue
from subprocess import DEVNULL
from typing import Any

from .._common.clock import end_process_after
from .._common.remote import attempt, unpack
from ._hosts import MAX_WORKERS
from ._launcher import LauncherExecutor
from ._process import Interpreter, Process, describe_exit

_POLL_SECONDS = 0.2
_IDLE_SECONDS = 60


class WorkerDiedError(OSError):
    """The process that had a call ended during it."""


class CallTimeoutError(Exception):
    """A call ran past its time limit. The message is the stack of each thread at that moment."""


@dataclass(frozen=True)
class _ChildSettings:
    """What the children of one executor have in common. They end when `folder` is removed, on whichever host."""

    folder: str
    timeout: float | None
    interpreter: Interpreter

    def check_folder(self) -> None:
        if not os.path.isdir(self.folder):
            raise OSError(f"{os.uname().nodename} does not see {self.folder}; every host must share the output folder")


class ChildExecutor(Executor):
    """Runs each call in a child of one of `executor`'s workers. Shutting it down ends the calls, but not `executor`.

    Args:
        n_workers: how many calls run at once, as far as that is known.
        folder: one that every worker sees. None is this machine's temporary folder.
        timeout: the seconds after which a call raises `CallTimeoutError`. Importing and compiling do not count.
    """

    def __init__(self, executor: Executor, n_workers: int, folder: Path | None, timeout: float | None) -> None:
        self.n_workers = n_workers
        self.timeout = timeout
        self._executor = executor
        own_folder = tempfile.mkdtemp(prefix="deap-mlgen-", dir=folder)
        self._settings = _ChildSettings(os.path.abspath(own_folder), timeout, Interpreter())

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        # As bytes, so that only the child imports what the call needs.
        return self._executor.submit(_call_in_child, self._settings, pickle.dumps(partial(fn, *args, **kwargs)))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        shutil.rmtree(self._settings.folder, ignore_errors=True)
        for child in _children_under(self._settings):
            child.end()

    def as_finished(
        self, function: Callable[[Any], Any], items: Sequence[Any], tries: int
    ) -> Generator[tuple[int, Any], None, None]:
        """Yield the index of each item, and its result. Closing this cancels the rest.

        The result is a `CallTimeoutError` if the call took too long, and a `WorkerDiedError` if it died `tries` times.

        Raises:
            OSError: if the executor is shut down or broken.
        """
        waiting = deque((index, tries) for index in range(len(items)))
        running: dict[Future[Any], tuple[int, int]] = {}
        finished: SimpleQueue[Future[Any]] = SimpleQueue()
        try:
            while waiting or running:
                while waiting and len(running) < MAX_WORKERS:
                    index, tries_left = waiting.popleft()
                    future = self.submit(function, items[index])
                    running[future] = index, tries_left - 1
                    future.add_done_callback(finished.put)
                while finished.empty() and isinstance(self._executor, LauncherExecutor):
                    self._executor.finish_one()
                future = finished.get()
                index, tries_left = running.pop(future)
                result = _result_or_loss(future)
                if isinstance(result, WorkerDiedError) and tries_left:
                    print(f"deap-mlgen: {result}; its work is done again", file=sys.stderr)
                    waiting.appendleft((index, tries_left))
                else:
                    yield index, result
        except OSError:
            raise
        except Exception as error:
            cause = str(error).rstrip(".") or "it was shut down, or has lost its scheduler"
            raise OSError(f"the executor cannot go on: {type(error).__name__}: {cause}") from error
        finally:
            for future in running:
                future.cancel()

    def ordered_map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        """Return the function's results in order. Unlike `map`, it survives the death of a worker."""
        results = [result for _, result in sorted(self.as_finished(function, list(items), tries=3))]
        for result in results:
            if isinstance(result, WorkerDiedError):
                raise result
        return results


def _result_or_loss(future: Future[Any]) -> Any:
    error = future.exception()
    if type(error).__name__ == "KilledWorker":
        return WorkerDiedError("the Dask workers that had a task died")
    return error if isinstance(error, WorkerDiedError | CallTimeoutError) else future.result()


# The rest runs on a worker, and `_serve` in its child.


class _Child:
    def __init__(self, settings: _ChildSettings) -> None:
        self.owner = os.getpid(), settings.folder  # a forked process must leave its parent's children alone
        self._stacks = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._stacks.close)
        stacks = self._stacks.fileno()
        # What it prints goes to standard error, since a command's standard output is its result.
        self._process = Process(
            settings.interpreter, _serve, settings.timeout, stacks, keep=[stacks], stdin=DEVNULL, stdout=2
        )
        self._in_use = threading.Lock()
        self._in_use.acquire()
        self._last_used = time.monotonic()
        _children.add(self)
        threading.Thread(target=self._end_when_unneeded, args=[settings.folder], daemon=True).start()

    def take(self) -> bool:
        """Return whether it was idle, and is now the caller's."""
        return self._in_use.acquire(blocking=False) and self._is_alive()

    def call(self, pickled_call: bytes) -> Any:
        connection = self._process.connection
        with suppress(EOFError, OSError):
            connection.send_bytes(pickled_call)
            while self._is_alive():  # a process that the call forked would keep the pipe open after a death
                if connection.poll(_POLL_SECONDS):
                    outcome = connection.recv()
                    self._last_used = time.monotonic()
                    self._in_use.release()
                    return outcome
        self._stacks.seek(0)
        stacks = self._stacks.read()
        if stacks:
            raise CallTimeoutError(stacks.decode(errors="replace"))
        raise WorkerDiedError(f"a worker {describe_exit(self._process.popen.wait())}")

    def end(self) -> None:
        with suppress(KeyError):  # another thread was first
            _children.remove(self)
            self._process.close()

    def _is_alive(self) -> bool:
        return self._process.popen.poll() is None

    def _end_when_unneeded(self, folder: str) -> None:
        while self._is_alive() and os.path.isdir(folder):
            # The run that it served may have been killed, and left its folder behind.
            if time.monotonic() - self._last_used > _IDLE_SECONDS and self.take():
                break
            time.sleep(_POLL_SECONDS)
        self.end()


_children: set[_Child] = set()


def _children_under(settings: _ChildSettings) -> list[_Child]:
    return [child for child in _children.copy() if child.owner == (os.getpid(), settings.folder)]


def _call_in_child(settings: _ChildSettings, pickled_call: bytes) -> Any:
    settings.check_folder()
    child = next(filter(_Child.take, _children_under(settings)), None) or _Child(settings)
    try:
        outcome = child.call(pickled_call)
    except BaseException:
        child.end()
        settings.check_folder()
        raise
    return unpack(outcome)


def _serve(connection: Connection, timeout: float | None, stacks: int) -> None:
    sys.dont_write_bytecode = True  # Python would trust a cached module that was edited within the same second
    while True:
        connection.send(attempt(_call_against_clock, connection.recv_bytes(), timeout, stacks))


def _call_against_clock(pickled_call: bytes, timeout: float | None, stacks: int) -> Any:
    call = pickle.loads(pickled_call)
    end_process_after(timeout, stacks)
    try:
        return call()
    finally:
        end_process_after(None, stacks)
