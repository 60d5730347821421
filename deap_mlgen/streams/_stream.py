"""A benchmark's problem as an endless sequence of rows."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._common.checks import check_integer
from .._common.matrices import Floats
from .._common.random import RandomState, resolve_seed, stream
from ..datasets import Dataset
from ..generator import Benchmark, check_rows, like_splits, origin_of
from ._boundary import drift_boundaries
from ._change import MAX_POSITION, Change, progress
from ._concepts import Blending, Concept, Labels, Rotation

_TAIL_WIDTHS = 10  # further from its centre, a gradual change's chance rounds to 0 or 1


class Stream:
    """Rows of a benchmark's problem without end, with no noise. Each row is decided by the seed and its position.

    Iterating yields river's `(x, y)`: a dict of the inputs by name, and one of the labels as booleans.

    Attributes:
        seed: repeats the stream when passed back as `random_state`.

    Raises:
        ValueError: if changes overlap, if one leads to a benchmark with other inputs or labels, if no boundary drift
            moves every label and keeps their distribution, or if the inputs are your own `X`.
    """

    def __init__(
        self, benchmark: Benchmark, changes: Iterable[Change] = (), *, random_state: RandomState = None
    ) -> None:
        if not isinstance(benchmark, Benchmark):
            raise ValueError(f"benchmark must be a Benchmark, got {benchmark!r:.80}; open a file with Benchmark.load")
        self.benchmark, self.changes, self.seed = benchmark, _check_changes(changes), resolve_seed(random_state)
        self._problem, settings = origin_of(benchmark)
        for change in self.changes:
            if isinstance(change.to, Benchmark):
                _check_alike(benchmark, change.to, change.at)
        self._concepts = [Concept.of(self._problem)]
        self._ways: dict[int, Rotation | Blending] = {}  # through each incremental change, by its number
        for number, change in enumerate(self.changes):
            old = self._concepts[-1]
            rng = stream(self.seed, "concept", number)
            way: Rotation | Blending | None
            if isinstance(change.to, Benchmark):
                problem, settings = origin_of(change.to)
                new = Concept.of(problem)
                way = Blending(old, new, settings.rules, rng) if change.incremental else None
            else:
                new, way = drift_boundaries(old, settings, rng, incremental=change.incremental)
            self._concepts.append(new)
            if way is not None:
                self._ways[number] = way
        has_key = any(concept.problem.inputs.has_key for concept in self._concepts)  # those with no jitter ignore it
        self._problem = replace(self._problem, distribution=self._problem.inputs._replace(has_key=has_key))
        # For each change, the first rows at which it or a later one has begun, and has ended.
        reaches = [(each.at - _TAIL_WIDTHS * each.width, each.at + _TAIL_WIDTHS * each.width) for each in self.changes]
        self._begins, self._ends = np.minimum.accumulate(np.reshape(reaches[::-1], (-1, 2)))[::-1].T

    def rows(self, start: int, stop: int) -> Dataset:
        """Return the rows from `start` up to `stop`. Far rows cost no more than near ones."""
        start = check_integer("start", start, 0, MAX_POSITION)
        check_rows(self.benchmark, "stop - start", check_integer("stop", stop, start, MAX_POSITION) - start)
        X, _, Y = self._problem.rows(self.seed, ("stream",), start, int(stop), self._labeller)
        return like_splits(self.benchmark, X, Y)

    def __iter__(self) -> Iterator[tuple[dict[str, float], dict[str, bool]]]:
        size = self._problem.block_rows
        for start in count(0, size):
            rows = self.rows(start, start + size)
            for x, y in zip(rows.X, rows.Y.astype(bool), strict=True):
                yield (
                    dict(zip(rows.feature_names, x.tolist(), strict=True)),
                    dict(zip(rows.label_names, y.tolist(), strict=True)),
                )

    def __repr__(self) -> str:
        return f"<Stream of {len(self.benchmark.hypothesis)} labels with {len(self.changes)} changes, seed {self.seed}>"

    def _labeller(self, first: int) -> Callable[[Floats, NDArray[np.intp]], Labels]:
        """Find, for each row of a block, the concept that it has reached and how far it is on the way to the next."""
        size = self._problem.block_rows
        positions = first + np.arange(size)
        draws = stream(self.seed, "choices", first // size).random(size)
        n_ended = bisect_right(self._ends, first)
        n_begun = bisect_right(self._begins, first + size)
        concepts = np.full(size, n_ended)
        shares = np.zeros(size)
        for number in range(n_ended, n_begun):
            done = progress(self.changes[number], positions, draws)
            begun = done > 0
            concepts[begun] = number + (done[begun] == 1)
            shares[begun] = done[begun] % 1
        return partial(self._label, concepts, shares)

    def _label(self, concepts: NDArray[np.intp], shares: Floats, inputs: Floats, places: NDArray[np.intp]) -> Labels:
        Y = np.empty((len(inputs), len(self._problem.hypothesis)), np.int32)
        concepts = concepts[places]
        shares = shares[places]
        for number in np.unique(concepts).tolist():
            settled = (concepts == number) & (shares == 0)
            moving = (concepts == number) & (shares > 0)
            Y[settled] = self._concepts[number].label(inputs[settled])
            if moving.any():
                Y[moving] = self._ways[number].label(inputs[moving], shares[moving])
        return Y


def _check_alike(benchmark: Benchmark, other: Benchmark, at: int) -> None:
    mine = _traits(benchmark)
    theirs = _traits(other)
    for what in mine:
        if mine[what] != theirs[what]:
            raise ValueError(
                f"the change at row {at:,} leads to a benchmark with other {what}: {theirs[what]!r:.80} in place of "
                f"{mine[what]!r:.80}; make it with benchmark.vary, or with the same settings"
            )


def _traits(benchmark: Benchmark) -> dict[str, object]:
    problem, settings = origin_of(benchmark)
    train = benchmark.train
    source, n_drawn, n_hidden, _ = problem.inputs
    return {
        "numbers of labels": train.n_labels,
        "numbers of inputs (drawn, added, hidden)": (n_drawn, train.n_features - n_drawn, n_hidden),
        "labels": train.label_names,
        "inputs": train.feature_names,
        "distributions of inputs": source,
        "rules on unlabelled rows (whether they are drawn again)": problem.labeled_only,
        "hierarchies": train.label_parents,
        "exclusive groups": sorted(settings.rules.exclusive),
    }


def _check_changes(changes: Any) -> tuple[Change, ...]:
    listed = list(changes) if np.iterable(changes) else [changes]
    for change in listed:
        if not isinstance(change, Change):
            raise ValueError(f"changes must be a list of Change(at, to), got {change!r:.80}")
    listed.sort(key=lambda change: change.at)
    for first, second in pairwise(listed):
        if first.at == second.at or second.at - first.at < (first.width + second.width) / 2:
            raise ValueError(
                f"the changes at rows {first.at:,} and {second.at:,} overlap: with the widths {first.width:,} and "
                f"{second.width:,}, they must be at least {max((first.width + second.width + 1) // 2, 1):,} rows apart"
            )
    return tuple(listed)
