"""A problem: a distribution of inputs, and the hypothesis that labels them. A benchmark is some of its rows."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from .._common.checks import LABEL_DTYPE, row_chunks
from .._common.random import stream
from ..hypothesis import Hypothesis
from ..measures import frozen
from .inputs._columns import mix
from .inputs._distributions import Distribution

_BLOCK_CELLS, _BLOCK_ROWS = 1 << 20, (128, 2_048)
_MOST_DRAWS, _LEAST_BATCH = 100, 1_000
_DENSE_LABELS, _DENSE_SHARE = 32, 0.12  # with fewer labels, or more positives, a dense matrix is quicker to measure
# label(inputs, their places in the block) gives a line of booleans for each label.
Labeller = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Problem:
    """The hypothesis takes the columns that are shown: those drawn, then the `mixtures`, then the irrelevant ones."""

    hypothesis: Hypothesis
    distribution: Distribution
    labeled_only: bool  # whether a row with no label is drawn again
    mixtures: Sequence[dict[str, Any]] = ()

    @property
    def block_rows(self) -> int:
        """Rows are seeded in blocks, so any of them can be reached at once, and more rows begin with the fewer."""
        return int(np.clip(_BLOCK_CELLS // (self.distribution.n_features + self.distribution.n_hidden), *_BLOCK_ROWS))

    def padded(self, inputs: np.ndarray) -> np.ndarray:
        """Return drawn rows as the hypothesis numbers them, with zeros for the columns that are added."""
        n_drawn = self.distribution.n_features
        n_added = self.hypothesis.n_features + self.hypothesis.n_hidden - n_drawn - self.distribution.n_hidden
        return np.insert(inputs, [n_drawn] * n_added, 0, axis=1) if n_added else inputs

    def label(self, inputs: np.ndarray, places: Any = None) -> np.ndarray:
        return self.hypothesis._by_label(self.padded(inputs))

    def draw(self, rng: np.random.Generator, n_rows: int, label: Labeller) -> tuple[np.ndarray, np.ndarray]:
        """Return inputs, hidden ones included, and a line for each label. Bounded draws may leave a row with none."""
        inputs = self.distribution.draw(rng, n_rows)
        lines = label(inputs, np.arange(n_rows))
        waiting = np.flatnonzero(~lines.any(axis=0)) if self.labeled_only else np.arange(0)
        for _ in range(_MOST_DRAWS):
            if not len(waiting):
                break
            inputs[waiting] = self.distribution.draw(rng, len(waiting))
            lines[:, waiting] = found = label(inputs[waiting], waiting)
            waiting = waiting[~found.any(axis=0)]
        return inputs, lines

    def redraw(self, splits: Iterable[np.ndarray], rng: np.random.Generator) -> int:
        """Where rows must have a label, put one that does in the place of each that has none. Return their number."""
        n_replaced = 0
        for inputs in splits if self.labeled_only else ():
            waiting = np.flatnonzero(~self._is_labeled(inputs))
            for _ in range(_MOST_DRAWS):  # a hypothesis that labels almost nothing leaves some rows as they are
                if not len(waiting):
                    break
                drawn = self.distribution.draw(rng, max(len(waiting), _LEAST_BATCH))
                labeled = drawn[self._is_labeled(drawn)][: len(waiting)]
                inputs[waiting[: len(labeled)]], waiting = labeled, waiting[len(labeled) :]
                n_replaced += len(labeled)
        return n_replaced

    def _is_labeled(self, inputs: np.ndarray) -> np.ndarray:
        parts = [self.label(inputs[rows]).any(axis=0) for rows in row_chunks(len(inputs), len(self.hypothesis))]
        return np.concatenate([np.zeros(0, bool), *parts])

    def rows(
        self, seed: int, key: tuple[int, ...], start: int, stop: int, labeller: Callable[[int], Labeller] | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the columns that are shown, the hidden inputs and the labels of some rows of an endless sequence.

        `labeller(first row of a block)` may label in the hypothesis's place.
        """
        size, n_drawn, width = self.block_rows, self.distribution.n_features, self.hypothesis.n_features
        X, hidden = np.empty((stop - start, width)), np.empty((stop - start, self.distribution.n_hidden))
        Y = np.empty((stop - start, len(self.hypothesis)), LABEL_DTYPE)
        for first in range(start - start % size, stop, size) if start < stop else ():
            rng = stream(seed, *key, first // size)
            inputs, lines = self.draw(rng, size, self.label if labeller is None else labeller(first))
            added = [mix(inputs, mixture) for mixture in self.mixtures]
            added += [self.distribution.unrelated(rng, size, n) for n in range(width - n_drawn - len(added))]
            taken = slice(max(start - first, 0), min(stop - first, size))
            place = slice(first + taken.start - start, first + taken.stop - start)
            X[place] = np.column_stack([inputs[:, :n_drawn], *added])[taken]
            hidden[place], Y[place] = inputs[taken, n_drawn:], lines.T[taken]
        return X, hidden, Y

    def many_labels(self, rng: np.random.Generator, n_rows: int) -> Any:
        """Return the labels of many new rows, in little memory: as CSR, or as bytes if that is no worse."""
        width = self.hypothesis.n_features + self.distribution.n_hidden + len(self.hypothesis) // 8
        parts = (self.draw(rng, rows.stop - rows.start, self.label)[1] for rows in row_chunks(n_rows, width, 1 << 18))
        return compact(parts, n_rows)


def compact(parts: Any, n_rows: int) -> Any:
    """Join lines of booleans, for one run of rows after another, into a matrix of rows by labels."""
    first = next(parts)
    n_labels, start = len(first), 0
    if n_labels <= _DENSE_LABELS or first.mean() > _DENSE_SHARE:
        Y = np.empty((n_rows, n_labels), np.int8)
        for lines in chain([first], parts):
            Y[start : start + lines.shape[1]], start = lines.T, start + lines.shape[1]
        return Y
    from scipy.sparse import coo_array

    cells = []
    for lines in chain([first], parts):
        labels, rows = np.divmod(np.flatnonzero(lines), lines.shape[1])
        cells.append(np.array([rows + start, labels], np.int32))
        start += lines.shape[1]
    rows, labels = np.hstack(cells)
    return frozen(coo_array((np.ones(len(rows), np.int8), (rows, labels)), shape=(n_rows, n_labels)))
