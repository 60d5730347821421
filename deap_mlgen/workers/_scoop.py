"""SCOOP as an executor, on any number of hosts.

    this process --pipe--> the origin and the broker <--TCP-- the workers
                 --pipe, or ssh--> an agent on each host, which keeps its workers

Each of these processes ends when its pipe closes. `_scoop_nodes` has their side.
"""

import pickle
import shlex
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, InvalidStateError, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from subprocess import PIPE, STDOUT, Popen, TimeoutExpired
from typing import Any

from .._common.remote import settle, unpack
from ._hosts import LOOPBACK, Host, addresses_for
from ._process import Interpreter, Process
from ._scoop_nodes import SIGN_OF_LIFE, Ports, run_agent, run_origin

STALL_SECONDS = 30
_TICK_SECONDS = 0.1
_ANSWER_SECONDS = 300  # an import from a busy shared disk can take minutes
_END_SECONDS = 5
_MAX_FRUITLESS_STARTS = 3
_NOTICE = "deap-mlgen: SCOOP is for trusted networks only: it listens on every interface, and runs what it is sent"
# Nobody can answer a prompt, and a host that is lost must be noticed. Whom to trust is left to the user's settings.
_SSH = ("ssh", "-T", "-x", "-oBatchMode=yes", "-oConnectTimeout=15", "-oServerAliveInterval=40")


class _LostError(Exception):
    """A worker or the broker died, or they all stalled."""


class ScoopExecutor(Executor):
    """Starts SCOOP, and starts it again if it is lost. A call that is cancelled still runs, until the shutdown.

    Raises:
        OSError: if a host cannot be reached, or SCOOP does not start.
    """

    def __init__(self, hosts: Sequence[Host]) -> None:
        with ThreadPoolExecutor(32) as threads:  # a name that does not resolve takes seconds
            self._places = list(zip(hosts, threads.map(addresses_for, hosts), strict=True))
        self._broker_address = LOOPBACK
        if any(addresses != [LOOPBACK] for _, addresses in self._places):
            self._broker_address = "*"
            print(_NOTICE, file=sys.stderr)
        self._interpreter = Interpreter()
        self._unanswered: dict[int, tuple[Future[Any], tuple[int, bytes]]] = {}  # with the message to the origin
        self._sending = threading.Lock()
        self._ending: Exception | None = None  # once it is set, it is what each call raises
        self._n_fruitless_starts = 0
        self._start()
        self._supervisor = threading.Thread(target=self._supervise, daemon=True)
        self._supervisor.start()

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        message = id(future), pickle.dumps(partial(fn, *args, **kwargs))
        with self._sending:
            if self._ending:
                raise self._ending
            self._unanswered[id(future)] = future, message
            with suppress(ConnectionError):  # it is sent again at the next start
                self._origin.send(message)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._ending = OSError("SCOOP was shut down")
        self._supervisor.join()

    def _start(self) -> None:
        with ExitStack() as processes, self._sending:
            origin = Process(self._interpreter, run_origin, self._broker_address)
            self._origin = processes.enter_context(closing(origin)).connection
            self._agents = [processes.enter_context(_Agent(*place, self._interpreter)) for place in self._places]
            ports = _receive_ports(self._origin)
            for _, message in self._unanswered.values():  # before any worker can fill the pipe with results
                self._origin.send(message)
            for agent in self._agents:
                agent.start_workers(ports)
            for agent in self._agents:
                agent.wait_until_ready()
            self._processes = processes.pop_all()

    def _supervise(self) -> None:
        try:
            self._keep_running()
        except Exception as error:
            self._ending = error
        with self._sending:
            for future, _ in self._unanswered.values():
                with suppress(InvalidStateError):  # it was cancelled
                    future.set_exception(self._ending)

    def _keep_running(self) -> None:
        while True:
            self._n_fruitless_starts += 1
            try:
                with self._processes:
                    return self._listen()
            except _LostError as loss:
                if self._n_fruitless_starts == _MAX_FRUITLESS_STARTS:
                    raise OSError(f"{loss}, and several starts in a row have done nothing") from None
                print(f"deap-mlgen: {loss}; starting the workers again", file=sys.stderr)
                self._start()

    def _listen(self) -> None:
        quiet_seconds = 0.0  # in ticks, so that time in which this process was suspended does not count
        while not self._ending:
            ready = wait([self._origin, *self._agents], _TICK_SECONDS)  # type: ignore[list-item]
            quiet_seconds = quiet_seconds + _TICK_SECONDS if self._unanswered and not ready else 0
            if quiet_seconds > STALL_SECONDS:
                raise _LostError(f"every worker has been waiting for {STALL_SECONDS} s")
            for source in ready:
                if isinstance(source, _Agent):
                    source.relay_output()
                else:
                    self._receive_outcome()

    def _receive_outcome(self) -> None:
        try:
            number, outcome = self._origin.recv()
        except (EOFError, OSError):
            raise _LostError("SCOOP's broker stopped") from None
        future, _ = self._unanswered.pop(number)
        settle(future, unpack, outcome)
        self._n_fruitless_starts = 0


def _receive_ports(origin: Connection) -> Ports:
    try:
        return unpack(origin.recv())
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise OSError(f"SCOOP does not start: {cause}. Reinstall it, or use --n-jobs without --scoop") from None


class _Agent:
    """One host's agent, here or through ssh. The errors of both are in its output, with what its workers print."""

    def __init__(self, host: Host, addresses: list[str], interpreter: Interpreter) -> None:
        self._host = host
        self._addresses = addresses
        command = ["env", *map("=".join, interpreter.environment.items()), *interpreter.command(run_agent)]
        if addresses != [LOOPBACK]:
            command = [*_SSH, host.name, f"exec {shlex.join(command)}"]
        self._popen: Any = Popen(command, stdin=PIPE, stdout=PIPE, stderr=STDOUT, bufsize=0, start_new_session=True)

    def __enter__(self) -> "_Agent":
        return self

    def __exit__(self, *_: object) -> None:
        with self._popen, suppress(TimeoutExpired):
            try:  # this closes its input, and its output ends when all its processes have
                self._popen.communicate(timeout=_END_SECONDS)
            finally:
                self._popen.kill()

    def fileno(self) -> int:
        return self._popen.stdout.fileno()

    def start_workers(self, ports: Ports) -> None:
        with suppress(BrokenPipeError):  # its output says why
            self._popen.stdin.write(pickle.dumps((self._host.n_workers, self._addresses, ports)))

    def wait_until_ready(self) -> None:
        output = ""
        while SIGN_OF_LIFE not in output:
            more = wait([self.fileno()], _ANSWER_SECONDS) and self._read()
            if not more:
                raise OSError(
                    f"cannot start workers on the host {self._host.name}: {' '.join(output[-600:].split())} "
                    f"(`ssh {self._host.name} {sys.executable} -V` must work with no prompt)"
                )
            output += more

    def relay_output(self) -> None:
        output = self._read()
        if not output:
            raise _LostError(f"lost the workers on {self._host.name}")
        sys.stderr.write(output.replace(SIGN_OF_LIFE, ""))

    def _read(self) -> str:
        return self._popen.stdout.read(1 << 16).decode(errors="replace")
