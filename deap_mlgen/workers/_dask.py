"""Dask's workers. Its own executor waits for ever on a silent scheduler, and never repeats a call that it gave up."""

import json
import logging
import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, InvalidStateError
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from .._common.remote import settle
from ._children import WorkerDiedError

_PING_SECONDS = 1
_CLOSE_SECONDS = 5


class DaskExecutor(Executor):
    """Wraps what `Client.get_executor` returns, and leaves it open."""

    def __init__(self, executor: Any) -> None:
        self._executor = executor
        self._open: set[Future[Any]] = set()
        self._closed = threading.Event()
        threading.Thread(target=self._watch, args=[executor._client], daemon=True).start()

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        theirs = self._executor.submit(partial(fn, **kwargs), *args, pure=False)
        ours = Future[Any]()
        self._open.add(ours)
        ours.add_done_callback(self._open.discard)
        ours.add_done_callback(lambda _: theirs.cancel())
        theirs.add_done_callback(partial(settle, ours, _result_of))
        return ours

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._closed.set()

    def _watch(self, client: Any) -> None:
        seconds = 2 * _connect_seconds()  # ending a run costs more than refusing to start one
        while not self._closed.wait(_PING_SECONDS):
            try:
                client.sync(client.scheduler.echo, callback_timeout=seconds)
            except TimeoutError:
                for future in self._open.copy():
                    with suppress(InvalidStateError):
                        future.set_exception(_silence("the Dask scheduler has not answered for", seconds))
            except Exception:  # a broken connection, which the client notices too
                pass


def _result_of(theirs: Future[Any]) -> Any:
    if type(theirs.exception()).__name__ == "KilledWorker":
        raise WorkerDiedError("the Dask workers that had a task died")
    return theirs.result()


@contextmanager
def connect_to_dask(address: str) -> Iterator[Any]:
    """Yield a client of the scheduler at `address`, or of the one that has written the file of that name."""
    if os.path.isfile(address):
        address = _address_in(address)
    elif ":" not in address:
        raise ValueError(f"--dask needs an address such as tcp://node1:8786, or a scheduler's file, got {address!r}")
    try:
        from distributed import Client
    except ImportError as error:
        raise ValueError(f"--dask needs Dask ({error}): install deap-mlgen with its extra, [dask]") from None
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # it logs a lost scheduler with tracebacks
    try:
        n_workers = _count_workers(address)
        client = Client(address, set_as_default=False)
    except OSError:
        raise _silence(f"no Dask scheduler answered at {address} within", _connect_seconds()) from None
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


def _count_workers(address: str) -> int:
    """Ask without a Client, which waits for ever on an open but silent port, and prints tracebacks if it fails."""
    import asyncio

    from distributed import Security, rpc

    async def ask() -> int:
        async with rpc(address, connection_args=Security().get_connection_args("client")) as server:
            identity = await server.identity()
        if "workers" not in identity:
            raise ValueError("it is a worker's, and not the scheduler's")
        return len(identity["workers"])

    return asyncio.run(asyncio.wait_for(ask(), _connect_seconds()))


def _connect_seconds() -> float:
    import dask

    return dask.utils.parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))


def _silence(what: str, seconds: float) -> OSError:
    return OSError(f"{what} {seconds:g} s; if it is only busy, raise Dask's setting distributed.comm.timeouts.connect")
