"""Seeing the missing tasks through, whatever happens to the workers."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial

from tqdm import tqdm

from ...workers import CallTimeoutError, ChildExecutor, WorkerDiedError
from ..spec._plan import EVALUATE, Task
from ..store._folder import Store
from ..store._journal import DONE, Journal, read_details
from ._worker import Context, perform, store_failure

_LOG_SECONDS = 30
_BAR = "{desc}: {n_fmt}/{total_fmt} |{bar:20}| {elapsed} so far, {remaining} remaining"


def find_missing(tasks: list[Task], journal: Journal, store: Store) -> list[Task]:
    """Return the tasks with no result, and those whose dataset a learner needs although its file has gone."""
    needed = {task.needs for task in tasks if task.needs and task.id not in journal.done}
    gone = {task_id for task_id in needed & journal.done.keys() if not store.dataset(task_id).is_file()}
    return [task for task in tasks if task.id not in journal.done or task.id in gone]


class TaskRunner:
    """Makes the datasets, and then runs the learners. `done` and `failed` collect the ids of the tasks."""

    def __init__(self, tasks: list[Task], context: Context, journal: Journal, on_result: Callable[[], None]) -> None:
        self.done: set[str] = set()
        self.failed: set[str] = set()
        self._tasks, self._context, self._on_result = tasks, context, on_result
        gone = {journal.done[task.id]: task.id for task in tasks if task.id in journal.done}
        self._earlier_digests = {gone[record]: details["digest"] for record, details in read_details(gone)}

    def run(self, executor: ChildExecutor, progress: bool) -> None:
        datasets = [task for task in self._tasks if task.kind != EVALUATE]
        self._run_phase(executor, "datasets", datasets, progress)
        learners = [task for task in self._tasks if task.kind == EVALUATE and task.needs not in self.failed]
        self._run_phase(executor, "learners", learners, progress)

    def _run_phase(self, executor: ChildExecutor, name: str, tasks: list[Task], progress: bool) -> None:
        """Each phase has its own bar, since the time that datasets take says nothing of the learners'."""
        bar = tqdm(
            desc=name,
            total=len(tasks),
            disable=not (progress and tasks),
            bar_format=_BAR,
            mininterval=0.1 if sys.stderr.isatty() else _LOG_SECONDS,
            miniters=1,
            smoothing=0,
        )
        with bar:
            suspects = list(self._attempt(executor, tasks, bar, tries=2))
            for suspect, _ in suspects:  # it may only have lacked the memory that its neighbours took
                for task, death in self._attempt(executor, [suspect], bar, tries=1):
                    error = f"WorkerDied: {death} while it ran this task alone; a crash, or too little memory"
                    self._finish(task, store_failure(self._context, task, error), bar)

    def _attempt(
        self, executor: ChildExecutor, tasks: list[Task], bar: tqdm, tries: int
    ) -> Iterator[tuple[Task, WorkerDiedError]]:
        """Run the tasks, and yield those whose worker died at every try."""
        items = [(task, self._earlier_digests.get(task.id)) for task in tasks]
        with closing(executor.as_finished(partial(perform, self._context), items, tries)) as results:
            for index, result in results:
                task = tasks[index]
                if isinstance(result, WorkerDiedError):
                    yield task, result
                elif isinstance(result, CallTimeoutError):
                    error = f"TaskTimeout: it was ended after task_timeout, {executor.timeout:g} s"
                    self._finish(task, store_failure(self._context, task, error, stacks=str(result)), bar)
                else:
                    self._finish(task, result, bar)

    def _finish(self, task: Task, state: str, bar: tqdm) -> None:
        (self.done if state == DONE else self.failed).add(task.id)
        bar.update()
        self._on_result()
