"""What runs in SCOOP's processes: its broker, its origin and its workers.

This is the one file that uses the internals of SCOOP 0.7.2, which is no longer developed. Only the broker ever listens
beyond loopback, and only if there are workers on other hosts.
"""

import multiprocessing
import os
import pickle
import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from multiprocessing.connection import Connection
from types import ModuleType

from .._common.remote import attempt
from ._hosts import LOOPBACK, count_cores
from ._process import describe_exit, end_with

SIGN_OF_LIFE = "\0"  # in an agent's output: it is ready, or one of its workers is busy
Ports = tuple[int, int]
_CONNECT_SECONDS = 5


def start_broker(address: str) -> Ports:
    import scoop
    from scoop.broker.brokerzmq import Broker

    scoop.TIME_BETWEEN_STATUS_PRUNING = float("inf")  # or it forgets who has a task, and sends out a long one again
    broker = Broker(f"tcp://{address}:*", f"tcp://{address}:*")
    threading.Thread(target=broker.run, daemon=True).start()
    return broker.getPorts()


def join(address: str, ports: Ports, size: int = 1, *, is_origin: bool) -> ModuleType:
    """Connect this process to the broker, as SCOOP's bootstrap would. Return `scoop.futures`."""
    import scoop
    import zmq
    from scoop import futures
    from scoop.broker.structs import BrokerInfo

    scoop.IS_RUNNING, scoop.IS_ORIGIN, scoop.SIZE = True, is_origin, size
    scoop.BROKER = BrokerInfo(address, *ports, address)
    scoop.MAIN_MODULE = sys.argv[0]
    # Status reports would make the broker forget a running task, and they share a socket between two threads.
    scoop.TIME_BETWEEN_STATUS_REPORTS = 10**9
    # Each process binds a socket on every interface, for results. With no peers, those go through the broker.
    bind = zmq.Socket.bind
    zmq.Socket.bind = lambda own, wanted: bind(own, wanted.replace("*", LOOPBACK))  # type: ignore[method-assign, assignment]
    futures.control.execQueue = futures.control.FutureQueue()
    zmq.Socket.bind = bind  # type: ignore[method-assign]
    futures.control.execQueue.socket.addPeer = lambda _: None
    return futures


def work(address: str, ports: Ports, size: int = 1) -> None:
    """Be a worker, until this process is killed."""
    join(address, ports, size, is_origin=False)._startup(None)
    signal.pause()


def run_origin(connection: Connection, broker_address: str) -> None:
    """Keep the broker, give it the numbered calls that arrive, and send back their outcomes. Do none of them."""
    ports = attempt(start_broker, broker_address)
    connection.send(ports)
    if not isinstance(ports, tuple):
        return
    import zmq

    futures = join(LOOPBACK, ports, is_origin=True)
    broker = futures.control.execQueue.socket
    while True:
        zmq.select([broker.socket, connection.fileno()], [], [])
        if connection.poll():
            broker.sendFuture(futures.Future(None, _perform, *connection.recv()))
        for future in broker.recvFuture():
            futures.control.delFuture(future)
            connection.send_bytes(future.resultValue)


def _perform(number: int, pickled_call: bytes) -> bytes:
    """Bytes come and go, since SCOOP does not survive what it cannot unpickle."""
    with ThreadPoolExecutor(1) as thread:
        call = thread.submit(attempt, lambda: pickle.loads(pickled_call)())
        while not wait([call], timeout=1).done:
            sys.stdout.write(SIGN_OF_LIFE)
    return pickle.dumps((number, call.result()))


def run_agent() -> None:
    """Keep one host's workers, until one of them dies or standard input closes. The settings come there first."""
    import scoop.futures  # noqa: F401  (once, for all the workers)

    n_workers, addresses, ports = pickle.load(sys.stdin.buffer)
    address = _find_broker(addresses, ports[0])
    with suppress(PermissionError):  # it leads a process group already
        os.setsid()
    end_with(sys.stdin.fileno())
    try:
        for _ in range(n_workers or count_cores()):
            multiprocessing.get_context("fork").Process(target=work, args=(address, ports)).start()
        sys.stdout.write(SIGN_OF_LIFE)
        status = os.waitstatus_to_exitcode(os.wait()[1])
        print(f"deap-mlgen: a SCOOP worker {describe_exit(status)}")
    finally:
        os.killpg(0, signal.SIGKILL)


def _find_broker(addresses: list[str], port: int) -> str:
    """Return the first address that works: one of those given, or the one that ssh came from."""
    ssh_client = os.environ.get("SSH_CONNECTION", "").split()[:1]
    for address in addresses + ssh_client:
        with suppress(OSError), socket.create_connection((address, port), _CONNECT_SECONDS):
            return address
    sys.exit(f"it cannot connect back to port {port} of {' or '.join(addresses)}; is a firewall in the way?")
