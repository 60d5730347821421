"""The range in which sampling puts a split's measure, when the problem itself is on target."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..._common.archive import plain_json
from ...evolution import Target
from ...measures import LabelBits

_N_SAMPLES = (30, 100)
_SAMPLED_LABELS = 2_000  # the fewer the labels, the more samples there is time for
_FEWEST_SAMPLES = 10
_DEVIATIONS = 2.05  # hold about 95% of further samples
_MOST_ROWS = 2_500


def expected_ranges(targets: Sequence[Target], population: Any, size: int, *, is_pool: bool) -> dict[str, Any]:
    """Return `[low, high]` by the target's name, from samples of `size` among the labels of new rows, or of a pool.

    For a large split the samples are smaller, and their bias and variance are scaled as 1 / rows.
    """
    ranges = {}
    samples: dict[int, list[Any]] = {}
    correction = 1 / population.shape[0] if is_pool else 0  # a split of nearly the whole pool hardly varies
    for target in targets if size else ():
        is_scaled = size > _MOST_ROWS and not target.depends_on_rows(population.shape[1])
        n_rows = _MOST_ROWS if is_scaled else size
        if n_rows not in samples:
            samples[n_rows] = _samples(population, n_rows, is_pool)
        whole = target.replace(block_rows=0)
        # A copy, since a sample would keep a matrix of all its pairs of labels.
        values = [whole.reached(replace(sample)) for sample in samples[n_rows]]
        if len(values) < _FEWEST_SAMPLES or any(value is None for value in values):
            continue
        mean = np.mean(values, axis=0)
        reach = _DEVIATIONS * np.std(values, axis=0, ddof=1)
        if is_scaled:
            share = (1 / size - correction) / (1 / n_rows - correction)
            mean = share * mean + (1 - share) * np.asarray(target.reached(population))
            reach = reach * np.sqrt(share)
        ranges[target.name] = plain_json([mean - reach, mean + reach])
    return ranges


def _samples(population: Any, n_rows: int, is_pool: bool) -> list[Any]:
    n_all, n_labels = population.shape
    rng = np.random.default_rng(0)
    n_samples = int(np.clip(_SAMPLED_LABELS // n_labels, *_N_SAMPLES))
    if is_pool:
        return [LabelBits.of(population[rng.choice(n_all, n_rows, replace=False)]) for _ in range(n_samples)]
    return [
        LabelBits.of(population[first : first + n_rows]) for first in range(0, n_all - n_rows + 1, n_rows)[:n_samples]
    ]
