"""Work goes through a user's `map` in batches, and comes back as plain data even when it fails."""

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from ..._common.random import draw_seed, seeded_globals
from ..._common.remote import attempt, unpack
from .._alias import unwrap
from .._budget import Budget, SearchEnded, counting, current_budget
from .._objective import Objective
from ._pickled import Pickled

Map = Callable[..., Iterable[Any]]

# With fewer, SCOOP often hands two to one worker while another has none.
_BATCHES_PER_WORKER = 4


class Batches:
    """Applies `function` to lists of items through `ordered_map`. The function is pickled once, however often.

    Under a budget, each item gets an even share of what is left, and is charged here, in the order of the items. So
    the count is true, stays within the budget, and is the same under any map.
    """

    def __init__(self, ordered_map: Map, function: Callable[[Any], Any], name: str, *, draws: bool = False) -> None:
        self._map, self._function, self._draws = _without_batching(ordered_map), partial(_charge, function), draws
        # A partial has no name, so SCOOP never decides that it is too quick to be worth sending.
        self._task = partial(_run_batch, Pickled(self._function, name), name)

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
        cuts = [-(-len(items) * batch // n_batches) for batch in range(n_batches + 1)]
        batches = [_Batch(start, Pickled(items[start:stop], "an individual")) for start, stop in pairwise(cuts)]
        # Under SCOOP this process is a worker too, and would fetch its share back from the broker.
        n_sent = n_batches - (_is_scoops(self._map) and n_batches >= 2 * _count_workers(self._map))
        sent = self._map(self._task, batches[:n_sent])
        kept = [self._task(batch) for batch in batches[n_sent:]]
        replies = [*sent, *kept]
        if [getattr(reply, "start", None) for reply in replies] != cuts[:-1]:
            raise ValueError(
                f"map must return one result for each of {n_batches} items, in order and unchanged, "
                f"got {len(replies) if len(replies) != n_batches else 'others'}"
            )
        return [result for reply in replies for result in unpack(reply.outcome).open()]


class BatchedMap:
    """A user's map as a toolbox holds it, so that DEAP's own loops send batches too."""

    def __init__(self, ordered_map: Map) -> None:
        self.ordered_map = ordered_map

    def serial(self) -> Map:
        """Return the map that counts and seeds as this one does, in a single process."""
        return partial(BatchedMap(map))

    def __call__(self, function: Callable[..., Any], *iterables: Iterable[Any], **options: Any) -> list[Any]:
        ordered_map = partial(self.ordered_map, **options)
        draws = not (isinstance(own := unwrap(function), Objective) and own.is_compiled)
        batches = Batches(
            ordered_map, partial(_apply, function), getattr(function, "__name__", "the function"), draws=draws
        )
        return batches(list(zip(*iterables, strict=False)))


class _Batch(NamedTuple):
    start: int
    items: Pickled[list[Any]]


class _Reply(NamedTuple):
    start: int
    outcome: Any  # the pickled results, or a `Failure`


def _run_batch(function: Pickled[Callable[[Any], Any]], name: str, batch: _Batch) -> _Reply:
    def run() -> Pickled[list[Any]]:
        return Pickled(list(map(function.open(), batch.items.open())), f"the result of {name}")

    return _Reply(batch.start, attempt(run))


def _charge(function: Callable[[Any], Any], task: tuple[Any, Budget | None, int | None]) -> tuple[Any, Budget | None]:
    item, share, seed = task
    with counting(share), nullcontext() if seed is None else seeded_globals(seed), suppress(SearchEnded):
        return function(item), share
    return None, share


def _apply(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    return function(*arguments)


def _without_batching(ordered_map: Map) -> Map:
    while True:
        if isinstance(ordered_map, BatchedMap):
            ordered_map = ordered_map.ordered_map
        elif isinstance(ordered_map, partial) and not (ordered_map.args or ordered_map.keywords):
            ordered_map = ordered_map.func
        else:
            return ordered_map


def _is_scoops(ordered_map: Map) -> bool:
    return ordered_map is getattr(sys.modules.get("scoop.futures"), "map", None)


def _count_workers(ordered_map: Map) -> int:
    """Return the workers of our own executor or of SCOOP, or else this machine's cores. No result depends on it."""
    told = getattr(getattr(ordered_map, "__self__", None), "n_workers", None)
    return told or getattr(sys.modules.get("scoop"), "SIZE", None) or os.cpu_count() or 1
