"""A worker's side of a task: it stores the result or the failure itself, so that neither waits on another process."""

import traceback
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..._common.clock import untimed
from ..._common.random import seeded_globals
from ..spec._plan import Task
from ..spec._references import look_in
from ..spec._sources import check_unchanged, fingerprint, package_versions
from ..store._folder import Store
from ..store._journal import DONE, FAILED, Writer
from ._tasks import Outcome, UnstoredError, compute

Item = tuple[Task, str | None]  # a task, and the digest that its dataset had if the file has gone


class Context(NamedTuple):
    output: Path
    root: str
    packages: tuple[str, ...]

    def new_writer(self) -> Writer:
        return Writer(Store(self.output).journals, package_versions(*self.packages))


_own_writer = cache(Context.new_writer)


def perform(context: Context, item: Item) -> str:
    """Do a task, and return DONE or FAILED.

    Raises:
        OSError: if the result cannot be stored. That is no fault of the task's, and ends the run.
    """
    task, earlier_digest = item
    try:
        state, (columns, details) = _attempt(context, task, earlier_digest)
        with untimed():  # so that a task is never both stored and timed out
            _own_writer(context).add(state, task.id, columns, details | {"sources": fingerprint(task.sources)})
    except OSError as error:
        raise OSError(f"{context.output} cannot be written: {error.strerror or error}") from None
    return state


def store_failure(context: Context, task: Task, error: str, stacks: str = "") -> str:
    """Record a task whose own process could not."""
    context.new_writer().add(FAILED, task.id, {"error": error}, {"traceback": f"{error}\n{stacks}"})
    return FAILED


def _attempt(context: Context, task: Task, earlier_digest: str | None) -> tuple[str, Outcome]:
    look_in(context.root)
    try:
        check_unchanged(task.sources)
        # A user's code may draw from the global generators, which must not depend on the tasks that came before.
        with seeded_globals(task.seed, "learner"):
            outcome = compute(task, Store(context.output), earlier_digest)
        check_unchanged(task.sources)
    except UnstoredError as error:
        raise error.args[0] from None
    except BaseException as error:  # even sys.exit(); a worker hears no Ctrl-C
        summary = " ".join(f"{type(error).__name__}: {error}".split())[:300].encode(errors="replace").decode()
        return FAILED, ({"error": summary}, {"traceback": traceback.format_exc()})
    return DONE, outcome
