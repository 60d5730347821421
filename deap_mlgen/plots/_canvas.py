"""Figures, colours and the look that the pictures share."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from matplotlib.axes import Axes
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure

# From Okabe and Ito's and Paul Tol's palettes for colour-blind readers. A style's own cycle may repeat after three.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255", "#999933", "#332288", "#555555")
GREY = "#8c8c8c"
_DASHES = ("-", "--", ":", "-.")
N_LINE_STYLES = len(COLORS) * len(_DASHES)
_OFF_SCREEN = ContextVar("off_screen", default=False)


@contextmanager
def off_screen() -> Iterator[None]:
    """Make new figures without pyplot, so that no backend is loaded, whichever one the user has set."""
    token = _OFF_SCREEN.set(True)
    try:
        yield
    finally:
        _OFF_SCREEN.reset(token)


def new_figure(width: float, height: float) -> Figure:
    if _OFF_SCREEN.get():
        return Figure(figsize=(width, height), layout="compressed")
    import matplotlib.pyplot as plt

    return plt.figure(figsize=(width, height), layout="compressed")


def axes_for(ax: Any, width: float, height: float) -> Axes:
    """Return the user's axes, or those of a new figure of this size in inches."""
    if ax is None:
        return new_figure(width, height).subplots()
    if not isinstance(ax, Axes):
        raise ValueError(f"ax must be one matplotlib Axes or None, got {type(ax).__name__}")
    return ax


def size_in_points(ax: Axes) -> tuple[float, float]:
    box = ax.get_window_extent()
    return box.width * 72 / ax.figure.dpi, box.height * 72 / ax.figure.dpi


def open_frame(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color=GREY, alpha=0.25, linewidth=0.6)
    ax.set_axisbelow(True)


def add_colorbar(ax: Axes, shown: Any, **options: Any) -> Colorbar:
    """Add a bar as tall as the axes, which a fixed aspect may have made shorter than their place."""
    return ax.figure.colorbar(shown, cax=ax.inset_axes((1.04, 0, 0.04, 1)), **options)


def line_style(number: int) -> dict[str, Any]:
    dashes, color = divmod(number % N_LINE_STYLES, len(COLORS))
    return {"color": COLORS[color], "linestyle": _DASHES[dashes]}


def check_few(what: str, count: int) -> None:
    if not 1 <= count <= len(COLORS):
        raise ValueError(f"one picture tells 1 to {len(COLORS)} {what} apart by colour, got {count}")
