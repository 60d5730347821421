"""A fresh Python process that never outlives the one that started it, however that ends."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

_THREADS = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "BLIS_NUM", "VECLIB_MAXIMUM", "NUMEXPR_NUM", "NUMBA_NUM")
_FORWARDED = ("LD_LIBRARY_PATH", "NUMBA_CACHE_DIR", "PYTHONWARNINGS")


def _worker_environment() -> dict[str, str]:
    return {
        **{name: os.environ[name] for name in _FORWARDED if name in os.environ},
        **{f"{library}_THREADS": "1" for library in _THREADS},
        # glibc would hand each freed matrix back to the system and fault the next one in: a fifth of a Gaussian SVM's
        # time. The caller's values are not used, since Dask puts a very low one in a process that starts a cluster.
        "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
        "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        "PYTHONHASHSEED": "0",
        "PYTHONUNBUFFERED": "1",
    }


@dataclass(frozen=True)
class Interpreter:
    """How to start a Python like the one that made this record, on any host, and with one BLAS thread."""

    executable: str = sys.executable
    cwd: str = field(default_factory=os.getcwd)
    environment: dict[str, str] = field(default_factory=_worker_environment)

    def command(self, main: Callable[[], object]) -> list[str]:
        return [self.executable, "-P", "-c", f"from {main.__module__} import {main.__name__} as main; main()"]


class Process:
    """Runs `function(connection, *arguments)`, in a session of its own that the terminal's signals miss.

    `connection` here is the other end of the function's. The process also gets the file descriptors in `keep`, and
    `streams` go to `Popen`.
    """

    def __init__(
        self,
        interpreter: Interpreter,
        function: Callable[..., object],
        *arguments: object,
        keep: Sequence[int] = (),
        **streams: Any,
    ) -> None:
        self.connection, their_connection = Pipe()
        their_lifeline, self._lifeline = Pipe(duplex=False)
        with their_connection, their_lifeline:
            pipes = [their_connection.fileno(), their_lifeline.fileno()]
            self.popen = subprocess.Popen(
                [*interpreter.command(_run_function), *map(str, pipes)],
                pass_fds=[*pipes, *keep],
                cwd=interpreter.cwd,
                env=os.environ | interpreter.environment,
                start_new_session=True,
                **streams,
            )
        self.connection.send((function, arguments))

    def close(self) -> None:
        """Kill it with all that it has started. Its id is still ours, since the shell of `end_with` is in its group."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()


def end_with(lifeline: int) -> None:
    """Kill this process group when the pipe closes. A shell does it, since a thread would have to wait for the GIL."""
    os.posix_spawn(
        "/bin/sh", ["sh", "-c", "read _; kill -s KILL 0"], {}, file_actions=[(os.POSIX_SPAWN_DUP2, lifeline, 0)]
    )


def describe_exit(status: int) -> str:
    return f"was killed ({signal.strsignal(-status)})" if status < 0 else f"exited with status {status}"


def _run_function() -> None:
    pipe, lifeline = map(int, sys.argv[1:])
    end_with(lifeline)
    with suppress(EOFError), Connection(pipe) as connection:  # the parent has gone
        function, arguments = connection.recv()
        function(connection, *arguments)
