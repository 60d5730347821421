"""A benchmark's problem as an endless sequence of rows."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count, pairwise
from typing import Any

import numpy as np

from .._common.checks import check_integer
from .._common.random import RandomState, resolve_seed, stream
from .._common.random import Stream as Use
from ..datasets import Dataset
from ..generator import Benchmark, check_rows, lookalike, problem_of
from ._change import MAX_POSITION, Change, progress
from ._concepts import Blending, Concept, Rotation

_ROWS, _CHOICES, _ROTATIONS, _PILOTS, _SEARCHES = range(5)


class Stream:
    """Rows of a benchmark's problem without end, with no noise. Each row is decided by the seed and its position.

    Iterating yields river's `(x, y)`: a dict of the inputs by name, and one of the labels as booleans.

    Attributes:
        seed: repeats the stream when passed back as `random_state`.

    Raises:
        ValueError: if changes overlap, if one leads to a benchmark with other inputs or labels, or if the inputs are
            your own `X`, which has no further rows.
    """

    def __init__(
        self, benchmark: Benchmark, changes: Iterable[Change] = (), *, random_state: RandomState = None
    ) -> None:
        if not isinstance(benchmark, Benchmark):
            raise ValueError(f"benchmark must be a Benchmark, got {benchmark!r:.80}; open a file with Benchmark.load")
        self.benchmark, self.changes, self.seed = benchmark, _check_changes(changes), resolve_seed(random_state)
        self._problem = problem_of(benchmark, "a stream")
        for change in self.changes:
            if isinstance(change.to, Benchmark):
                self._check_alike(change.at, change.to)
        self._concepts, source = [Concept(self._problem)], benchmark
        self._ways: dict[int, Concept | Blending] = {}  # through each incremental change, by its number
        for number, change in enumerate(self.changes):
            old = self._concepts[-1]
            if isinstance(change.to, Benchmark):
                new = Concept(problem_of(source := change.to, "a stream"))
            elif (rotation := self._rotation(number)) is not None:
                new = Concept(old.problem, (rotation, *old.rotations))
            else:
                new = Concept(lookalike(source, int(self._rng(_SEARCHES, number).integers(2**32))))
            self._concepts.append(new)
            if change.incremental:
                self._ways[number] = new if new.rotations else Blending(old, new, self._rng(_PILOTS, number))

    def rows(self, start: int, stop: int) -> Dataset:
        """Return the rows from `start` up to `stop`. Far rows cost no more than near ones."""
        start = check_integer("start", start, 0, MAX_POSITION)
        check_rows(self.benchmark, "stop - start", check_integer("stop", stop, start, MAX_POSITION) - start)
        X, _, Y = self._problem.rows(self.seed, (Use.DRIFT, _ROWS), start, int(stop), self._labeller)
        train = self.benchmark.train
        return Dataset(X, Y, feature_names=train.feature_names, label_names=train.label_names)

    def __iter__(self) -> Iterator[tuple[dict[str, float], dict[str, bool]]]:
        for start in count(0, size := self._problem.block_rows):
            rows = self.rows(start, start + size)
            for x, y in zip(rows.X, rows.Y.astype(bool), strict=True):
                yield (
                    dict(zip(rows.feature_names, x.tolist(), strict=True)),
                    dict(zip(rows.label_names, y.tolist(), strict=True)),
                )

    def __repr__(self) -> str:
        return f"<Stream of {len(self.benchmark.hypothesis)} labels with {len(self.changes)} changes, seed {self.seed}>"

    def _labeller(self, first: int) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        """Find, for each row of a block, the concept that it has reached and how far it is on the way to the next."""
        size = self._problem.block_rows
        positions, draws = first + np.arange(size), self._rng(_CHOICES, first // size).random(size)
        concepts, shares = np.zeros(size, int), np.zeros(size)
        for number, change in enumerate(self.changes):
            done = progress(change, positions, draws)
            concepts[done > 0], shares[done > 0] = number + (done[done > 0] == 1), done[done > 0] % 1
        return partial(self._label, concepts, shares)

    def _label(self, concepts: np.ndarray, shares: np.ndarray, inputs: np.ndarray, places: np.ndarray) -> np.ndarray:
        lines = np.empty((len(self._problem.hypothesis), len(inputs)), dtype=bool)
        concepts, shares = concepts[places], shares[places]
        for number in np.unique(concepts).tolist():
            if (settled := (concepts == number) & (shares == 0)).any():
                lines[:, settled] = self._concepts[number].label(inputs[settled])
            if (moving := (concepts == number) & (shares > 0)).any():
                lines[:, moving] = self._ways[number].label(inputs[moving], shares[moving])
        return lines

    def _rotation(self, number: int) -> Rotation | None:
        source, n_features, _ = self._problem.distribution
        if source not in ("uniform", "normal") or n_features < 2:
            return None
        return Rotation.draw(n_features, source == "uniform", self._rng(_ROTATIONS, number))

    def _rng(self, *key: int) -> np.random.Generator:
        return stream(self.seed, Use.DRIFT, *key)

    def _check_alike(self, at: int, other: Benchmark) -> None:
        mine, theirs = (_traits(each) for each in (self.benchmark, other))
        for what in (what for what in mine if mine[what] != theirs[what]):
            raise ValueError(
                f"the change at row {at:,} leads to a benchmark with other {what}: {theirs[what]!r:.80} in place of "
                f"{mine[what]!r:.80}; make it with benchmark.vary, or with the same settings"
            )


def _traits(benchmark: Benchmark) -> dict[str, Any]:
    problem, train = problem_of(benchmark, "a stream"), benchmark.train
    source, n_drawn, n_hidden = problem.distribution
    return {
        "numbers of labels": train.n_labels,
        "numbers of inputs (drawn, added, hidden)": (n_drawn, train.n_features - n_drawn, n_hidden),
        "labels": train.label_names,
        "inputs": train.feature_names,
        "distributions of inputs": source,
        "rules on unlabelled rows (whether they are drawn again)": problem.labeled_only,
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
