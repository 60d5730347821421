"""Work goes through a user's `map` in batches, and comes back as plain data even when it fails."""

import os
import sys
import traceback
from collections.abc import Callable, Iterable
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from ._pickled import Pickled

Map = Callable[..., Iterable[Any]]

# With fewer, SCOOP often hands two to one worker while another has none.
_BATCHES_PER_WORKER = 4


class Batches:
    """Applies `function` to lists of items through `ordered_map`. The function is pickled once, however often."""

    def __init__(self, ordered_map: Map, function: Callable[[Any], Any], name: str) -> None:
        self._map, self._function = _without_batching(ordered_map), function
        # A partial has no name, so SCOOP never decides that it is too quick to be worth sending.
        self._task = partial(_run_batch, Pickled(function, name), name)

    def __call__(self, items: list[Any]) -> list[Any]:
        if self._map is map or not items:
            return list(map(self._function, items))
        n_batches = min(len(items), _BATCHES_PER_WORKER * _count_workers())
        cuts = [-(-len(items) * batch // n_batches) for batch in range(n_batches + 1)]
        batches = [_Batch(start, Pickled(items[start:stop], "an individual")) for start, stop in pairwise(cuts)]
        # Under SCOOP this process is a worker too, and would fetch its share back from the broker.
        n_sent = n_batches - (_is_scoops(self._map) and n_batches >= 2 * _count_workers())
        sent = self._map(self._task, batches[:n_sent])
        kept = [self._task(batch) for batch in batches[n_sent:]]
        replies = [*sent, *kept]
        if [getattr(reply, "start", None) for reply in replies] != cuts[:-1]:
            raise ValueError(
                f"map must return one result for each of {n_batches} items, in order and unchanged, "
                f"got {len(replies) if len(replies) != n_batches else 'others'}"
            )
        return [result for reply in replies for result in reply.results()]


class BatchedMap:
    """A user's map as a toolbox holds it, so that DEAP's own loops send batches too."""

    def __init__(self, ordered_map: Map) -> None:
        self.ordered_map = ordered_map

    def __call__(self, function: Callable[..., Any], *iterables: Iterable[Any], **options: Any) -> list[Any]:
        ordered_map = partial(self.ordered_map, **options)
        batches = Batches(ordered_map, partial(_apply, function), getattr(function, "__name__", "the function"))
        return batches(list(zip(*iterables, strict=False)))


class _Batch(NamedTuple):
    start: int
    items: Pickled[list[Any]]


class _Reply(NamedTuple):
    start: int
    outcome: Pickled[Any]  # the results, or else the exception
    trace: str = ""

    def results(self) -> list[Any]:
        if not self.trace:
            return self.outcome.open()
        try:
            error = self.outcome.open()
        except ValueError:
            raise RuntimeError(f"a function failed on a worker:\n{self.trace}") from None
        if error.__traceback__ is None:  # which a pickle drops
            error.add_note(f"On a worker:\n{self.trace}")
        raise error


def _run_batch(function: Pickled[Callable[[Any], Any]], name: str, batch: _Batch) -> _Reply:
    try:
        call = function.open()
        return _Reply(batch.start, Pickled([call(item) for item in batch.items.open()], f"the result of {name}"))
    except (Exception, SystemExit) as error:
        return _Reply(batch.start, Pickled(error, "an error"), traceback.format_exc().rstrip())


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


def _count_workers() -> int:
    """Return SCOOP's workers if it runs, and otherwise this machine's cores. No result depends on it."""
    return getattr(sys.modules.get("scoop"), "SIZE", None) or os.cpu_count() or 1
