"""Dask's workers. Its own executor waits for ever on a silent scheduler, and never repeats a call that it gave up."""

import json
import logging
import os
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

_IF_BUSY = "if it is only busy, raise Dask's setting distributed.comm.timeouts.connect"
_PING_SECONDS = 1
_CLOSE_SECONDS = 5


@contextmanager
def dask_executor(given: Any) -> Iterator[Executor]:
    """Yield an executor like the one that `Client.get_executor` gave, which is left open."""
    client = given._client
    executor = client.get_executor(**given._kwargs | {"pure": False})
    seconds = 2 * _connect_seconds()  # ending a run costs more than refusing to start one
    ended = threading.Event()
    fell_silent = threading.Event()

    def watch() -> None:
        while not ended.wait(_PING_SECONDS):
            with suppress(Exception):  # a broken connection, which the client notices too
                try:
                    client.sync(client.scheduler.echo, callback_timeout=seconds)
                except TimeoutError:
                    fell_silent.set()
                    executor.shutdown(wait=False)  # which cancels its futures

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield executor
    finally:
        ended.set()
        if fell_silent.is_set():
            raise OSError(f"the Dask scheduler has not answered for {seconds:g} s; {_IF_BUSY}") from None


@contextmanager
def connect_to_dask(address: str) -> Iterator[Any]:
    """For a command: yield a client of the scheduler at `address`, which may be the file that it has written."""
    if os.path.isfile(address):
        address = _address_in(address)
    elif ":" not in address:
        raise ValueError(f"--dask needs an address such as tcp://node1:8786, or a scheduler's file, got {address!r}")
    import asyncio

    try:
        from distributed import Client
    except ImportError as error:
        raise ValueError(f"--dask needs Dask ({error}): install deap-mlgen with its extra, [dask]") from None
    logging.disable(logging.ERROR)  # Dask and asyncio log a lost scheduler with tracebacks
    try:
        n_workers = asyncio.run(asyncio.wait_for(_count_workers(address), _connect_seconds()))
        client = Client(address, set_as_default=False)
    except OSError:
        raise OSError(f"no Dask scheduler answered at {address} within {_connect_seconds():g} s; {_IF_BUSY}") from None
    except (ValueError, TypeError, RuntimeError) as error:
        raise ValueError(f"--dask cannot use the address {address!r}: {error}") from None
    try:
        if not n_workers:
            print(f"deap-mlgen: the scheduler at {address} has no workers yet; waiting for them", file=sys.stderr)
        yield client
    finally:
        with suppress(TimeoutError):
            client.close(_CLOSE_SECONDS)


def _address_in(path: str) -> str:
    try:
        return json.loads(Path(path).read_bytes())["address"]
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{path} is not a file that `dask scheduler --scheduler-file` wrote") from None


async def _count_workers(address: str) -> int:
    """Ask without a Client, which waits for ever on an open but silent port, and prints tracebacks if it fails."""
    from distributed import Security, rpc

    async with rpc(address, connection_args=Security().get_connection_args("client")) as server:
        identity = await server.identity()
    if "workers" not in identity:
        raise ValueError("it is a worker's, and not the scheduler's")
    return len(identity["workers"])


def _connect_seconds() -> float:
    import dask

    return dask.utils.parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
