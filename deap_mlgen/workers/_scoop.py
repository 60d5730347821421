"""SCOOP as an executor, on any number of hosts.

    this process --pipe--> the origin and the broker <--TCP-- the workers
                 --pipe, or ssh--> an agent on each host, which keeps its workers

Each of these processes ends when its pipe closes. `_scoop_nodes` has their side.
"""

import itertools
import json
import os
import pickle
import shlex
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from typing import Any

from .._common.remote import settle, unpack
from ._hosts import LOOPBACK, Host, addresses_for
from ._process import Interpreter, Process, kill_group
from ._scoop_nodes import SIGN_OF_LIFE, Ports, run_agent, run_origin

STALL_SECONDS = 30
_TICK_SECONDS, _END_SECONDS, _ANSWER_SECONDS = 0.1, 5, 300
_MAX_FRUITLESS_STARTS = 3
# Nobody can answer a prompt, and a host that is lost must be noticed. Whom to trust is left to the user's settings.
_SSH = ("ssh", "-T", "-x", "-oBatchMode=yes", "-oConnectTimeout=15", "-oServerAliveInterval=40")


class _LostError(Exception):
    """A worker or the broker died, or they all stalled."""


class ScoopExecutor(Executor):
    """Starts SCOOP, and starts it again if it is lost. Shutting it down ends the calls that are running.

    Raises:
        OSError: if a host cannot be reached, or SCOOP does not start.
    """

    def __init__(self, hosts: Sequence[Host]) -> None:
        self._hosts, self._interpreter = hosts, Interpreter()
        with ThreadPoolExecutor(32) as threads:  # a name that does not resolve takes seconds
            self._addresses = list(threads.map(addresses_for, hosts))
        self._is_local = all(addresses == [LOOPBACK] for addresses in self._addresses)
        if not self._is_local:
            notice = "SCOOP is for trusted networks only: it listens on every interface, and runs what it is sent"
            print(f"deap-mlgen: {notice}", file=sys.stderr)
        self._calls: dict[int, tuple[Future[Any], bytes]] = {}  # those without a result
        self._numbers = itertools.count()
        self._sending = threading.Lock()
        self._is_open, self._fault = True, OSError("SCOOP was shut down")
        self._processes = ExitStack()
        self._start()
        self._supervisor = threading.Thread(target=self._supervise, daemon=True)
        self._supervisor.start()

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        number, pickled_call = next(self._numbers), pickle.dumps(partial(fn, *args, **kwargs))
        future = Future[Any]()
        future.set_running_or_notify_cancel()  # the broker takes nothing back
        with self._sending:
            if not self._is_open:
                raise self._fault
            self._calls[number] = future, pickled_call
            with suppress(ConnectionError):  # it is sent again at the next start
                self._origin.send((number, pickled_call))
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._is_open = False
        self._supervisor.join()

    def _start(self) -> None:
        with ExitStack() as processes, self._sending:
            origin = Process(self._interpreter, run_origin, LOOPBACK if self._is_local else "*")
            processes.callback(origin.kill)
            self._origin = origin.connection
            places = zip(self._hosts, self._addresses, strict=True)
            self._agents = [processes.enter_context(_Agent(*place, self._interpreter).running()) for place in places]
            ports = _receive_ports(self._origin)
            for number, (_, pickled_call) in self._calls.items():  # before any worker can fill the pipe with results
                self._origin.send((number, pickled_call))
            for agent in self._agents:
                agent.start_workers(ports)
            for agent in self._agents:
                agent.wait_until_ready()
            self._processes = processes.pop_all()

    def _supervise(self) -> None:
        try:
            self._keep_running()
        except Exception as error:
            self._fault = error
        with self._sending:
            self._is_open = False
        for future, _ in self._calls.values():
            future.set_exception(self._fault)

    def _keep_running(self) -> None:
        n_fruitless = 0
        while self._is_open:
            try:
                with self._processes:
                    n_fruitless += 1
                    for number, outcome in self._outcomes():
                        future, _ = self._calls.pop(number)
                        settle(future, unpack, outcome)
                        n_fruitless = 0
            except _LostError as loss:
                if n_fruitless == _MAX_FRUITLESS_STARTS:
                    raise OSError(f"{loss}, and {n_fruitless} starts in a row have done nothing") from None
                print(f"deap-mlgen: {loss}; starting the workers again", file=sys.stderr)
                self._start()

    def _outcomes(self) -> Iterator[tuple[int, Any]]:
        """Yield each call's number and outcome, until the executor is shut down."""
        quiet_seconds = 0.0  # in ticks, so that time in which this process was suspended does not count
        while self._is_open:
            ready = wait([self._origin, *self._agents], _TICK_SECONDS)  # type: ignore[list-item]
            quiet_seconds = quiet_seconds + _TICK_SECONDS if self._calls and not ready else 0
            if quiet_seconds > STALL_SECONDS:
                raise _LostError(f"every worker has been waiting for {STALL_SECONDS} s")
            for source in ready:
                if isinstance(source, _Agent):
                    source.relay_output()
                    continue
                try:
                    yield self._origin.recv()
                except (EOFError, OSError):
                    raise _LostError("SCOOP's broker stopped") from None


def _receive_ports(origin: Connection) -> Ports:
    try:
        return unpack(origin.recv())
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise OSError(f"SCOOP does not start: {cause}. Reinstall it, or use --n-jobs without --scoop") from None


class _Agent:
    """This end of the pipes to one host's agent."""

    def __init__(self, host: Host, addresses: list[str], interpreter: Interpreter) -> None:
        self._host, self._addresses = host, addresses
        variables = [f"{name}={value}" for name, value in interpreter.environment.items()]
        self._command = ["env", *variables, *interpreter.command(run_agent)]
        if addresses != [LOOPBACK]:
            self._command = [*_SSH, host.name, shlex.join(["exec", *self._command])]

    @contextmanager
    def running(self) -> Iterator["_Agent"]:
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        try:
            self._popen: Any = subprocess.Popen(self._command, **pipes, bufsize=0, start_new_session=True)
        except FileNotFoundError as error:
            raise OSError(f"cannot start workers on the host {self._host.name}: {error.filename} is missing") from None
        with self._popen:
            try:
                yield self
            finally:
                try:  # its input closes, and its output ends when all its processes have
                    self._popen.communicate(timeout=_END_SECONDS)
                except subprocess.TimeoutExpired:
                    kill_group(self._popen)

    def fileno(self) -> int:
        return self._popen.stdout.fileno()

    def start_workers(self, ports: Ports) -> None:
        with suppress(BrokenPipeError):  # its output says why
            self._popen.stdin.write(json.dumps([self._host.n_workers, self._addresses, ports]).encode() + b"\n")

    def wait_until_ready(self) -> None:
        output = b""
        while SIGN_OF_LIFE not in output:
            more = self._read() if wait([self.fileno()], _ANSWER_SECONDS) else b""
            if not more:
                cause = " ".join(output[-600:].decode(errors="replace").split()).rstrip(".") or "it does not answer"
                name = self._host.name
                advice = f". `ssh {name} {sys.executable} -V` must work with no prompt; or take it out of the hostfile"
                raise OSError(f"cannot start workers on the host {name}: {cause}{advice * (self._command[0] == 'ssh')}")
            output += more

    def relay_output(self) -> None:
        output = self._read()
        if not output:
            raise _LostError(f"lost the workers on {self._host.name}")
        print(output.replace(SIGN_OF_LIFE, b"").decode(errors="replace"), end="", file=sys.stderr, flush=True)

    def _read(self) -> bytes:
        return os.read(self.fileno(), 1 << 16)
