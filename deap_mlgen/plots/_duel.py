"""The outcome of a duel."""

from typing import Any

from matplotlib.axes import Axes

from ._canvas import COLORS, GREY, chart_axes
from ._sources import opened_benchmark
from ._text import add_legend, add_title, finish, literal, shorten


def plot_duel(benchmark: Any, *, ax: Axes | None = None) -> Axes:
    """Draw both learners' scores on each of the new draws that judged a duel, with the gap and what was chosen.

    Raises:
        ValueError: if the benchmark, which may be a path, was not made by `duel`.
    """
    duel = getattr(opened_benchmark(benchmark, "duel"), "report", {}).get("duel")
    if not duel:
        raise ValueError("this needs a benchmark that was made by duel, and the report has none")
    winner = duel["scores"]["winner"]
    loser = duel["scores"]["loser"]
    draws = range(1, len(winner) + 1)
    ax = chart_axes(ax, 7.5)
    ax.vlines(draws, winner, loser, color=GREY, linewidth=0.8)
    marks = ax.plot(draws, winner, "o", color=COLORS[0]) + ax.plot(draws, loser, "s", color=COLORS[1])
    ax.set(xlabel="new draw of all three splits", ylabel=literal(duel["score"]))
    ax.locator_params("x", integer=True)
    add_legend(ax, marks, shorten([duel["winner"], duel["loser"]], 30))
    gap = "Gap {gap:.3f} ({level:.0%} interval: {interval[0]:.3f} to {interval[1]:.3f})".format_map(duel)
    add_title(ax, f"{gap}, {'confirmed' if duel['confirmed'] else 'not confirmed'}.", f"{duel['chosen']}.")
    return finish(ax)
