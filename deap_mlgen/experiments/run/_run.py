"""`run_experiment`."""

import warnings
from collections.abc import Mapping
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any

from ..._common.checks import check_flag
from ..._common.files import PathLike, check_path
from ...workers import choose_workers
from ..store._results import ExperimentWarning, Results
from ._experiment import Experiment

if TYPE_CHECKING:
    import pandas as pd


def run_experiment(
    spec: PathLike | Mapping[str, Any],
    output: PathLike,
    *,
    n_jobs: int = 1,
    scoop: bool = False,
    hostfile: PathLike | None = None,
    shard: tuple[int, int] | None = None,
    progress: bool = False,
    executor: Executor | None = None,
    task_timeout: float | None = None,
) -> "pd.DataFrame":
    """Do the spec's tasks that the folder `output` lacks, and return its results.csv.

    Tasks run in fresh processes with one BLAS thread each, so the results do not depend on any of the options.

    Args:
        spec: a TOML file, or a dict with the same keys. Paths and modules are looked for beside the file, or for a
            dict in the working directory.
        n_jobs: the number of workers on this machine; -1 is one for each core.
        scoop: use SCOOP's workers on this machine. In a script that a SCOOP launcher started, they are the launcher's.
        hostfile: a file that lists hosts, each with its number of SCOOP workers. They must share `output`, and
            the network must be one that you trust.
        shard: `(i, n)` does only part i of n, counted from 1. The other parts' rows may still be pending.
        progress: show progress on standard error.
        executor: any `concurrent.futures` executor, or a Dask `Client`, whose workers see `output`. Each of them hands
            its tasks to a child process. It is left open.
        task_timeout: the seconds after which a task is ended and recorded as failed. A rerun tries it again.

    Raises:
        ValueError: before any work, for a mistake in the spec, or a folder that is in use.
        OSError: if a host is out of reach, the executor breaks or a result cannot be stored. Stored ones are kept.

    Warns:
        ExperimentWarning: if tasks failed, datasets missed their targets, a learner cannot give a score, or stored
            results are out of date.
    """
    count = None if hostfile and n_jobs == 1 else n_jobs
    workers = choose_workers(count, scoop=scoop, hostfile=hostfile, executor=executor)
    progress = check_flag("progress", progress)
    experiment = Experiment(spec, check_path("output", output), shard)
    for notice in experiment.notices:
        warnings.warn(notice, ExperimentWarning, stacklevel=2)
    experiment.run(workers, progress, task_timeout)
    for notice in experiment.closing_notices():
        warnings.warn(notice, ExperimentWarning, stacklevel=2)
    if experiment.failed:
        warnings.warn(experiment.failure_message(), ExperimentWarning, stacklevel=2)
    with experiment.store.turn():  # another shard may be writing
        return Results(experiment.store).table
