"""A learner's probabilities against the true ones."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import LogNorm

from ._canvas import COLORS, add_colorbar, axes_for
from ._sources import opened_benchmark
from ._text import add_title, finish, one_line


def plot_probabilities(benchmark: Any, learner: Any, *, random_state: Any = 0, ax: Axes | None = None) -> Axes:
    """Draw a learner's probabilities against the true ones, for each label of each test row.

    Args:
        benchmark: one with jitter or hidden inputs, or its path.
        learner: what `holdout` returned for that benchmark, or a learner to give to `holdout` with `random_state`.

    Raises:
        ValueError: if the benchmark's labels are certain, or the learner gives no probabilities.
    """
    from ..evaluation import Result, holdout

    benchmark = opened_benchmark(benchmark, "true probabilities")
    true = getattr(benchmark, "probabilities", None)
    if true is None:
        raise ValueError("this needs a benchmark with true probabilities: generate one with uncertainty or n_hidden")
    result = learner if isinstance(learner, Result) else holdout(benchmark, learner, random_state=random_state)
    stated = result.folds[0].probabilities
    if (result.bounds or {}).get("hamming_loss") != (benchmark.bounds or {}).get("hamming_loss"):
        raise ValueError("the result is not that of holdout on this benchmark")
    if stated is None:
        raise ValueError(f"{result.learner} gives no probabilities to draw")
    ax = axes_for(ax, 5.4, 4.6)
    points = true.ravel(), stated.clip(0, 1).ravel()
    *_, cells = ax.hist2d(*points, bins=40, range=[(0, 1), (0, 1)], norm=LogNorm(), rasterized=True)
    ax.axline((0, 0), slope=1, color=COLORS[1], linewidth=1)
    ax.set(xlabel="true probability", ylabel="the learner's probability", aspect="equal")
    add_colorbar(ax, cells, "labels of test rows")
    add_title(ax, f"{one_line(result.learner)}: off by {abs(stated - true).mean():.3f} on average")
    return finish(ax)
