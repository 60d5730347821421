"""Runs one function on fresh worker processes: one alone, a joblib pool, or SCOOP's on any number of hosts.

    _launch and _supervisor --pipe or ssh (_connection)--> one _agent on each host --> _entry, which runs _worker

An agent leads a process group, and ends it when its pipe closes. So no worker outlives this process, however that ends.
Workers that the user has started (_executors) hand each call to a process of ours (_child, which runs _child_main).
"""

from ._child import ChildDiedError, Children, ChildTimeoutError, child_processes
from ._executors import as_finished, choose_workers_or_executor, dask_executor
from ._hosts import Workers, choose_workers
from ._launch import run_on_workers
from ._supervisor import WorkersLostError
from ._worker import Map, tell

__all__: list[str] = []
