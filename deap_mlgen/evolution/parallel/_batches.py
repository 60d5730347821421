"""Work goes through a user's `map` in batches, and comes back as plain data even when it fails.

SCOOP and `multiprocessing.Pool` hang, or end the run in silence, on a task or a result that does not unpickle.
"""

import copyreg
import io
import os
import pickle
import sys
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NoReturn

import cloudpickle
from deap import base

from ..._common.random import draw_seed, seeded_globals
from ..._common.remote import attempt, unpack
from .._alias import unwrap
from .._budget import Budget, SearchEnded, counting, current_budget
from .._objective import Objective

Map = Callable[..., Iterable[Any]]

# With fewer, SCOOP often hands two to one worker while another has none.
_BATCHES_PER_WORKER = 4


class Batches:
    """Applies `function` to lists of items through `ordered_map`. The function is pickled once, however often.

    Under a budget, each item gets an even share of what is left, and is charged here, in the order of the items. So
    the count is true, stays within the budget, and is the same under any map.
    """

    def __init__(self, ordered_map: Map, function: Callable[[Any], Any], name: str, *, draws: bool = False) -> None:
        self._map = _without_batching(ordered_map)
        self._function = partial(_charge, function)
        self._draws = draws
        # A partial has no name, so SCOOP never decides that it is too quick to be worth sending.
        self._task = partial(_run_batch, _Parcel(self._function, name), name)

    def __call__(self, items: list[Any]) -> list[Any]:
        budget = current_budget()
        if budget is None:
            return [result for result, _ in self._send([(item, None, None) for item in items])]
        seeds = [draw_seed() if self._draws and budget.tracking else None for _ in items]
        outcomes = self._send(list(zip(items, budget.shares(len(items)), seeds, strict=True)))
        for _, share in outcomes:
            budget.absorb(share)
        if budget.ended:
            raise SearchEnded
        return [result for result, _ in outcomes]

    def _send(self, items: list[Any]) -> list[Any]:
        if self._map is map or not items:
            return list(map(self._function, items))
        n_batches = min(len(items), _BATCHES_PER_WORKER * _count_workers(self._map))
        batches = [(first, _Parcel(items[first::n_batches], "an individual")) for first in range(n_batches)]
        outcomes = dict(self._map(self._task, batches))
        if len(outcomes) != n_batches:
            raise ValueError(f"map must return one result for each of its {n_batches} items, got {len(outcomes)}")
        results = items.copy()
        for first in range(n_batches):
            results[first::n_batches] = unpack(outcomes[first])()
        return results


@dataclass(eq=False)
class BatchedMap:
    """A user's map as a toolbox holds it, so that DEAP's own loops send batches too."""

    ordered_map: Map

    def __call__(self, function: Callable[..., Any], *iterables: Iterable[Any], **options: Any) -> list[Any]:
        own = unwrap(function)
        draws = not (isinstance(own, Objective) and own.is_compiled)
        name = getattr(function, "__name__", "the function")
        batches = Batches(partial(self.ordered_map, **options), partial(_apply, function), name, draws=draws)
        return batches(list(zip(*iterables, strict=False)))


def _run_batch(function: "_Parcel", name: str, batch: tuple[int, "_Parcel"]) -> tuple[int, Any]:
    first, items = batch
    return first, attempt(lambda: _Parcel(list(map(function(), items())), f"the result of {name}"))


def _charge(function: Callable[[Any], Any], task: tuple[Any, Budget | None, int | None]) -> tuple[Any, Budget | None]:
    item, share, seed = task
    with counting(share), nullcontext() if seed is None else seeded_globals(seed), suppress(SearchEnded):
        return function(item), share
    return None, share


def _apply(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    return function(*arguments)


def _without_batching(ordered_map: Map) -> Map:
    match ordered_map:
        case BatchedMap(inner):
            return _without_batching(inner)
        case partial(args=()) if not ordered_map.keywords:
            return _without_batching(ordered_map.func)
    return ordered_map


def _count_workers(ordered_map: Map) -> int:
    """Return the workers of our own executor or of SCOOP, or else this machine's cores. No result depends on it."""
    told = getattr(getattr(ordered_map, "__self__", None), "n_workers", None)
    return told or getattr(sys.modules.get("scoop"), "SIZE", None) or os.cpu_count() or 1


@dataclass
class _Parcel:
    """Calling it gives the value. It is pickled once, and only if it travels; the call then raises what went wrong."""

    value: Any
    name: str

    def __call__(self) -> Any:
        return self.value

    def __reduce__(self) -> tuple[Any, ...]:
        return partial, self._call_on_arrival

    @cached_property
    def _call_on_arrival(self) -> tuple[Any, ...]:
        try:
            return _loads, _dumps(self.value), self.name
        except Exception as error:
            return _refuse, f"{self.name} cannot be pickled ({error!r})"


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, base.Toolbox):
            return super().reducer_override(value)
        # A user's function may call `toolbox.labels`, which takes the toolbox along. A pool cannot follow it, so it
        # gets the map that counts and seeds in the same way in one process.
        is_batched = isinstance(unwrap(getattr(value, "map", map)), BatchedMap)
        aliases = vars(value) | {"map": partial(BatchedMap(map)) if is_batched else map}
        return copyreg.__newobj__, (type(value),), aliases  # type: ignore[attr-defined]


def _dumps(value: Any) -> bytes:
    """Send a script's functions by value, so that a worker sees their globals as they are here, and not at import."""
    file = io.BytesIO()
    try:
        _Pickler(file).dump(value)
    except Exception:
        with suppress(Exception):
            return pickle.dumps(value)  # by name, for a function that uses an open file, say
        raise
    return file.getvalue()


def _loads(pickled: bytes, name: str) -> Any:
    try:
        return pickle.loads(pickled)
    except Exception as error:
        _refuse(f"{name} cannot be loaded in another process ({error!r})")


def _refuse(fault: str) -> NoReturn:
    raise ValueError(
        f"{fault}. What goes through map must pickle, and every worker must be able to import its modules: "
        "open files, locks and connections inside the function, or search without map"
    ) from None
