"""How often each label occurs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from ._canvas import COLORS, axes_for, open_frame
from ._labels import Labels, check_two_names, labels_to_draw
from ._text import MOST_NAMED, add_legend, add_title, counted, finish, name_ticks, room_for, shorten


def plot_frequencies(
    data: Any,
    original: Any = None,
    *,
    split: str = "train",
    names: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each label's share of the rows, the commonest first.

    Args:
        data: a `Benchmark`, a `Dataset`, a file of either or a label matrix. A twin is drawn beside its original.
        original: any of the same kinds, with the same labels, to draw `data` beside.
        split: the part of a benchmark to draw.
        names: what the legend calls `original` and `data`; by default "original", and "twin" or "data".

    Raises:
        ValueError: if there are no rows, a label is not 0 or 1, or the two have different labels.
    """
    sets = labels_to_draw(data, original, split)
    titles = shorten(check_two_names(names, sets), 40)
    order = np.argsort(-sets[0].frequencies, kind="stable")
    ticks = np.array(shorten(sets[0].names), dtype=object)[order].tolist()
    ax = axes_for(ax, *figure_size(ticks))
    handles = (_draw_bars if len(order) <= MOST_NAMED else _draw_curves)(ax, sets, order)
    open_frame(ax)
    ax.set_ylabel("share of the rows")
    ax.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
    name_ticks(ax, "x", ticks, "labels, the commonest first")
    if len(sets) == 1:
        add_title(ax, f"{counted(len(order), 'label')} on {_describe(sets[0])}")
    else:
        gap = np.abs(sets[0].frequencies - sets[1].frequencies).max()
        agreement = f"shares differ by at most {100 * gap:.3g} percentage points" if gap else "the shares are equal"
        add_title(ax, f"{counted(len(order), 'label')}; {agreement}")
        add_legend(ax, handles, [f"{title}, {_describe(each)}" for title, each in zip(titles, sets, strict=True)])
    finish(ax)
    return ax


def figure_size(ticks: Sequence[str]) -> tuple[float, float]:
    """Return the inches for a picture with a place for each label along its foot."""
    width = max(6.4, 1.2 + 0.16 * len(ticks)) if len(ticks) <= MOST_NAMED else 7.5
    return width, 3.6 + room_for(ticks)


def _draw_bars(ax: Axes, sets: list[Labels], order: np.ndarray) -> list[Any]:
    places, width = np.arange(1, len(order) + 1), 0.8 / len(sets)
    handles = [
        ax.bar(places + (number - (len(sets) - 1) / 2) * width, each.frequencies[order], width, color=COLORS[number])
        for number, each in enumerate(sets)
    ]
    tallest = max(each.frequencies.max() for each in sets) or 1
    ax.set(xlim=(0.3, len(order) + 0.7), ylim=(0, tallest * (1.05 if len(sets) == 1 else 1.25)))
    ax.set_yticks([tick for tick in ax.get_yticks() if tick <= min(1 + 1e-9, ax.get_ylim()[1])])
    return handles


def _draw_curves(ax: Axes, sets: list[Labels], order: np.ndarray) -> list[Any]:
    places, shares = np.arange(1, len(order) + 1), np.concatenate([each.frequencies for each in sets])
    handles = ax.plot(places, sets[0].frequencies[order], drawstyle="steps-mid", color=COLORS[0], linewidth=2.5)
    for each in sets[1:]:
        size = 3 if len(order) < 300 else 1.5
        handles += ax.plot(places, each.frequencies[order], "o", color=COLORS[1], markersize=size, markeredgewidth=0)
    used = shares[shares > 0]
    if len(used) and used.max() > 30 * used.min():
        if len(used) == len(shares):
            ax.set_yscale("log")
        else:  # a log scale would hide the labels on no row
            ax.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(used.min())), linscale=0.4)
            ax.set_ylim(0, 1.3 * used.max())
    else:
        ax.set_ylim(0, 1.25 * shares.max() or 1)
    for line in handles:
        line.set_clip_on(False)
    ax.margins(x=0.015)
    return handles


def _describe(labels: Labels) -> str:
    unused = int((labels.frequencies == 0).sum())
    return labels.rows + (f" ({counted(unused, 'label')} on none)" if unused else "")
