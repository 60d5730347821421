"""Counts the calls of `toolbox.evaluate`, whoever makes them, and ends a search whose budget is spent."""

import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from ..hypothesis import Loss, Shape

_UNCOUNTED = "evaluate was sent to another process, where it cannot be counted: use toolbox.map"


class SearchEnded(BaseException):
    """Ends an algorithm, or an operator, from inside `evaluate`. An `except Exception` does not stop it."""


class Improvement(NamedTuple):
    n_evals: int
    n_moves: int
    shapes: list[Shape]
    fitness: Any


@dataclass
class _Call:
    """A call of `evaluate` that has not returned yet."""

    is_prepaid: bool  # whether the first call that it makes is counted already
    is_judged: bool


class Budget:
    """The evaluations and moves spent so far. With `tracking`, also each evaluation that beat all before it.

    Without `moves_count`, a call of `refine` costs 1, however many moves it makes.
    """

    def __init__(self, limit: float, *, tracking: bool = False, moves_count: bool = True) -> None:
        self.limit, self.tracking, self.moves_count = limit, tracking, moves_count
        self.spent = self.n_evals = self.n_moves = 0
        self.improvements: list[Improvement] = []
        self.failures: list[Any] = []  # why some evaluations gave no loss, for the report
        self.ended = False
        self.is_finished: Callable[[Improvement], bool] | None = None  # asked at each improvement
        self._lock, self._process = threading.RLock(), os.getpid()

    @property
    def left(self) -> float:
        return 0 if self.ended else self.limit - self.spent

    def spend(self, n_evals: int, n_moves: int = 0, cost: int = 1) -> None:
        if self.tracking and self._process != os.getpid():  # a forked process has only a copy
            raise ValueError(_UNCOUNTED)
        with self._lock:
            if cost > self.left:
                self.ended = True
                raise SearchEnded
            self.spent, self.n_evals, self.n_moves = self.spent + cost, self.n_evals + n_evals, self.n_moves + n_moves

    def note(self, found: Improvement) -> None:
        with self._lock:
            if not self.improvements or found.fitness.wvalues > self.improvements[-1].fitness.wvalues:
                self.improvements.append(found)
                if self.is_finished is not None:
                    with counting(None):
                        self.ended |= self.is_finished(found)

    def shares(self, n_items: int) -> list["Budget"]:
        """Divide what is left among items that may run side by side. The first get any remainder."""
        limits = [self.left if self.left == math.inf else (self.left + place) // n_items for place in range(n_items)]
        return [Budget(limit, tracking=self.tracking, moves_count=self.moves_count) for limit in reversed(limits)]

    def absorb(self, share: "Budget") -> None:
        """Count what an item did, as if it had been done here."""
        with self._lock:
            for found in share.improvements:
                self.note(found._replace(n_evals=self.n_evals + found.n_evals, n_moves=self.n_moves + found.n_moves))
            self.spent, self.n_evals = self.spent + share.spent, self.n_evals + share.n_evals
            self.n_moves, self.ended = self.n_moves + share.n_moves, self.ended or share.ended
            self.failures += share.failures

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None, "is_finished": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.RLock(), _process=os.getpid())


RUNNING: list[Budget] = []  # of an algorithm, for any threads that it starts; a process runs one search at a time
_NOT_SET: Any = object()
_CURRENT: ContextVar[Budget | None] = ContextVar("budget", default=_NOT_SET)
_CALL: ContextVar[_Call | None] = ContextVar("call", default=None)


@contextmanager
def counting(budget: Budget | None) -> Iterator[None]:
    """Charge the evaluations of this block to `budget`, or with None, to nothing."""
    token, call_token = _CURRENT.set(budget), _CALL.set(None)
    try:
        yield
    finally:
        _CURRENT.reset(token)
        _CALL.reset(call_token)


@contextmanager
def charged(limit: int | None) -> Iterator[Budget]:
    """Yield what the block spends, and end it quietly at `limit`. Inside an algorithm, its budget rules instead."""
    own = Budget(math.inf if limit is None else limit)
    if (outer := current_budget()) is None:
        with counting(own), suppress(SearchEnded):
            yield own
        return
    n_evals, n_moves = outer.n_evals, outer.n_moves
    yield own
    own.spend(outer.n_evals - n_evals, outer.n_moves - n_moves, cost=0)


def current_budget() -> Budget | None:
    return None if (budget := _CURRENT.get()) is _NOT_SET else budget


def note_failure(failure: Any) -> None:
    """Tell an algorithm's budget, from any of its workers or threads, that an evaluation has failed."""
    if (budget := _CURRENT.get(RUNNING[-1] if RUNNING else None)) is not None:
        budget.failures.append(failure)


class CountedEvaluate(partial):
    """The `evaluate` alias. One that calls another counts as often as it does so, and at least once."""

    run: int | None = None  # the process of the algorithm that it was given to

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if (budget := _CURRENT.get()) is _NOT_SET:
            budget = self._fallback_budget()
        if budget is None:
            return super().__call__(*args, **kwargs)
        individual: Any
        individual, outer = args[0] if args else next(iter(kwargs.values()), None), _CALL.get() or _Call(False, False)
        if outer.is_prepaid:
            outer.is_prepaid = False
        else:
            budget.spend(1)
        # An outer call may take a vector and decode it. The outermost that takes a hypothesis says which is best.
        judges = (
            not outer.is_judged and isinstance(individual, Sequence) and isinstance(next(iter(individual), 0), Shape)
        )
        token = _CALL.set(_Call(True, outer.is_judged or judges))
        try:
            values = super().__call__(*args, **kwargs)
        finally:
            _CALL.reset(token)
        if budget.tracking and judges:
            fitness_class = type(individual.fitness) if hasattr(individual, "fitness") else Loss
            fitness = fitness_class(tuple(map(float, check_values(values, len(fitness_class.weights)))))
            budget.note(Improvement(budget.n_evals, budget.n_moves, list(individual), fitness))
        return values

    def _fallback_budget(self) -> Budget | None:
        if self.run is not None and self.run != os.getpid():
            raise ValueError(_UNCOUNTED)
        return None if self.run is None or not RUNNING else RUNNING[-1]


def check_values(values: Any, n_objectives: int) -> Any:
    """Return what `evaluate` returned. NaN is refused, since it would win or lose comparisons at random."""
    try:
        sound = len(values) == n_objectives and not any(map(math.isnan, values))
    except TypeError:
        sound = False
    if not sound:
        raise ValueError(f"evaluate must return a tuple of {n_objectives} number(s), none of them NaN, got {values!r}")
    return values
