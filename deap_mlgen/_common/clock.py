"""The clock of every time that we report or limit. It stands still while a process compiles or loads code."""

import faulthandler
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any


class _Clock:
    def __init__(self) -> None:
        self.alarm: tuple[float, int] | None = None  # when to end the process, and the file for its stacks
        self._lock = threading.Lock()
        self._n_pauses = 0
        self._paused_at = self._lost = 0.0

    def read(self) -> float:
        with self._lock:
            return (self._paused_at if self._n_pauses else time.perf_counter()) - self._lost

    def pause(self) -> None:
        with self._lock:
            self._n_pauses += 1
            if self._n_pauses == 1:
                self._paused_at = time.perf_counter()
                if self.alarm:
                    faulthandler.cancel_dump_traceback_later()

    def resume(self) -> None:
        with self._lock:
            if self._n_pauses == 1:
                if self.alarm:  # faulthandler's thread acts even while another holds the GIL
                    left = self.alarm[0] - (self._paused_at - self._lost)
                    faulthandler.dump_traceback_later(max(left, 0.001), exit=True, file=self.alarm[1])
                self._lost += time.perf_counter() - self._paused_at
            self._n_pauses = max(self._n_pauses - 1, 0)  # a thread may have been compiling before we listened


_clock = _Clock()


@cache
def _listen_to_numba() -> None:
    from numba.core import event

    class Compilation(event.Listener):
        def on_start(self, _: Any) -> None:
            _clock.pause()

        def on_end(self, _: Any) -> None:
            _clock.resume()

    event.register("numba:compiler_lock", Compilation())  # it is held to load a cached kernel too


def working_seconds() -> float:
    """Return the clock's reading. Only the difference of two means anything."""
    _listen_to_numba()
    return _clock.read()


@contextmanager
def untimed() -> Iterator[None]:
    """Keep what a process does only once, such as an import, out of the time of the work that happens to be first."""
    _clock.pause()
    try:
        yield
    finally:
        _clock.resume()


def end_process_after(seconds: float | None, file: int) -> None:
    """Set the time at which the process writes each thread's stack to `file`, and exits. None is never."""
    with untimed():
        _clock.alarm = None if seconds is None else (working_seconds() + seconds, file)
