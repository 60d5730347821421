"""Heat maps of the labels' correlations."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from numpy.typing import NDArray

from .._common.checks import MAX_LABELS, check_flag, check_number
from ..generator import correlation_error
from ._canvas import add_colorbar, new_figure
from ._labels import labels_to_draw
from ._text import MOST_NAMED, add_title, counted, finish, name_ticks, room_for, shorten

_BLANK = "#c8c8c8"


def plot_correlations(
    data: Any,
    original: Any = None,
    *,
    split: str = "train",
    names: Sequence[str] | None = None,
    cluster: bool = True,
    limit: float | None = None,
    ax: Any = None,
) -> Any:
    """Draw the correlation of each pair of labels. The diagonal and constant labels are grey.

    Args:
        data: a `Benchmark`, a `Dataset`, a file of either or a label matrix. A twin is drawn beside its original.
        original: any of the same kinds, with the same labels, to draw `data` beside.
        split: the part of a benchmark to draw.
        names: what the titles call `original` and `data`; by default "original", and "twin" or "data".
        cluster: put labels that correlate (in the original) next to each other. False keeps the columns' order.
        limit: the correlation with the darkest colour. By default it suits the data.
        ax: one Axes, or two for a pair. A pair on one Axes shares it: the original is below the diagonal.

    Returns:
        The Axes, or an array of two if a pair is drawn side by side.

    Raises:
        ValueError: if there are no rows, a label is not 0 or 1, or the two have different labels.
    """
    sets = labels_to_draw(data, original, split, names)
    n_labels = len(sets[0].names)
    if not 2 <= n_labels <= MAX_LABELS:
        raise ValueError(f"a heat map of correlations needs 2 to {MAX_LABELS:,} labels, got {n_labels:,}")
    if limit is not None and not check_number("limit", limit, 0, 1):
        raise ValueError("limit must be above 0 and at most 1, got 0")
    matrices = [each.correlations() for each in sets]
    order = _clustered(matrices[0]) if check_flag("cluster", cluster) else np.arange(n_labels)
    ticks = np.take(shorten(sets[0].names), order).tolist()
    axes = _axes_for(ax, len(sets), ticks)
    shown = np.array([_blanked(matrix)[order][:, order] for matrix in matrices])
    sizes = np.abs(shown[np.isfinite(shown)])
    limit = limit or _suitable_limit(sizes, n_labels)
    captions = [f"{counted(n_labels, 'label')} on {sets[0].rows}"]
    if len(sets) == 2:
        captions = [f"{each.title}, {each.rows}" for each in sets]
        captions[1] += f"\nRMS difference {correlation_error(*matrices):.4f}"
    if len(axes) < len(sets):
        shown = np.where(np.tri(n_labels, dtype=bool), *shown)[None]
        captions = ["below the diagonal: {}\nabove: {}".format(*captions)]
    for panel, matrix, caption in zip(axes, shown, captions, strict=True):
        image = _draw(panel, matrix, limit)
        add_title(panel, *caption.split("\n"))
        for side in (0, 1):
            name_ticks(panel, side, ticks, "labels, clustered" if cluster else "labels")
        finish(panel)
    add_colorbar(axes[-1], image, "correlation", "both" if (sizes > limit).any() else "neither")
    if len(axes) == 1:
        return axes[0]
    axes[1].tick_params(labelleft=False)
    axes[1].set_ylabel("")
    return axes


def _axes_for(ax: Any, n_sets: int, ticks: list[str]) -> NDArray[Any]:
    if ax is None:
        side = max(3.4, 0.14 * len(ticks)) if len(ticks) <= MOST_NAMED else 5
        room = room_for(ticks)
        ax = new_figure(n_sets * side + room + 1.6, side + room + 1).subplots(1, n_sets)
    axes = np.ravel(ax)
    if not 1 <= len(axes) <= n_sets or not all(isinstance(each, Axes) for each in axes):
        raise ValueError(f"ax must be one matplotlib Axes, or two if there is an original to draw too, got {ax!r}")
    return axes


def _clustered(correlations: NDArray[np.float64]) -> NDArray[np.intp]:
    """Return an order of the labels. The constant ones, which have 0 on the diagonal, come last."""
    from scipy.cluster import hierarchy

    varied = np.flatnonzero(correlations.diagonal())
    constant = np.flatnonzero(correlations.diagonal() == 0)
    if len(varied) > 2:
        distances = 1 - correlations[varied][:, varied][np.triu_indices(len(varied), 1)]
        # The best order of the leaves takes cubic time.
        tree = hierarchy.linkage(distances, "average", optimal_ordering=len(varied) <= 300)
        varied = varied[hierarchy.leaves_list(tree)]
    return np.append(varied, constant)


def _blanked(correlations: NDArray[np.float64]) -> NDArray[np.float32]:
    matrix = correlations.astype(np.float32)
    constant = correlations.diagonal() == 0
    matrix[constant] = matrix[:, constant] = np.nan
    np.fill_diagonal(matrix, np.nan)
    return matrix


def _suitable_limit(sizes: NDArray[np.float32], n_labels: int) -> float:
    # Among many labels a few pairs are near 1, and would leave all the others white.
    largest = np.quantile(sizes, 1 if n_labels <= MOST_NAMED else 0.995) if len(sizes) else 1
    return np.clip(math.ceil(10 * largest) / 10, 0.2, 1)


def _draw(ax: Axes, matrix: NDArray[np.float32], limit: float) -> AxesImage:
    count = len(matrix)
    image = ax.imshow(
        matrix,
        matplotlib.colormaps["RdBu_r"].with_extremes(bad=_BLANK),
        vmin=-limit,
        vmax=limit,
        aspect="equal",
        interpolation="antialiased",  # with more labels than pixels, "nearest" would drop whole labels
        interpolation_stage="rgba",
        origin="upper",
        extent=(0.5, count + 0.5, count + 0.5, 0.5),
    )
    ax.grid(False)
    return image
