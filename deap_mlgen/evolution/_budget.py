"""Counts the calls of `toolbox.evaluate`, whoever makes them, and ends a search whose budget is spent."""

import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeGuard

from ..hypothesis import Hypothesis, Shape, jitter_of

_UNCOUNTED = "evaluate was sent to another process, where it cannot be counted: use toolbox.map"
_LOCK = threading.RLock()  # an algorithm's threads share its budget


class SearchEnded(BaseException):
    """Ends an algorithm, or an operator, from inside `evaluate`. An `except Exception` does not stop it."""


class Evaluation(NamedTuple):
    """An individual with its fitness, and what had been spent by then."""

    individual: Hypothesis
    n_evals: int
    n_moves: int


@dataclass
class _Call:
    """A call of `evaluate` that has not returned yet."""

    is_prepaid: bool  # whether the first call that it makes is counted already
    is_judged: bool


class Budget:
    """The evaluations and moves spent so far.

    With `tracking`, it keeps each evaluation that beat all before it, or with `keeps_all` every one. Without
    `moves_count`, a call of `refine` costs 1, however many moves it makes.
    """

    ended = False
    best: Hypothesis | None = None
    is_finished: Callable[[Evaluation], bool] | None = None  # asked at each improvement

    def __init__(self, limit: float, tracking: bool = False, moves_count: bool = True, keeps_all: bool = False) -> None:
        self.limit, self.tracking, self.moves_count, self.keeps_all = limit, tracking, moves_count, keeps_all
        self.spent = self.n_evals = self.n_moves = 0
        self.evaluations: list[Evaluation] = []

    @property
    def left(self) -> float:
        return 0 if self.ended else self.limit - self.spent

    def spend(self, n_evals: int, n_moves: int = 0, cost: int = 1) -> None:
        with _LOCK:
            if cost > self.left:
                self.ended = True
                raise SearchEnded
            self._add(n_evals, n_moves, cost)

    def note(self, found: Evaluation) -> None:
        with _LOCK:
            is_better = self.best is None or found.individual.fitness > self.best.fitness
            if is_better or self.keeps_all:
                self.evaluations.append(found)
            if is_better:
                self.best = found.individual
                if self.is_finished is not None:
                    with counting(None):
                        self.ended |= self.is_finished(found)

    def shares(self, n_items: int) -> list["Budget"]:
        """Divide what is left among items that may run side by side. The first get any remainder."""
        limits = [self.left if self.left == math.inf else (self.left + place) // n_items for place in range(n_items)]
        return [Budget(limit, self.tracking, self.moves_count, self.keeps_all) for limit in reversed(limits)]

    def absorb(self, share: "Budget") -> None:
        """Count what an item did, as if it had been done here."""
        with _LOCK:
            for individual, n_evals, n_moves in share.evaluations:
                self.note(Evaluation(individual, self.n_evals + n_evals, self.n_moves + n_moves))
            self._add(share.n_evals, share.n_moves, share.spent)
            self.ended |= share.ended

    def _add(self, n_evals: int, n_moves: int, cost: int) -> None:
        self.n_evals += n_evals
        self.n_moves += n_moves
        self.spent += cost


RUNNING: list[Budget] = []  # of an algorithm, for any threads that it starts; a process runs one search at a time
_NOT_SET: Any = object()
_CURRENT: ContextVar[tuple[Budget | None, int]] = ContextVar("budget and its process", default=(_NOT_SET, 0))
_CALL: ContextVar[_Call | None] = ContextVar("call", default=None)


@contextmanager
def counting(budget: Budget | None) -> Iterator[None]:
    """Charge the evaluations of this block to `budget`, or with None, to nothing."""
    token = _CURRENT.set((budget, os.getpid()))
    call_token = _CALL.set(None)
    try:
        yield
    finally:
        _CURRENT.reset(token)
        _CALL.reset(call_token)


@contextmanager
def charged(limit: float) -> Iterator[Budget]:
    """Yield what the block spends, and end it quietly at `limit`. Inside an algorithm, its budget rules instead."""
    own = Budget(limit)
    outer = current_budget()
    if outer is None:
        with counting(own), suppress(SearchEnded):
            yield own
        return
    n_evals = outer.n_evals
    n_moves = outer.n_moves
    yield own
    own.spend(outer.n_evals - n_evals, outer.n_moves - n_moves, cost=0)


def current_budget() -> Budget | None:
    budget, _ = _CURRENT.get()
    return None if budget is _NOT_SET else budget


class CountedEvaluate(partial):
    """The `evaluate` alias. One that calls another counts as often as it does so, and at least once."""

    run: int | None = None  # the process of the algorithm that it was given to

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        budget = self._budget()
        if budget is None:
            return super().__call__(*args, **kwargs)
        individual = [*args, *kwargs.values()][0]
        outer = _CALL.get() or _Call(False, False)
        if not outer.is_prepaid:
            budget.spend(1)
        outer.is_prepaid = False
        # An outer call may take a vector and decode it. The outermost that takes a hypothesis says which is best.
        judges = budget.tracking and not outer.is_judged and is_hypothesis(individual)
        token = _CALL.set(_Call(True, outer.is_judged or judges))
        try:
            values = super().__call__(*args, **kwargs)
        finally:
            _CALL.reset(token)
        if judges:
            fitness_class = type(individual.fitness) if hasattr(individual, "fitness") else None
            found = Hypothesis(individual, fitness_class=fitness_class, jitter=jitter_of(individual))
            found.rules = getattr(individual, "rules", None)
            found.fitness.values = tuple(map(float, check_values(values, len(found.fitness.weights))))
            budget.note(Evaluation(found, budget.n_evals, budget.n_moves))
        return values

    def _budget(self) -> Budget | None:
        budget, process = _CURRENT.get()
        if budget is _NOT_SET:  # in a thread or a process that the algorithm started by itself
            budget = RUNNING[-1] if self.run and RUNNING else None
            process = self.run or 0
        if self.run and process != os.getpid():  # a forked process has only a copy of the budget
            raise ValueError(_UNCOUNTED)
        return budget


def is_hypothesis(value: Any) -> TypeGuard[Sequence[Shape]]:
    return isinstance(value, Sequence) and isinstance(next(iter(value), None), Shape)


def check_values(values: Any, n_objectives: int) -> Any:
    """Return what `evaluate` returned. NaN is refused, since it would win or lose comparisons at random."""
    with suppress(TypeError):
        if len(values) == n_objectives and not any(map(math.isnan, values)):
            return values
    raise ValueError(f"evaluate must return a tuple of {n_objectives} number(s), none of them NaN, got {values!r}")
