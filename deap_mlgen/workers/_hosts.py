"""Which workers to start, and where."""

import os
import re
import socket
from pathlib import Path
from typing import Any, NamedTuple

from .._common.checks import check_flag, check_integer
from .._common.files import PathLike, check_path
from ._agent import count_cores

LOOPBACK = "127.0.0.1"
MAX_WORKERS = 4_096
_LINE = re.compile(r"(?P<name>\w[\w.@:-]*)(\s+(slots=)?(?P<count>[0-9]+))?")


class Host(NamedTuple):
    name: str
    n_workers: int  # 0 is one for each of its cores


class Workers(NamedTuple):
    backend: str  # "serial", "joblib" or "scoop"
    hosts: tuple[Host, ...]

    def alone(self) -> "Workers":
        """Return one worker on the first host."""
        return Workers("scoop" if self.backend == "scoop" else "serial", (Host(self.hosts[0].name, 1),))

    def at_most(self, n_tasks: int) -> "Workers":
        """Return a local pool that is no larger than its work."""
        if self.backend != "joblib" or self.hosts[0].n_workers <= n_tasks:
            return self
        return choose_workers(max(n_tasks, 1))


def choose_workers(n_jobs: Any = None, *, scoop: Any = False, hostfile: PathLike | None = None) -> Workers:
    """Return the workers for the usual options. By default there is one, or under SCOOP one for each core."""
    if os.name != "posix":
        raise ValueError("worker processes need Linux or macOS; on Windows, use WSL")
    scoop = check_flag("scoop", scoop)
    if hostfile is not None:
        if n_jobs is not None:
            raise ValueError("the hostfile gives each host's number of workers, so leave out n_jobs (--n-jobs)")
        return Workers("scoop", _read_hostfile(check_path("hostfile", hostfile)))
    if n_jobs is None:
        n_jobs = -1 if scoop else 1
    try:
        count = count_cores() if n_jobs == -1 else check_integer("n_jobs", n_jobs, 1, MAX_WORKERS)
    except ValueError as error:
        raise ValueError(f"{error}; -1 is one worker for each core") from None
    return Workers("scoop" if scoop else "joblib" if count > 1 else "serial", (Host(LOOPBACK, count),))


def _read_hostfile(path: Path) -> tuple[Host, ...]:
    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError as error:
        raise ValueError(f"the hostfile {path} cannot be read: {error.strerror}") from None
    counts: dict[str, list[int]] = {}
    for number, line in enumerate(lines, 1):
        if not (text := line.partition("#")[0].strip()):
            continue
        match = _LINE.fullmatch(text)
        if not match or not 1 <= int(match["count"] or 1) <= MAX_WORKERS:
            raise ValueError(f"{path}, line {number}: expected a host and its workers, as in 'node1 8', found {text!r}")
        counts.setdefault(match["name"], []).append(int(match["count"] or 0))
    if not counts:
        raise ValueError(f"the hostfile {path} names no host; give it a line for each, as in 'node1 8'")
    # Schedulers write a host's name once for each of its workers.
    return tuple(Host(name, 0 if each == [0] else sum(n or 1 for n in each)) for name, each in counts.items())


def locate(name: str) -> tuple[bool, list[str]]:
    """Return whether the host is this machine, and the addresses under which it may know this machine."""
    own = socket.gethostname()
    if name in (LOOPBACK, "localhost", "::1", own, own.partition(".")[0]):
        return True, [LOOPBACK]
    try:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            probe.connect((name.rpartition("@")[2], 22))  # this picks a route, and sends nothing
            near, far = probe.getsockname()[0], probe.getpeername()[0]
    except (OSError, UnicodeError):  # perhaps a name that only ssh's own settings know
        return False, [own]
    return (True, [LOOPBACK]) if near == far else (False, [near, own])
