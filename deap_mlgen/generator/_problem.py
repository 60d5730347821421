"""A problem: a distribution of inputs, and the hypothesis that labels them. A benchmark is some of its rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from .._common.checks import LABEL_DTYPE, row_chunks
from .._common.random import stream
from ..hypothesis import Hypothesis, label_inputs
from ..measures import LabelBits
from .inputs._columns import Mixture
from .inputs._distributions import Distribution

if TYPE_CHECKING:
    from ._settings import Settings

_BLOCK_CELLS = 1 << 20
_BLOCK_ROWS = (128, 2_048)
_MOST_DRAWS = 100  # of one row. A hypothesis that labels almost nothing leaves some rows with no label

Rows = NDArray[np.float64]


@dataclass(frozen=True)
class Problem:
    """Inputs, and the hypothesis that labels them.

    Attributes:
        hypothesis: takes the columns that are shown: those drawn, then the `mixtures`, then any irrelevant ones.
        distribution: of the inputs that the labels read, or None if they are the user's own rows.
        labeled_only: whether a row with no label is drawn again.
        mixtures: how each redundant column is made.
        constant_labels: those that were asked to be on every row or on none.
    """

    hypothesis: Hypothesis
    distribution: Distribution | None
    labeled_only: bool = False
    mixtures: Sequence[Mixture] = ()
    constant_labels: Sequence[int] = ()

    @classmethod
    def of(cls, hypothesis: Hypothesis, settings: "Settings", mixtures: Sequence[Mixture] = ()) -> "Problem":
        constant = settings.rules.always + settings.rules.never
        inputs = settings.inputs._replace(has_key=hypothesis.jitter is not None)
        return cls(hypothesis, inputs if settings.X is None else None, settings.redraws, mixtures, constant)

    @property
    def label_inputs(self) -> NDArray[np.bool_]:
        """A matrix of labels by columns, True where the label reads the column, itself or through another label."""
        in_unit_cube = self.distribution is None or self.distribution.source == "uniform"
        return label_inputs(self.hypothesis, self.constant_labels, in_unit_cube=in_unit_cube)

    @property
    def roles(self) -> list[str]:
        """For each column, "relevant", "redundant" or "irrelevant"."""
        is_read = self.label_inputs.max(axis=0)
        roles = ["relevant" if each else "irrelevant" for each in is_read]
        for mixture in self.mixtures if is_read.any() else ():
            roles[mixture.column] = "redundant"
        return roles

    @property
    def inputs(self) -> Distribution:
        """The distribution, for whatever needs new rows."""
        if self.distribution is None:
            raise ValueError("this needs new rows, and the benchmark's inputs are your own X, which has no others")
        return self.distribution

    @property
    def block_rows(self) -> int:
        """Rows are seeded in blocks, so any of them can be reached at once, and more rows begin with the fewer."""
        return int(np.clip(_BLOCK_CELLS // (self.inputs.width - self.inputs.has_key), *_BLOCK_ROWS))

    def padded(self, inputs: Rows) -> Rows:
        """Return drawn rows as the hypothesis numbers them, with zeros for the columns that are added."""
        n_added = self.hypothesis.n_features - self.inputs.n_features
        return np.insert(inputs, [self.inputs.n_features] * n_added, 0, axis=1) if n_added else inputs

    def label(self, inputs: Rows, places: NDArray[np.intp] | None = None) -> NDArray[np.int32]:
        return self.hypothesis.label(self.padded(inputs))

    def redraw(
        self,
        inputs: Rows,
        rng: np.random.Generator,
        label: Callable[[Rows, NDArray[np.intp]], NDArray[np.integer]] | None = None,
    ) -> int:
        """Where rows must have a label, draw each that has none again, in place. Return their number.

        `label(rows, their places among the inputs)` may label in the hypothesis's place.
        """
        n_redrawn = 0
        label = label or self.label
        for rows in row_chunks(len(inputs), 1, cells=1 << 13) if self.labeled_only else ():
            waiting = np.arange(rows.start, rows.stop)
            for attempt in range(_MOST_DRAWS):
                waiting = waiting[~label(inputs[waiting], waiting).any(axis=1)]
                if not len(waiting):
                    break
                inputs[waiting] = self.inputs.draw(rng, len(waiting))
                n_redrawn += 0 if attempt else len(waiting)
        return n_redrawn

    def rows(
        self,
        seed: int,
        key: tuple[int | str, ...],
        start: int,
        stop: int,
        labeller: Callable[[int], Callable[[Rows, NDArray[np.intp]], NDArray[np.integer]]] | None = None,
    ) -> tuple[Rows, Rows, NDArray[np.int32]]:
        """Return the columns that are shown, the unseen inputs and the labels of some rows of an endless sequence.

        `labeller(first row of a block)` may label in the hypothesis's place.
        """
        size, n_drawn, n_columns = self.block_rows, self.inputs.n_features, self.hypothesis.n_features
        X = np.empty((stop - start, n_columns))
        hidden = np.empty((stop - start, self.inputs.width - n_drawn))
        Y = np.empty((stop - start, len(self.hypothesis)), LABEL_DTYPE)
        for first in range(start - start % size, stop, size) if start < stop else ():
            rng = stream(seed, *key, first // size)
            label = self.label if labeller is None else labeller(first)
            inputs = self.inputs.draw(rng, size)
            self.redraw(inputs, rng, label)
            added = [mixture.apply(inputs) for mixture in self.mixtures]
            added += [self.inputs.unrelated(rng, size, n) for n in range(n_columns - n_drawn - len(added))]
            taken = np.arange(max(start - first, 0), min(stop - first, size))
            place = first + taken - start
            X[place] = np.column_stack([inputs[:, :n_drawn], *added])[taken]
            hidden[place] = inputs[taken, n_drawn:]
            Y[place] = label(inputs[taken], taken)
        return X, hidden, Y

    def many_labels(self, rng: np.random.Generator, n_rows: int) -> LabelBits:
        """Return the labels of many new rows, in little memory."""
        parts = []
        step = 64 * min(self.block_rows // 4, 512)  # whole words
        for start in range(0, n_rows, step):
            inputs = self.inputs.draw(rng, min(step, n_rows - start))
            bits = LabelBits(self.hypothesis.label_bits(self.padded(inputs)), len(inputs))
            if self.labeled_only:
                Y = bits[:]
                is_bare = ~Y.any(axis=1)
                again = inputs[is_bare]
                self.redraw(again, rng)
                Y[is_bare] = self.label(again)
                bits = LabelBits.of(Y)
            parts.append(bits.words)
        return LabelBits(np.hstack(parts), n_rows)
