"""From the usual options to an executor."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from .._common.checks import check_flag, check_integer
from .._common.files import PathLike, check_path
from ._children import ChildExecutor
from ._dask import dask_executor
from ._hosts import LOOPBACK, MAX_WORKERS, Host, count_cores, read_hostfile
from ._launcher import LauncherExecutor, is_launched
from ._scoop import ScoopExecutor


@dataclass(frozen=True)
class Workers:
    """Workers that are chosen, and not yet started. `count` is 1 where it is not known."""

    make_executor: Callable[[], AbstractContextManager[Executor]]
    count: int = 1

    @contextmanager
    def start(self, folder: Path | None = None, timeout: float | None = None) -> Iterator[ChildExecutor]:
        """Yield the executor, with the arguments of `ChildExecutor`. None of our processes outlives the block."""
        with self.make_executor() as executor, ChildExecutor(executor, self.count, folder, timeout) as wrapped:
            yield wrapped


def choose_workers(
    n_jobs: int | None = None, *, scoop: bool = False, hostfile: PathLike | None = None, executor: Any = None
) -> Workers:
    """Check the options of `run_experiment`. By default there is one worker, or under SCOOP one for each core."""
    if os.name != "posix":
        raise ValueError("worker processes need Linux or macOS; on Windows, use WSL")
    scoop = check_flag("scoop", scoop)
    if executor is not None:
        if n_jobs not in (None, 1) or scoop or hostfile is not None:
            raise ValueError("an executor brings its own workers, so leave out n_jobs, scoop and hostfile")
        return Workers(_adapter_for(executor))
    if hostfile is not None:
        if n_jobs is not None:
            raise ValueError("the hostfile gives each host's number of workers, so leave out n_jobs (--n-jobs)")
        hosts = read_hostfile(check_path("hostfile", hostfile))
        return Workers(partial(ScoopExecutor, hosts), sum(host.n_workers or count_cores() for host in hosts))
    if n_jobs is None:
        n_jobs = -1 if scoop else 1
    count = count_cores() if n_jobs == -1 else check_integer("unless it is -1, n_jobs", n_jobs, 1, MAX_WORKERS)
    if not scoop:
        return Workers(partial(ThreadPoolExecutor, count), count)
    return Workers(LauncherExecutor if is_launched() else partial(ScoopExecutor, [Host(LOOPBACK, count)]), count)


def _adapter_for(executor: Any) -> Callable[[], AbstractContextManager[Executor]]:
    """What the user has started is left open."""
    if hasattr(executor, "get_executor"):  # Dask's Client
        executor = executor.get_executor()
    if not isinstance(executor, Executor):
        raise ValueError(f"executor must be an instance of concurrent.futures.Executor, got {executor!r}")
    if type(executor).__name__ == "ClientExecutor":
        return partial(dask_executor, executor)
    return lambda: nullcontext(executor)
