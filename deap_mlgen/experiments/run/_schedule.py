"""Seeing the missing tasks through, whatever happens to the workers."""

import sys
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import closing
from functools import partial
from pathlib import Path

from ...workers import Workers, WorkersLostError, as_finished, child_processes, run_on_workers
from ..spec._plan import EVALUATE, Task
from ..store._folder import Store
from ..store._journal import DONE, Journal, read_details
from ._progress import Progress
from ._worker import FAULT, STARTED, Context, Item, perform, perform_all, store_failure

_DEATHS_BEFORE_ALONE = 2
_MAX_EMPTY_LAUNCHES = 3


def find_missing(tasks: list[Task], journal: Journal, store: Store) -> list[Task]:
    """Return the tasks with no result, and those whose dataset a learner needs although its file has gone."""
    needed = {task.needs for task in tasks if task.needs and task.id not in journal.done}
    files = store.dataset_files() if needed else set()
    return [
        task for task in tasks if task.id not in journal.done or (task.id in needed and f"{task.id}.npz" not in files)
    ]


class Schedule:
    """A task that was running at two deaths of a worker runs alone at the end, and fails if that worker dies too."""

    def __init__(
        self, tasks: list[Task], context: Context, journal: Journal, progress: Progress, on_result: Callable[[], None]
    ) -> None:
        self.done: set[str] = set()
        self.failed: set[str] = set()
        self._tasks = {task.id: task for task in tasks}
        self._context, self._journal, self._progress, self._on_result = context, journal, progress, on_result
        self._running: dict[tuple[str, int], str] = {}
        self._deaths: Counter[str] = Counter()
        gone = {journal.done[task_id]: task_id for task_id in self._tasks.keys() & journal.done.keys()}
        self._remade = {gone[record]: details["digest"] for record, details in read_details(gone)}

    def run(self, workers: Workers | Executor, scratch: Path, timeout: float | None) -> None:
        with child_processes(scratch, timeout) as children, closing(self._progress):
            # An executor's workers may be threads, or hold an old version of a module, so no task runs in them.
            if timeout is not None or not isinstance(workers, Workers):
                self._context = self._context._replace(children=children)
            if isinstance(workers, Workers):
                self._launch(workers, scratch)
            else:
                self._submit(workers)

    def _submit(self, executor: Executor) -> None:
        while waiting := self._waiting():
            batch = [task for task in waiting if task.kind != EVALUATE] or waiting
            self._progress.start(batch[0])
            with closing(as_finished(executor, partial(perform, self._context), self._items(batch))) as results:
                for (task, _), result in results:
                    if isinstance(result, WorkersLostError):
                        self._deaths[task.id] += 1
                        if self._deaths[task.id] < _DEATHS_BEFORE_ALONE:
                            continue
                        result = store_failure(self._context, task, f"WorkerDied: {result}")
                    self._finish(task.id, result)
                    self._on_result()

    def _launch(self, workers: Workers, scratch: Path) -> None:
        n_empty = 0
        while waiting := self._waiting():
            suspects = {task.id for task in waiting if self._deaths[task.id] >= _DEATHS_BEFORE_ALONE}
            batch = [task for task in waiting if task.id not in suspects and task.needs not in suspects]
            chosen, alone = workers.at_most(len(batch)) if batch else workers.alone(), not batch
            arguments = self._context, self._items(batch or [task for task in waiting if task.id in suspects])
            before = len(self.done) + len(self.failed) + self._deaths.total()
            try:
                run_on_workers(perform_all, *arguments, workers=chosen, folder=scratch, listen=self._hear, attempts=1)
            except WorkersLostError as loss:
                self._recover(loss, alone)
                n_empty = n_empty + 1 if before == len(self.done) + len(self.failed) + self._deaths.total() else 0
                if n_empty == _MAX_EMPTY_LAUNCHES:
                    raise OSError(f"{loss}, and {n_empty} launches in a row have done nothing") from None
                print(f"deap-mlgen: {loss}; going on from the stored results", file=sys.stderr)

    def _waiting(self) -> list[Task]:
        over = self.done | self.failed
        return [task for task in self._tasks.values() if task.id not in over and task.needs not in self.failed]

    def _items(self, tasks: list[Task]) -> list[Item]:
        return [(task, self._remade.get(task.id)) for task in tasks]

    def _hear(self, worker: tuple[str, int], kind: str, subject: str) -> None:
        if kind == FAULT:
            raise OSError(subject)
        if kind == STARTED:
            self._running[worker] = subject
            self._progress.start(self._tasks[subject])
        else:
            self._running.pop(worker, None)
            self._finish(subject, kind)
            self._on_result()

    def _finish(self, task_id: str, state: str) -> None:
        if task_id not in self.done and task_id not in self.failed:
            (self.done if state == DONE else self.failed).add(task_id)
            self._progress.finish(self._tasks[task_id])

    def _recover(self, loss: WorkersLostError, alone: bool) -> None:
        self._progress.close()
        self._journal.refresh()
        for worker, task_id in self._running.items():
            if task_id in self._journal.done and task_id not in self._remade:  # stored, with no time left to say so
                self._finish(task_id, DONE)
            elif loss.dead is None or worker in loss.dead:
                self._deaths[task_id] += 1
                if alone:
                    error = f"WorkerDied: {loss} while it ran this task alone; a crash, or too little memory"
                    self._finish(task_id, store_failure(self._context, self._tasks[task_id], error))
        self._running.clear()
