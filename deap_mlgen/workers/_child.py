"""Calls in a child process, which can be ended at a time limit and has the `random` module to itself.

Any process or thread may make them: a pool's worker, SCOOP's or Dask's. A child serves one call after another, since
loading the libraries takes seconds.
"""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from multiprocessing import Pipe
from typing import Any, NamedTuple

from .._common.remote import unpack
from ._connection import describe_exit, worker_environment

_SERVE = f"from {__package__}._child_main import serve; serve()"
_POLL_SECONDS, _IDLE_SECONDS = 0.2, 60


class ChildDiedError(Exception):
    """The child process ended during a call."""


class ChildTimeoutError(Exception):
    """A call ran past its time limit. The message is the stack of each thread at that moment."""


class Children(NamedTuple):
    """How one run's children start, wherever that is. They end when `folder` is removed, or their parent ends."""

    folder: str
    timeout: float | None
    python: str
    cwd: str
    environment: dict[str, str]

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Return `function(*arguments)`, or raise its exception.

        Raises:
            ChildDiedError, ChildTimeoutError: and the next call gets a new child.
            OSError: if no child can start here, or the run has ended.
        """
        self._check_folder()
        with _lock:
            child = next((each for each in _children_of(self.folder) if each.take()), None)
        child = child or _Child(self)
        try:
            outcome = child.call(function, arguments)
        except BaseException:
            child.end()
            self._check_folder()
            raise
        child.idle_since = time.monotonic()
        return unpack(outcome)

    def _check_folder(self) -> None:
        if not os.path.isdir(self.folder):
            raise OSError(f"{os.uname().nodename} does not see {self.folder}; every host must share the output folder")


@contextlib.contextmanager
def child_processes(folder: os.PathLike[str], timeout: float | None) -> Iterator[Children]:
    """Yield `Children` that are like this process's own workers. `folder` is one that every host sees."""
    own = tempfile.mkdtemp(prefix="children-", dir=os.path.abspath(folder))
    try:
        yield Children(own, timeout, sys.executable, os.getcwd(), worker_environment())
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.rmdir(own)
        for child in _children_of(own):
            child.end()


class _Child:
    def __init__(self, children: Children) -> None:
        self.owner = os.getpid(), children.folder  # a forked process must leave its parent's children alone
        self.idle_since: float | None = None
        self._timeout, self._ending = children.timeout, threading.Lock()
        self._stacks = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._stacks.close)
        self._connection, theirs = Pipe()
        passed = theirs.fileno(), self._stacks.fileno()
        with theirs:
            self._process = subprocess.Popen(
                [children.python, "-P", "-c", _SERVE, *map(str, passed)],
                stdin=subprocess.PIPE,
                stdout=2,
                pass_fds=passed,
                cwd=children.cwd,
                env=os.environ | children.environment,
                start_new_session=True,
            )
        _children.add(self)
        threading.Thread(target=self._end_when_unneeded, daemon=True).start()

    def take(self) -> bool:
        """Return whether it was idle, and is now the caller's. The caller holds the lock."""
        idle, self.idle_since = self.idle_since is not None, None
        return idle

    def call(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        with contextlib.suppress(EOFError, ConnectionError):
            self._connection.send((function, arguments, self._timeout))
            # A process that the task forked would keep the pipe open after the child's death.
            while self._process.poll() is None:
                if self._connection.poll(_POLL_SECONDS):
                    return self._connection.recv()
        self._stacks.seek(0)
        if stacks := self._stacks.read():
            raise ChildTimeoutError(stacks.decode(errors="replace"))
        raise ChildDiedError(f"its process {describe_exit(self._process.wait())}")

    def end(self) -> None:
        with self._ending:
            if self in _children:
                _children.remove(self)
                # The group's id is still ours, since the shell that watches the pipe is in it.
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._process.pid, signal.SIGKILL)
                self._process.communicate()

    def _end_when_unneeded(self) -> None:
        while self in _children:
            time.sleep(_POLL_SECONDS)
            with _lock:  # the run that it served may have been killed, and left its folder behind
                unused = time.monotonic() - (self.idle_since or time.monotonic()) > _IDLE_SECONDS and self.take()
            if unused or not os.path.isdir(self.owner[1]):
                self.end()


_children: set[_Child] = set()
_lock = threading.Lock()


def _children_of(folder: str) -> list[_Child]:
    return [child for child in _children.copy() if child.owner == (os.getpid(), folder)]
