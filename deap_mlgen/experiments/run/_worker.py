"""A worker's side of a task: it stores the result or the failure itself, so that neither waits on another process."""

import traceback
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from ..._common.clock import untimed
from ..._common.random import Stream, seeded_globals
from ...workers import ChildDiedError, Children, ChildTimeoutError, Map, tell
from ..spec._plan import EVALUATE, Task
from ..spec._references import look_in
from ..spec._sources import check_unchanged, fingerprint, package_versions
from ..store._folder import Store
from ..store._journal import DONE, FAILED, Writer
from ._tasks import Outcome, UnstoredError, compute

STARTED, FAULT = "started", "fault"
Item = tuple[Task, str | None]  # with the digest that its dataset had, if the file has gone


class Context(NamedTuple):
    output: Path
    root: str
    packages: tuple[str, ...]
    children: Children | None = None  # if each task runs in a child of its worker


def perform_all(map: Map, context: Context, items: list[Item]) -> None:
    """Make the datasets, and then run the learners."""
    first, call = [item for item in items if item[0].kind != EVALUATE], partial(_perform_and_tell, context)
    failed = {task.id for (task, _), state in zip(first, map(call, first), strict=True) if state != DONE}
    list(map(call, [item for item in items if item[0].kind == EVALUATE and item[0].needs not in failed]))


def _perform_and_tell(context: Context, item: Item) -> str:
    tell(STARTED, item[0].id)
    try:
        state = perform(context, item)
    except OSError as error:
        tell(FAULT, str(error)[:400])
        return FAULT
    tell(state, item[0].id)
    return state


def perform(context: Context, item: Item) -> str:
    """Return DONE or FAILED. An OSError is no fault of the task's, and ends the run."""
    if context.children is None:
        return _perform_here(context, item)
    for _ in range(2):  # one death may be the system's doing
        try:
            return context.children.call(_perform_here, context, item)
        except ChildTimeoutError as stacks:
            error = f"TaskTimeout: it was ended after task_timeout, {context.children.timeout:g} s"
            return store_failure(context, item[0], error, str(stacks))
        except ChildDiedError as death:
            error = f"WorkerDied: {death}, twice; a crash, or too little memory"
    return store_failure(context, item[0], error)


def store_failure(context: Context, task: Task, error: str, stacks: str = "") -> str:
    """Record a task whose own process could not."""
    _new_writer(context.output, context.packages).add(
        FAILED, task.id, {"error": error}, {"traceback": f"{error}\n{stacks}"}
    )
    return FAILED


def _new_writer(output: Path, packages: tuple[str, ...]) -> Writer:
    return Writer(Store(output).journals, package_versions(*packages))


_own_writer = cache(_new_writer)


def _perform_here(context: Context, item: Item) -> str:
    task = item[0]
    try:
        state, (columns, details) = _attempt(context, *item)
        with untimed():  # so that a task is never both stored and timed out
            details |= {"sources": fingerprint(task.sources)}
            _own_writer(context.output, context.packages).add(state, task.id, columns, details)
    except OSError as error:
        raise OSError(f"{context.output} cannot be written: {error.strerror or error}") from None
    return state


def _attempt(context: Context, task: Task, earlier: str | None) -> tuple[str, Outcome]:
    look_in(context.root)
    try:
        check_unchanged(task.sources)
        # A user's code may draw from the global generators, which must not depend on the tasks that came before.
        with seeded_globals(task.seed, Stream.LEARNER):
            outcome = compute(task, Store(context.output), earlier)
        check_unchanged(task.sources)
    except UnstoredError as error:
        raise error.args[0] from None
    except BaseException as error:  # even sys.exit(); a worker hears no Ctrl-C
        summary = " ".join(f"{type(error).__name__}: {error}".split())[:300].encode(errors="replace").decode()
        return FAILED, ({"error": summary}, {"traceback": traceback.format_exc()})
    return DONE, outcome
