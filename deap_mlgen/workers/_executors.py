"""Workers that someone else has started: any `concurrent.futures` executor, Dask's, or those of `python -m scoop`."""

import json
import logging
import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from functools import partial
from itertools import islice
from queue import SimpleQueue
from typing import Any

from .._common.files import PathLike
from .._common.remote import attempt, unpack
from ._hosts import MAX_WORKERS, Workers, choose_workers
from ._supervisor import WorkersLostError

_DASK_SECONDS = 5


def choose_workers_or_executor(
    n_jobs: Any, *, scoop: Any, hostfile: PathLike | None, executor: Any = None
) -> Workers | Executor:
    """Return the workers to start, or the executor that has some already."""
    workers = choose_workers(n_jobs, scoop=scoop, hostfile=hostfile)
    scoop_futures: Any = sys.modules.get("scoop.futures")
    launched = getattr(sys.modules.get("scoop"), "IS_RUNNING", False)
    if executor is None:
        if launched and workers.backend == "serial" and sys.modules["scoop"].IS_ORIGIN:
            print("deap-mlgen: this runs on one worker; to use those of SCOOP, pass scoop=True", file=sys.stderr)
        return scoop_futures if launched and scoop and hostfile is None else workers
    if workers.backend != "serial":
        raise ValueError("an executor brings its own workers, so leave out n_jobs, scoop and hostfile")
    if executor is scoop_futures and not launched:
        raise ValueError("scoop.futures needs a script that `python -m scoop` started; or else pass scoop=True")
    if hasattr(executor, "get_executor"):  # Dask's Client
        return executor.get_executor()
    if isinstance(executor, type) or not hasattr(executor, "submit"):
        raise ValueError(f"executor must be an instance of concurrent.futures.Executor, got {executor!r}")
    return executor


@contextmanager
def dask_executor(address: str) -> Iterator[Executor]:
    """Connect to the scheduler at `address`, or to the one that has written the file of that name."""
    if ":" not in address and not os.path.isfile(address):
        raise ValueError(f"--dask needs an address such as tcp://node1:8786, or a scheduler's file, got {address!r}")
    try:
        from distributed import Client
    except ImportError as error:
        raise ValueError(f"--dask needs Dask ({error}): install deap-mlgen with its extra, [dask]") from None
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # it logs a lost scheduler with tracebacks
    address = _address_in(address) if os.path.isfile(address) else address
    try:
        _greet(address)
        client = Client(address, timeout=_DASK_SECONDS, set_as_default=False)
    except OSError:
        raise OSError(f"no Dask scheduler answered at {address} within {_DASK_SECONDS} s") from None
    except (ValueError, TypeError, RuntimeError) as error:
        raise ValueError(f"--dask cannot use the address {address!r}: {error}") from None
    with client:
        if not client.nthreads():
            print(f"deap-mlgen: the scheduler at {address} has no workers yet; waiting for them", file=sys.stderr)
        yield client.get_executor()


def _address_in(path: str) -> str:
    try:
        with open(path, encoding="utf-8") as file:
            return json.load(file)["address"]
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{path} is not a file that `dask scheduler --scheduler-file` wrote") from None


def _greet(address: str) -> None:
    """Ask who is there. A Client waits for ever on an open but silent port, and a failed one prints tracebacks."""
    import asyncio

    from distributed import Security, rpc

    async def greet() -> None:
        async with rpc(address, connection_args=Security().get_connection_args("client")) as server:
            if (await server.identity())["type"] in ("Worker", "Nanny"):
                raise ValueError("it is a worker's, and not the scheduler's")

    asyncio.run(asyncio.wait_for(greet(), _DASK_SECONDS))


def as_finished(
    executor: Any, function: Callable[[Any], Any], items: Iterable[Any]
) -> Generator[tuple[Any, Any], None, None]:
    """Yield each item and its result, or a `WorkersLostError` if Dask gave it up. Closing this cancels the rest.

    Raises:
        OSError: if the executor is shut down or broken.
    """
    waiting = iter(items)
    if hasattr(executor, "map_as_completed"):  # SCOOP's futures are of its own kind
        while window := list(islice(waiting, MAX_WORKERS)):
            for place, outcome in executor.map_as_completed(partial(_numbered, function), enumerate(window)):
                yield window[place], unpack(outcome)
        return
    submitted: dict[Future[Any], Any] = {}
    finished = SimpleQueue[Future[Any]]()
    try:
        while True:
            for item in islice(waiting, MAX_WORKERS - len(submitted)):
                with _executor_faults():
                    future = executor.submit(attempt, function, item)
                submitted[future] = item
                future.add_done_callback(finished.put)
            if not submitted:
                return
            yield submitted.pop(future := finished.get()), _result(future)
    finally:
        for future in submitted:
            future.cancel()


def _numbered(function: Callable[[Any], Any], entry: tuple[int, Any]) -> tuple[int, Any]:
    return entry[0], attempt(function, entry[1])


def _result(future: Future[Any]) -> Any:
    with _executor_faults():
        if type(future.exception()).__name__ == "KilledWorker":
            return WorkersLostError("the Dask workers that had it died")
        outcome = future.result()
    return unpack(outcome)


@contextmanager
def _executor_faults() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = str(error).rstrip(".") or "it was shut down, or has lost its scheduler"
        raise OSError(f"the executor cannot go on: {type(error).__name__}: {cause}") from error
