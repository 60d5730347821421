"""Runs calls on workers. Every kind of worker is a `concurrent.futures.Executor`:

    threads here | ScoopExecutor | LauncherExecutor | dask_executor | the user's own

`ChildExecutor` wraps any of them. Its worker hands each call to a child process, which is the same everywhere, can be
ended at a time limit, and may crash without harm to anything else. `choose_workers` turns the options into such a pair.
"""

from ._children import CallTimeoutError, ChildExecutor, WorkerDiedError
from ._choice import Workers, choose_workers
from ._dask import connect_to_dask
from ._launcher import launch_script

__all__: list[str] = []
