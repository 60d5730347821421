"""The launcher's end of the pipe to one agent."""

import contextlib
import json
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

from ._agent import MARK

_AGENT = str(Path(__file__).with_name("_agent.py"))
_SSH = ("-T", "-x", "-oBatchMode=yes", "-oStrictHostKeyChecking=accept-new", "-oConnectTimeout=15")
_KEEP_ALIVE = ("-oServerAliveInterval=15", "-oServerAliveCountMax=8")
_THREADS = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "BLIS_NUM", "VECLIB_MAXIMUM", "NUMEXPR_NUM", "NUMBA_NUM")
# glibc would hand each freed matrix back to the system and fault the next one in, a fifth of a Gaussian SVM's time.
# The caller's own values are not passed on, since Dask puts a very low one in any process that starts a local cluster.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(128 << 20)}
_FORWARDED = ("LD_LIBRARY_PATH", "NUMBA_CACHE_DIR", "PYTHONWARNINGS")
# joblib's helpers clean up after a pool that is ended, and need not say so.
_QUIET = "ignore:resource_tracker"


def worker_environment() -> dict[str, str]:
    forwarded = {name: os.environ[name] for name in _FORWARDED if name in os.environ}
    return {
        **_KEEP_MEMORY,
        **forwarded,
        **{f"{library}_THREADS": "1" for library in _THREADS},
        "PYTHONPATH": os.pathsep.join(os.path.abspath(entry) for entry in sys.path),
        "PYTHONHASHSEED": "0",
        "PYTHONUNBUFFERED": "1",
        "PYTHONWARNINGS": ",".join(filter(None, [forwarded.get("PYTHONWARNINGS"), _QUIET])),
    }


def describe_exit(status: int) -> str:
    return f"was killed ({signal.strsignal(-status)})" if status < 0 else f"exited with status {status}"


class Connection:
    """Starts an agent here, or through ssh on `host`, in a session of its own that the terminal's signals miss."""

    def __init__(self, host: str | None, settings: dict[str, Any]) -> None:
        self.host = host
        self.last_output = ""
        self._rest = b""
        environment = worker_environment()
        command = [sys.executable, "-P", _AGENT]
        if host is not None:
            variables = [f"{name}={value}" for name, value in environment.items()]
            command = ["ssh", *_SSH, *_KEEP_ALIVE, host, shlex.join(["exec", "env", *variables, *command])]
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self._process = subprocess.Popen(
            command, **pipes, bufsize=0, env=os.environ | environment, start_new_session=True
        )
        assert self._process.stdin
        assert self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        self.send(settings)

    def fileno(self) -> int:
        return self._output.fileno()

    def send(self, settings: Any) -> None:
        with contextlib.suppress(BrokenPipeError):  # the end of its output tells of that
            self._input.write(json.dumps(settings).encode() + b"\n")

    def read(self) -> tuple[list[list[Any]], str]:
        """Return the events and the other output that have arrived. The last event of all is ["closed"]."""
        data = os.read(self.fileno(), 1 << 16)
        pending = self._rest + (data or b"\n" * bool(self._rest))
        end = max(pending.rfind(b"\n"), pending.rfind(b"\r")) + 1
        self._rest = pending[end:]
        events, text = [], b""
        for line in pending[:end].splitlines(keepends=True):
            before, mark, event = line.partition(MARK)
            text += before
            if mark:
                with contextlib.suppress(ValueError):  # cut short by a death
                    events.append(json.loads(event))
        output = text.decode(errors="replace")
        self.last_output = (self.last_output + output)[-600:]
        return events if data else [*events, ["closed"]], output

    def close_input(self) -> None:
        self._input.close()

    def end(self) -> None:
        """Kill what is left of the process group. Its leader is not yet reaped, so the id is still ours."""
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._output.close()
