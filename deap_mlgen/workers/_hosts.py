"""The machines that have workers."""

import re
import socket
from pathlib import Path
from typing import NamedTuple

LOOPBACK = "127.0.0.1"
MAX_WORKERS = 4_096
_LINE = re.compile(r"(?P<name>\w[\w.@:-]*)(\s+(slots=)?(?P<count>[0-9]+))?")


class Host(NamedTuple):
    name: str
    n_workers: int  # 0 is one for each of its cores


def count_cores() -> int:
    from joblib import cpu_count  # it heeds what a scheduler or a container allows

    return cpu_count()


def read_hostfile(path: Path) -> tuple[Host, ...]:
    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError as error:
        raise ValueError(f"the hostfile {path} cannot be read: {error.strerror}") from None
    counts: dict[str, list[int]] = {}
    for number, line in enumerate(lines, 1):
        text = line.partition("#")[0].strip()
        if not text:
            continue
        match = _LINE.fullmatch(text)
        if not match or not 1 <= int(match["count"] or 1) <= MAX_WORKERS:
            raise ValueError(f"{path}, line {number}: expected a host and its workers, as in 'node1 8', found {text!r}")
        counts.setdefault(match["name"], []).append(int(match["count"] or 0))
    if not counts:
        raise ValueError(f"the hostfile {path} names no host; give it a line for each, as in 'node1 8'")
    # Schedulers write a host's name once for each of its workers.
    return tuple(Host(name, 0 if each == [0] else sum(n or 1 for n in each)) for name, each in counts.items())


def addresses_for(host: Host) -> list[str]:
    """Return the addresses under which the host may know this machine: `[LOOPBACK]` if it is this machine."""
    own = socket.gethostname()
    if host.name in ("localhost", "::1", own, own.partition(".")[0]):
        return [LOOPBACK]
    try:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
            probe.connect((host.name.rpartition("@")[2], 22))  # this picks a route, and sends nothing
            near = probe.getsockname()[0]
            far = probe.getpeername()[0]
    except (OSError, UnicodeError):  # perhaps a name that only ssh's own settings know
        return [own]
    return [LOOPBACK] if near == far else [near, own]
