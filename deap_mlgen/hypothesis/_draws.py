"""The labels that a row may have, when some of the inputs are hidden."""

from collections.abc import Callable, Iterator

import numpy as np

from .._common.checks import row_chunks

N_DRAWS = 2_048
_MOST_ROUNDS = 50


def draw_labels(
    label: Callable[[np.ndarray], np.ndarray],
    visible: np.ndarray,
    n_hidden: int,
    n_labels: int,
    n_draws: int,
    source: np.random.Generator,
    *,
    labeled_only: bool,
) -> Iterator[np.ndarray]:
    """Yield, for each row in turn, its labels under `n_draws` draws of the hidden inputs, as a boolean matrix.

    With `labeled_only`, a draw with no label is made again. That is bounded, so a row may be left with fewer draws.
    """
    for rows in row_chunks(len(visible), n_draws * (visible.shape[1] + n_hidden + n_labels), cells=1 << 19):
        seen = np.repeat(visible[rows], n_draws, axis=0)
        inputs = np.hstack([seen, source.random((len(seen), n_hidden))])
        Y = label(inputs).astype(bool)
        if labeled_only:
            _redraw_unlabeled(label, inputs, Y, n_hidden, source)
        for draws in Y.reshape(-1, n_draws, n_labels):
            yield draws[draws.any(axis=1)] if labeled_only else draws


def _redraw_unlabeled(
    label: Callable[[np.ndarray], np.ndarray],
    inputs: np.ndarray,
    Y: np.ndarray,
    n_hidden: int,
    source: np.random.Generator,
) -> None:
    waiting = np.flatnonzero(~Y.any(axis=1))
    for _ in range(_MOST_ROUNDS):
        if not len(waiting):
            return
        inputs[waiting, -n_hidden:] = source.random((len(waiting), n_hidden))
        Y[waiting] = label(inputs[waiting])
        waiting = waiting[~Y[waiting].any(axis=1)]
