"""Seeing the missing tasks through, whatever happens to the workers."""

import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from ...workers import Workers, WorkersLostError, run_on_workers
from ..spec._plan import Task
from ..store._folder import Store
from ..store._journal import DONE, FAILED, Journal, read_details
from ._progress import Progress
from ._tasks import Context, new_writer, perform_all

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
        self._writer = new_writer(context)
        self._running: dict[tuple[str, int], str] = {}
        self._deaths: Counter[str] = Counter()
        gone = {journal.done[task_id]: task_id for task_id in self._tasks.keys() & journal.done.keys()}
        self._remade = {gone[record]: details["digest"] for record, details in read_details(gone)}

    def run(self, workers: Workers, scratch: Path) -> None:
        n_empty = 0
        while waiting := self._waiting():
            suspects = {task.id for task in waiting if self._deaths[task.id] >= _DEATHS_BEFORE_ALONE}
            batch = [task for task in waiting if task.id not in suspects and task.needs not in suspects]
            chosen, alone = workers.at_most(len(batch)) if batch else workers.alone(), not batch
            arguments = (self._context, batch or [task for task in waiting if task.id in suspects], self._remade)
            before = len(self.done) + len(self.failed) + self._deaths.total()
            try:
                run_on_workers(perform_all, *arguments, workers=chosen, folder=scratch, listen=self._hear, attempts=1)
            except WorkersLostError as loss:
                self._recover(loss, alone)
                n_empty = n_empty + 1 if before == len(self.done) + len(self.failed) + self._deaths.total() else 0
                if n_empty == _MAX_EMPTY_LAUNCHES:
                    raise OSError(f"{loss}, and {n_empty} launches in a row have done nothing") from None
                print(f"deap-mlgen: {loss}; going on from the stored results", file=sys.stderr)
            finally:
                self._progress.close()

    def _waiting(self) -> list[Task]:
        over = self.done | self.failed
        return [task for task in self._tasks.values() if task.id not in over and task.needs not in self.failed]

    def _hear(self, worker: tuple[str, int], kind: str, subject: str) -> None:
        if kind == "unstored":
            raise OSError(f"{self._context.output} cannot be written: {subject}")
        if kind == "started":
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
                    self._writer.add(FAILED, task_id, {"error": error}, {"traceback": error + "\n"})
                    self._finish(task_id, FAILED)
        self._running.clear()
