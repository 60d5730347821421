"""`profile`: run a learner or a search on a suite, and report on it beside the stored baselines."""

import warnings
from collections.abc import Mapping
from concurrent.futures import Executor
from typing import Any

from .._common.claim import claiming
from .._common.files import PathLike, check_path
from ..experiments import LearnerComparison, Results, SearchComparison, load_results, run_experiment
from ._learners import profile_learner
from ._searches import profile_search


def profile(
    learner: Any = None,
    *,
    algorithm: Any = None,
    configure: Any = None,
    output: PathLike,
    name: str | None = None,
    control: str | None = None,
    score: str | None = None,
    problems: str | None = None,
    n_jobs: int = 1,
    scoop: bool = False,
    hostfile: PathLike | None = None,
    progress: bool = False,
    executor: Executor | None = None,
    task_timeout: float | None = None,
) -> LearnerComparison | SearchComparison:
    """Run a learner on "learners-1", or a search on "searches-1", and compare it with the stored baselines.

    The report is `report.md` in the folder `output`. A second call does only the work that the folder lacks.

    Args:
        learner: an estimator, its class or a function that makes it; any of those as "module:name"; one of
            `evaluation.LEARNERS`; or a dict as in a spec's `learners`, which may have a `grid`. One that learns a
            single label at a time is wrapped in binary relevance. Define a class in a module: one from the running
            script works, but a new process cannot resume its results.
        algorithm, configure: as in `Search`, or as "module:name". The algorithm may also be a recipe's name, and
            is "paper" by default.
        name: what the report calls it.
        control: the baseline that it is tested against; for a learner "br" by default, and for a search each one.
        score: what a learner is judged by; "micro_f1" by default.
        problems: a pattern such as "p0[1-5]-*", which runs only those problems.
        n_jobs, scoop, hostfile, progress, executor, task_timeout: as in `run_experiment`.

    Raises:
        ValueError: for a bad argument, a folder that is in use or holds another report, or a learner that fails on
            every problem.

    Warns:
        ExperimentWarning: if it fails on some problems. The report names them, and judges it on the rest.
    """
    folder = check_path("output", output)
    store = folder / "experiment"
    if (learner is None) == (algorithm is None and configure is None):
        raise ValueError("give either a learner, or an algorithm or configure, as module:name")
    if learner is None and score is not None:
        raise ValueError("score applies to a learner; a search is judged by its evaluations to the target")
    if not store.is_dir() and any(folder.glob("report.*")):
        raise ValueError(f"{folder} holds a report that is not a profile's; choose another output folder")

    def run(spec: Mapping[str, Any], progress: bool = progress) -> Results:
        workers = {"n_jobs": n_jobs, "scoop": scoop, "hostfile": hostfile, "executor": executor}
        run_experiment(spec, store, progress=progress, task_timeout=task_timeout, **workers)  # type: ignore[arg-type]
        with warnings.catch_warnings(action="ignore"):  # the run has given them
            return load_results(store)

    comparison: LearnerComparison | SearchComparison
    with claiming(folder):
        if learner is None:
            comparison, report = profile_search(algorithm, configure, name, control, problems or "*", run)
        else:
            comparison, report = profile_learner(
                learner, name, control or "br", score or "micro_f1", problems or "*", run
            )
        report.write(folder)
    return comparison
