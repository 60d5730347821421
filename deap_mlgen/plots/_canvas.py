"""Figures and their files, and the look that the pictures share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import product
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.text import Text
from numpy.typing import NDArray

from .._common.files import PathLike, check_path, replacing

# From Okabe and Ito's and Paul Tol's palettes for colour-blind readers. A style's own cycle may repeat after three.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255", "#999933", "#332288", "#555555")
GREY = "#8c8c8c"
MARKERS = "os^DvP<X>*"
LINE_STYLES = list(product(("-", "--", ":", "-."), COLORS))
# With no date in it, the same picture is the same bytes.
_METADATA: dict[str, dict[str, None]] = {".png": {}, ".pdf": {"CreationDate": None}, ".svg": {"Date": None}}
FIGURE_SUFFIXES = tuple(_METADATA)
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


def axes_for(ax: Axes | None, width: float, height: float) -> Axes:
    """Return the user's axes, or those of a new figure of this size in inches."""
    if ax is None:
        return new_figure(width, height).subplots()
    if not isinstance(ax, Axes):
        raise ValueError(f"ax must be one matplotlib Axes or None, got {type(ax).__name__}")
    return ax


def chart_axes(ax: Axes | None, width: float = 7.5, height: float = 4, legend: Sequence[str] = ()) -> Axes:
    """Return axes with an open frame and a faint grid. New ones are tall enough for the `legend` beside them."""
    legend_height = 0.6 + sum(0.22 + 0.15 * name.count("\n") for name in legend)
    ax = axes_for(ax, width, max(height, legend_height))
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color=GREY, alpha=0.25, linewidth=0.6)
    ax.set_axisbelow(True)
    return ax


def size_in_points(ax: Axes) -> NDArray[np.float64]:
    return np.multiply(ax.bbox.size, 72) / ax.figure.dpi


def use_log_scale(ax: Axes, values: NDArray[np.float64], ratio: float) -> None:
    """Make the vertical scale logarithmic, if the largest of the values is over `ratio` times the smallest."""
    positive = values[values > 0]
    if (values < 0).any() or not len(positive) or positive.max() <= ratio * positive.min():
        return
    if values.all():
        ax.set_yscale("log")
    else:  # a log scale would hide the zeros
        threshold = 10 ** np.floor(np.log10(positive.min()))
        ax.set_yscale("symlog", linthresh=threshold, linscale=0.5)
        ax.set_ylim(bottom=-0.2 * threshold)


def add_colorbar(ax: Axes, shown: ScalarMappable, label: str, extend: str = "neither") -> None:
    """Add a bar as tall as the axes, which a fixed aspect may have made shorter than their place."""
    ax.figure.colorbar(shown, cax=ax.inset_axes((1.04, 0, 0.04, 1)), label=label, extend=extend)


def check_few(what: str, count: int, most: int = len(COLORS)) -> None:
    if not 1 <= count <= most:
        raise ValueError(f"one picture tells 1 to {most} {what} apart, got {count}")


def save_figure(figure: Figure, path: PathLike, dpi: int = 150, *, suffix: str | None = None) -> None:
    """Write the whole file or none of it, in the format that `suffix`, or else the path's own, names."""
    suffix = (suffix or check_path("path", path).suffix).lower()
    # Publishers refuse Type 3 fonts, but matplotlib cannot embed most East Asian ones in any other way.
    is_east_asian = any(max(text.get_text(), default="") >= "\u2e80" for text in figure.findobj(Text))
    style: dict[Any, Any] = {"svg.hashsalt": "deap-mlgen", "pdf.fonttype": 3 if is_east_asian else 42}
    with matplotlib.rc_context(style), replacing(path) as (draft,):
        figure.savefig(draft, format=suffix[1:], dpi=dpi, metadata=_METADATA[suffix], bbox_inches="tight")
