"""One change of a stream's problem, and how far it has come at each row."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from .._common.checks import check_flag, check_integer
from ..generator import Benchmark

MAX_POSITION = 2**53  # rows are counted in floats


@dataclass(frozen=True)
class Change:
    """A drift that is centred on the row `at`.

    Args:
        to: "boundary" moves every label's boundary and keeps the labels' distribution. A `Benchmark`, such as one
            from `vary`, brings its own hypothesis.
        width: 0 is sudden: `at` is the first row of the new concept. Otherwise the drift is gradual, as in MOA: row t
            is from the new concept with the probability `1 / (1 + exp(-4 (t - at) / width))`.
        incremental: the boundaries instead move steadily, from `width / 2` rows before `at` to as many after it.

    Raises:
        ValueError: for an argument outside its range.
    """

    at: int
    to: Benchmark | str
    _: KW_ONLY
    width: int = 0
    incremental: bool = False

    def __post_init__(self) -> None:
        check_integer("at", self.at, 0, MAX_POSITION)
        check_integer("width", self.width, 0, MAX_POSITION)
        if check_flag("incremental", self.incremental) and not self.width:
            raise ValueError("an incremental change needs a width: the number of rows that it takes")
        if not isinstance(self.to, Benchmark) and not (isinstance(self.to, str) and self.to == "boundary"):
            raise ValueError(f'to must be "boundary" or a Benchmark, got {self.to!r:.80}')


def progress(change: Change, positions: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Return 0 for a row of the old concept and 1 for one of the new, or in an incremental change the share between."""
    if not change.width:
        return (positions >= change.at).astype(float)
    offsets = (positions - change.at) / change.width
    if change.incremental:
        return np.clip(offsets + 0.5, 0, 1)
    return (draws < (1 + np.tanh(2 * offsets)) / 2).astype(float)  # the logistic function, which cannot overflow so
