"""Runs one function on fresh worker processes: one alone, a joblib pool, or SCOOP's on any number of hosts.

    _launch and _supervisor --pipe or ssh (_connection)--> one _agent on each host --> _entry, which runs _worker

An agent leads a process group, and ends it when its pipe closes. So no worker outlives this process, however that ends.
"""

from ._hosts import Workers, choose_workers
from ._launch import run_on_workers
from ._supervisor import WorkersLostError
from ._worker import Map, tell

__all__: list[str] = []
