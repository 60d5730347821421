"""The one way in which an exception comes back from another process.

SCOOP and `multiprocessing.Pool` hang, or end the run in silence, on an exception or a result that does not unpickle. So
a worker returns its exception as a value that always does, and the caller raises it.
"""

import pickle
import traceback
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any, TypeVar

import cloudpickle

_Result = TypeVar("_Result")


class Failure:
    """An exception that arrives with its worker's traceback as a note, or as a RuntimeError if it cannot be rebuilt."""

    def __init__(self, error: BaseException) -> None:
        self.error = error

    def __reduce__(self) -> tuple[Any, ...]:
        pickled = b""
        with suppress(Exception):
            pickled = cloudpickle.dumps(self.error)
        return _rebuild, (pickled, "".join(traceback.format_exception(self.error)).rstrip())


def _rebuild(pickled: bytes, trace: str) -> Failure:
    try:
        error = pickle.loads(pickled)
        error.add_note(f"On a worker:\n{trace}")
    except Exception:
        error = RuntimeError(f"a function failed on a worker:\n{trace}")
    return Failure(error)


def attempt(function: Callable[..., _Result], *arguments: Any) -> _Result | Failure:
    """On the worker: return the function's result, or its exception."""
    try:
        return function(*arguments)
    except (Exception, SystemExit) as error:
        return Failure(error)


def unpack(outcome: _Result | Failure) -> _Result:
    """In the caller: return the result of `attempt`, or raise its exception."""
    if isinstance(outcome, Failure):
        raise outcome.error
    return outcome


def settle(future: Future[_Result], function: Callable[..., _Result], *arguments: Any) -> None:
    """Give the future the function's result, or its exception, unless it is cancelled or done already."""
    with suppress(InvalidStateError):
        try:
            future.set_result(function(*arguments))
        except BaseException as error:
            future.set_exception(error)
