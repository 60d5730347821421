"""What the commands that run on workers share."""

import argparse
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..workers import Workers


def add_worker_flags(parser: argparse.ArgumentParser) -> Any:
    """Add the flags, and return their group."""
    workers = parser.add_argument_group("workers", "They do not change the results.")
    workers.add_argument(
        "--n-jobs",
        type=int,
        metavar="N",
        help="workers on this machine; -1 is every core (default: 1; -1 with --scoop)",
    )
    workers.add_argument("--scoop", action="store_true", help="use SCOOP's workers on this machine")
    workers.add_argument(
        "--hostfile", metavar="FILE", help="use SCOOP on these hosts, in a trusted network: 'node1 8' on each line"
    )
    return workers


def asks_for_workers(arguments: argparse.Namespace) -> bool:
    return arguments.n_jobs not in (None, 1) or arguments.scoop or arguments.hostfile is not None


def add_task_flags(parser: argparse.ArgumentParser) -> Any:
    """Add the flags of a command that runs an experiment's tasks, and return their group."""
    workers = add_worker_flags(parser)
    workers.add_argument("--dask", metavar="ADDRESS", help="use the workers of this Dask scheduler, or scheduler file")
    workers.add_argument(
        "--task-timeout", type=float, metavar="SECONDS", help="end a task that takes longer, and record it as failed"
    )
    return workers


def workers_of(arguments: argparse.Namespace, executor: Any = None) -> "Workers":
    """Return the workers to start. It refuses bad flags, and Windows, with no file or connection made."""
    from ..workers import choose_workers

    if arguments.dask is not None and asks_for_workers(arguments):
        raise ValueError("--dask brings its own workers, so leave out --n-jobs, --scoop and --hostfile")
    return choose_workers(arguments.n_jobs, scoop=arguments.scoop, hostfile=arguments.hostfile, executor=executor)


def executor_of(arguments: argparse.Namespace) -> AbstractContextManager[Any]:
    from ..workers import connect_to_dask

    return nullcontext() if arguments.dask is None else connect_to_dask(arguments.dask)
