"""Seeing the missing tasks through, whatever happens to the workers."""

import sys
from collections.abc import Iterator
from functools import partial

from tqdm import tqdm

from ...workers import CallTimeoutError, ChildExecutor, WorkerDiedError
from ..spec._plan import EVALUATE, Task
from ..store._folder import Store
from ..store._journal import FAILED, Journal, read_details
from ._worker import Context, Item, perform, store_failure

_LOG_SECONDS = 30
_BAR = "{desc}: {n_fmt}/{total_fmt} |{bar:20}| {elapsed} so far, {remaining} remaining"


def find_missing(tasks: list[Task], journal: Journal, store: Store) -> list[Task]:
    """Return the tasks with no result, and those whose dataset a learner needs although its file has gone."""
    needed = {task.needs for task in tasks if task.needs and task.id not in journal.done}
    gone = {task_id for task_id in needed & journal.done.keys() if not store.dataset(task_id).is_file()}
    return [task for task in tasks if task.id not in journal.done or task.id in gone]


def run_tasks(
    executor: ChildExecutor, context: Context, tasks: list[Task], journal: Journal, progress: bool
) -> Iterator[tuple[str, str]]:
    """Make the datasets, and then run the learners. Yield the id and the state of each task as it ends."""
    gone = dict(read_details(journal.done, [task.id for task in tasks]))
    failed = set()
    # Each phase has its own bar, since the time that datasets take says nothing of the learners'.
    for phase, learns in (("datasets", False), ("learners", True)):
        ready = [task for task in tasks if (task.kind == EVALUATE) == learns and task.needs not in failed]
        items = [(task, gone.get(task.id, {}).get("digest")) for task in ready]
        for task, state in tqdm(
            _attempt(executor, context, items, tries=2),
            desc=phase,
            total=len(items),
            disable=not (progress and items),
            bar_format=_BAR,
            mininterval=0.1 if sys.stderr.isatty() else _LOG_SECONDS,
            miniters=1,
            smoothing=0,
        ):
            if state == FAILED:
                failed.add(task.id)
            yield task.id, state


def _attempt(executor: ChildExecutor, context: Context, items: list[Item], tries: int) -> Iterator[tuple[Task, str]]:
    """Yield each task with its state. One whose worker died at every try gets a last try, alone."""
    suspects = []
    for index, result in executor.as_finished(partial(perform, context), items, tries):
        task, _ = items[index]
        if isinstance(result, CallTimeoutError):
            error = f"TaskTimeout: it was ended after task_timeout, {executor.timeout:g} s"
            yield task, store_failure(context, task, error, stacks=str(result))
        elif not isinstance(result, WorkerDiedError):
            yield task, result
        elif tries > 1:  # it may only have lacked the memory that its neighbours took
            suspects.append(items[index])
        else:
            error = f"WorkerDied: {result} while it ran this task alone; a crash, or too little memory"
            yield task, store_failure(context, task, error)
    for suspect in suspects:
        yield from _attempt(executor, context, [suspect], tries=1)
