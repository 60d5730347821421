"""The range in which sampling puts a split's measure, when the problem itself is on target."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._common.archive import plain_json
from ...datasets import SPLITS
from ...evolution import Target
from ...measures import frozen

_N_SAMPLES, _SAMPLED_LABELS = (30, 200), 4_000  # the fewer the labels, the more samples there is time for
_FEWEST_SAMPLES = 10
_DEVIATIONS = 2.05  # hold about 95% of further samples
_MOST_ROWS, _MOST_DENSE_WORK = 2_500, 3 * 10**7


def expected_ranges(targets: Sequence[Target], fresh: Any, sizes: tuple[int, ...]) -> dict[str, dict[str, Any]]:
    """Return `[low, high]` for each target and split, from samples of the split's size among the new rows' labels."""
    by_size = {size: _ranges(targets, fresh, size) if size else {} for size in set(sizes)}
    return {
        target.name: {split: by_size[size].get(target.name) for split, size in zip(SPLITS, sizes, strict=True)}
        for target in targets
    }


def _ranges(targets: Sequence[Target], fresh: Any, size: int) -> dict[str, Any]:
    """For a large split the samples are smaller, and their bias and deviation are scaled as 1 / rows and its root."""
    ranges, samples = {}, dict[int, list[Any]]()
    n_samples = int(np.clip(_SAMPLED_LABELS // fresh.shape[1], *_N_SAMPLES))
    for target in targets:
        n_rows = size if target._block_rows else min(size, _MOST_ROWS)
        if n_rows > fresh.shape[0] // _FEWEST_SAMPLES:
            continue
        if n_rows not in samples:
            parts = (
                fresh[start : start + n_rows] for start in range(0, fresh.shape[0] - n_rows + 1, n_rows)[:n_samples]
            )
            is_small = n_rows * fresh.shape[1] ** 2 < _MOST_DENSE_WORK and hasattr(fresh, "toarray")
            samples[n_rows] = [part.toarray() if is_small else frozen(part) for part in parts]
        values, share = [target._measure(part) for part in samples[n_rows]], n_rows / size
        if not any(value is None for value in values):
            mean, reach = np.mean(values, axis=0), _DEVIATIONS * np.std(values, axis=0, ddof=1) * np.sqrt(share)
            if share < 1:
                mean = share * mean + (1 - share) * np.asarray(target._reached(fresh))
            ranges[target.name] = plain_json([mean - reach, mean + reach])
    return ranges
