"""One launch: the agents of the broker and of each host, and the watchdog over them."""

import os
import selectors
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ._connection import Connection, describe_exit
from ._hosts import LOOPBACK, Workers, locate

Listener = Callable[..., None]
STALL_SECONDS = 30
_ANSWER_SECONDS, _IMPORT_SECONDS, _END_SECONDS = 45, 600, 5
_ENTRY = str(Path(__file__).with_name("_entry.py"))
_BOOTSTRAP = str(Path(__file__).with_name("_scoop_bootstrap.py"))


class WorkersLostError(OSError):
    """A worker died, or all stalled. `dead` names the workers that died, or is None where that is not known."""

    def __init__(self, message: str, dead: list[tuple[str, int]] | None = None) -> None:
        super().__init__(message)
        self.dead = dead


class Supervisor:
    def __init__(self, workers: Workers, folder: str, listen: Listener | None) -> None:
        self._workers, self._folder, self._listen = workers, folder, listen
        self._agents: list[Connection] = []
        self._open = selectors.DefaultSelector()
        self._broker: Connection | None = None
        self._size = 0

    def __enter__(self) -> "Supervisor":
        return self

    def __exit__(self, *_: object) -> None:
        try:
            for agent in self._agents:
                agent.close_input()
            deadline = time.monotonic() + _END_SECONDS
            while self._open.get_map() and time.monotonic() < deadline:
                for agent, event in self._events(echo=False):
                    self._pass_on(agent, event)
        finally:
            for agent in self._agents:
                agent.end()
            self._open.close()

    def start(self) -> None:
        hosts, ports = self._workers.hosts, None
        with ThreadPoolExecutor(32) as pool:  # a name that does not resolve takes seconds
            places = list(pool.map(locate, [host.name for host in hosts]))
        if self._workers.backend == "scoop":
            self._broker = self._connect(None, broker=LOOPBACK if all(local for local, _ in places) else "*")
            (ports,) = self._answers([self._broker])
        common = {"folder": self._folder, "cwd": os.getcwd(), "ports": ports}
        agents = [
            self._connect(None if local else host.name, count=host.n_workers, addresses=addresses, **common)
            for host, (local, addresses) in zip(hosts, places, strict=True)
        ]
        answers = self._answers(agents)
        if ports is None:
            self._size = 1
            agents[0].send([[sys.executable, "-P", _ENTRY, self._folder]])
            return
        self._size = sum(count for count, _ in answers)
        # Workers send results straight to each other, so those here must go by an address that the others can reach.
        outside = next((address for _, address in answers if address != LOOPBACK), LOOPBACK)
        for agent, (count, address) in zip(agents, answers, strict=True):
            command = [sys.executable, "-P", _BOOTSTRAP, f"--size={self._size}"]
            command += [f"--workingDirectory={os.getcwd()}", f"--taskPort={ports[0]}", f"--metaPort={ports[1]}"]
            command += [f"--brokerHostname={address}", f"--externalBrokerHostname={address if agent.host else outside}"]
            origins = [["--origin"] if agent is agents[0] and not index else [] for index in range(count)]
            agent.send([[*command, *origin, _ENTRY, self._folder] for origin in origins])

    def watch(self) -> None:
        """Return when the job has written its status."""
        n_ready, deadline = 0, time.monotonic() + _IMPORT_SECONDS
        stalled: dict[tuple[Connection, int], float] = {}  # when each worker last said that it had long been idle
        while n_ready >= self._size or time.monotonic() < deadline:
            for agent, event in self._events(echo=True):
                match event:
                    case ["finished"]:
                        return
                    case ["ready"]:
                        n_ready += 1
                    case ["idle", pid, seconds] if seconds >= STALL_SECONDS:
                        stalled[agent, pid] = now = time.monotonic()
                        if len(stalled) == self._size and now - min(stalled.values()) < 2:
                            raise WorkersLostError(f"every worker has been waiting for {STALL_SECONDS} s", [])
                    case ["unwritable", *details]:
                        raise OSError(*details)
                    case ["exited" | "broken" | "closed", *_]:
                        raise self._loss(agent, event)
                    case _:
                        self._pass_on(agent, event)
        raise OSError(f"only {n_ready} of {self._size} workers had started after {_IMPORT_SECONDS} s")

    def _loss(self, agent: Connection, event: list[Any]) -> WorkersLostError:
        place = f" on {agent.host}" if agent.host else ""
        if agent is self._broker:
            return WorkersLostError("SCOOP's broker stopped", [])
        if event[0] != "exited":
            return WorkersLostError(f"a worker died{place}" if event[0] == "broken" else f"lost the workers{place}")
        how = describe_exit(min(event[1].values()))
        dead = [(agent.host or LOOPBACK, int(pid)) for pid in event[1]]
        return WorkersLostError(f"a worker{place} {how}", None if self._workers.backend == "joblib" else dead)

    def _pass_on(self, agent: Connection, event: list[Any]) -> None:
        if event[0] == "told" and self._listen is not None:
            self._listen((agent.host or LOOPBACK, event[1]), *event[2:])

    def _connect(self, host: str | None, **settings: Any) -> Connection:
        try:
            agent = Connection(host, settings)
        except FileNotFoundError as error:
            raise OSError(f"cannot start workers on {host or 'this machine'}: {error.filename} is missing") from None
        self._agents.append(agent)
        self._open.register(agent, selectors.EVENT_READ, agent)
        return agent

    def _answers(self, agents: list[Connection]) -> list[list[Any]]:
        """Return each agent's first event, which says that it is up."""
        answers, deadline = {}, time.monotonic() + _ANSWER_SECONDS
        while silent := [agent for agent in agents if agent not in answers]:
            if time.monotonic() > deadline:
                raise self._refusal(silent[0], f"no answer in {_ANSWER_SECONDS} s")
            for agent, (kind, *answer) in self._events(echo=False):
                if kind == "closed":
                    raise self._refusal(agent, " ".join(agent.last_output.split()) or "it closed the connection")
                answers[agent] = answer
        return [answers[agent] for agent in agents]

    def _refusal(self, agent: Connection, cause: str) -> OSError:
        if agent is self._broker:
            return OSError(f"SCOOP does not start: {cause}. Reinstall it, or use --n-jobs without --scoop")
        if agent.host is None:
            return OSError(f"cannot start workers on this machine: {cause}")
        return OSError(
            f"cannot start workers on the host {agent.host}: {cause.rstrip('.')}. "
            f"`ssh {agent.host} {sys.executable} -V` must work with no password; or take it out of the hostfile"
        )

    def _events(self, *, echo: bool) -> Iterator[tuple[Connection, list[Any]]]:
        for key, _ in self._open.select(0.5):
            events, text = key.data.read()
            if echo and text.strip():
                print(text, end="", file=sys.stderr, flush=True)
            if ["closed"] in events:
                self._open.unregister(key.data)
            yield from ((key.data, event) for event in events)
