"""What runs in a child process: one call after another, each against the clock."""

import faulthandler
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing.connection import Connection
from typing import Any

from .._remote import attempt


class _Clock:
    """Ends the process when a call's time is up. faulthandler's thread does so even if the call holds the GIL."""

    def __init__(self) -> None:
        self.stacks = -1  # the file that the parent reads
        self._left: float | None = None
        self._since, self._n_pauses = 0.0, 0

    def set(self, seconds: float | None) -> None:
        self.pause()
        self._left = seconds
        self.resume()

    def pause(self) -> None:
        self._n_pauses += 1
        if self._n_pauses == 1 and self._left is not None:
            faulthandler.cancel_dump_traceback_later()
            self._left -= time.monotonic() - self._since

    def resume(self) -> None:
        self._n_pauses -= 1
        if self._n_pauses == 0 and self._left is not None:
            self._since = time.monotonic()
            faulthandler.dump_traceback_later(max(self._left, 0.001), exit=True, file=self.stacks)


_clock = _Clock()


@contextmanager
def untimed() -> Iterator[None]:
    """Keep what a process does only once, such as an import, out of the time of the call that happens to be first."""
    _clock.pause()
    try:
        yield
    finally:
        _clock.resume()


@cache
def _leave_compilation_untimed() -> None:
    from numba.core import event

    class Compilation(event.Listener):
        def on_start(self, _: Any) -> None:
            _clock.pause()

        def on_end(self, _: Any) -> None:
            _clock.resume()

    event.register("numba:compiler_lock", Compilation())


def serve() -> None:
    pipe, _clock.stacks = map(int, sys.argv[1:])
    os.set_inheritable(pipe, False)
    # Standard input closes when the parent ends, however that is. A thread could not act while a call holds the GIL.
    watcher = subprocess.Popen(["/bin/sh", "-c", "read _; kill -s KILL 0"])
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.dont_write_bytecode = True  # as in any worker
    with Connection(pipe) as connection, suppress(EOFError, ConnectionError):
        while True:
            function, arguments, timeout = connection.recv()
            if timeout is not None:
                _leave_compilation_untimed()
            _clock.set(timeout)
            outcome = attempt(function, *arguments)
            _clock.set(None)
            connection.send(outcome)
    watcher.wait()
