"""The program that keeps SCOOP's broker, or one host's workers. It imports nothing of ours, so that it starts at once.

It reads its settings as one line of standard input, and ends its whole process group when that input closes or a worker
exits. Its output is the workers' own, among which a line that starts with MARK is an event.
"""

import contextlib
import json
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from typing import Any

MARK = b"\x1edeap-mlgen:"
_CONNECT_SECONDS = 5
_GRACE_SECONDS = 2


def encode(*event: Any) -> bytes:
    return MARK + json.dumps(event).encode() + b"\n"


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _send(data: bytes) -> None:
    with contextlib.suppress(BrokenPipeError):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()


def _keep_broker(address: str) -> None:
    import scoop
    from scoop.broker.brokerzmq import Broker

    # Otherwise it forgets who has a task, and sends out a long one again. Deaths are noticed by the agents instead.
    scoop.TIME_BETWEEN_STATUS_PRUNING = float("inf")
    broker = Broker(f"tcp://{address}:*", f"tcp://{address}:*")
    _send(encode("broker", *broker.getPorts()))
    thread = threading.Thread(target=broker.run, daemon=True)
    thread.start()
    while thread.is_alive() and not select.select([0], [], [], 0.1)[0]:
        pass


def _find_broker(addresses: list[str], port: int) -> str:
    for address in dict.fromkeys([*addresses, *os.environ.get("SSH_CONNECTION", "").split()[:1]]):
        with contextlib.suppress(OSError), socket.create_connection((address, port), _CONNECT_SECONDS):
            return address
    raise SystemExit(f"it cannot connect back to port {port} of {' or '.join(addresses)}; is a firewall in the way?")


def _keep_workers(settings: dict[str, Any]) -> None:
    if not os.path.isdir(settings["folder"]):
        raise SystemExit(f"it does not see {settings['folder']}; every host must share the output folder")
    os.chdir(settings["cwd"])
    count, address = settings["count"] or count_cores(), None
    if settings["ports"]:
        address = _find_broker(settings["addresses"], settings["ports"][0])
    _send(encode("up", count, address))
    if not (line := sys.stdin.buffer.readline()):
        return
    output, sink = os.pipe()
    workers = [subprocess.Popen(each, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink) for each in json.loads(line)]
    os.close(sink)
    try:
        while all(worker.poll() is None for worker in workers):
            ready = select.select([0, output], [], [], 0.05)[0]
            if 0 in ready:
                return
            if ready and not _relay(output):
                time.sleep(0.01)
        _drain(output, 0)
        _send(encode("exited", {each.pid: each.returncode for each in workers if each.returncode is not None}))
    finally:
        # The gentle signal lets joblib's helpers free their shared memory. The pipe ends when all have gone.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        os.killpg(0, signal.SIGTERM)
        _drain(output, _GRACE_SECONDS)
        for worker in workers:
            worker.kill()
            worker.wait()


def _relay(output: int) -> bool:
    data = os.read(output, 1 << 20)
    _send(data)
    return bool(data)


def _drain(output: int, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while select.select([output], [], [], max(0, deadline - time.monotonic()))[0] and _relay(output):
        if time.monotonic() > deadline:
            return


def _main() -> None:
    if os.getpgrp() != os.getpid():
        os.setpgid(0, 0)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        settings = json.loads(sys.stdin.buffer.readline())
        if "broker" in settings:
            _keep_broker(settings["broker"])
        else:
            _keep_workers(settings)
    except SystemExit as refusal:
        _send(f"{refusal}\n".encode() if refusal.code else b"")
    except Exception as error:
        _send(f"{type(error).__name__}: {error}\n".encode())
    finally:
        os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    _main()
