"""The outcome of a duel."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ._canvas import COLORS, GREY, axes_for, open_frame
from ._sources import opened_benchmark
from ._text import add_legend, add_title, finish, literal, shorten


def plot_duel(benchmark: Any, *, ax: Axes | None = None) -> Axes:
    """Draw both learners' scores on each of the new draws that judged a duel, with the gap and what was chosen.

    Raises:
        ValueError: if the benchmark, which may be a path, was not made by `duel`.
    """
    if not (duel := getattr(opened_benchmark(benchmark, "duel"), "report", {}).get("duel")):
        raise ValueError("this needs a benchmark that was made by duel, and the report has none")
    ax, scores = axes_for(ax, 7.5, 4), [duel["scores"][role] for role in ("winner", "loser")]
    draws = np.arange(len(scores[0])) + 1
    ax.vlines(draws, *scores, color=GREY, linewidth=0.8)
    marks = [
        ax.plot(draws, each, mark, color=color)[0] for each, mark, color in zip(scores, "os", COLORS, strict=False)
    ]
    ax.set(xlabel="new draw of all three splits", ylabel=literal(duel["score"]))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    open_frame(ax)
    add_legend(ax, marks, shorten([duel["winner"], duel["loser"]], 30), beside=True)
    (low, high), verdict = duel["interval"], "confirmed" if duel["confirmed"] else "not confirmed"
    gap = f"Gap {duel['gap']:.3f} ({duel['level']:.0%} interval: {low:.3f} to {high:.3f}), {verdict}."
    add_title(ax, gap, f"{duel['chosen']}.")
    finish(ax)
    return ax
