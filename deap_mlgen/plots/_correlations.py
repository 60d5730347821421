"""Heat maps of the labels' correlations."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.image import AxesImage

from .._common.checks import MAX_LABELS, check_flag, check_number
from ..generator import correlation_error
from ._canvas import add_colorbar, new_figure, size_in_points
from ._labels import Labels, check_two_names, labels_to_draw
from ._text import MOST_NAMED, add_title, counted, finish, name_ticks, room_for, shorten

_BLANK = "#c8c8c8"
_MOST_PRINTED = 12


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
    sets = labels_to_draw(data, original, split)
    titles = shorten(check_two_names(names, sets), 36)
    n_labels = len(sets[0].names)
    if not 2 <= n_labels <= MAX_LABELS:
        raise ValueError(f"a heat map of correlations needs 2 to {MAX_LABELS:,} labels, got {n_labels:,}")
    if limit is not None and not check_number("limit", limit, 0, 1):
        raise ValueError("limit must be above 0 and at most 1, got 0")
    matrices = [each.correlations() for each in sets]
    order = _clustered(matrices[0]) if check_flag("cluster", cluster) else np.arange(n_labels)
    ticks = np.array(shorten(sets[0].names), dtype=object)[order].tolist()
    axes = _axes_for(ax, len(sets), ticks)
    shown = [_blanked(matrix, each)[np.ix_(order, order)] for matrix, each in zip(matrices, sets, strict=True)]
    sizes = np.concatenate([np.abs(matrix[np.isfinite(matrix)]) for matrix in shown])
    limit = limit or _suitable_limit(sizes, n_labels)
    captions = _captions(sets, titles, matrices)
    if len(axes) < len(shown):
        shown = [np.where(np.tri(n_labels, dtype=bool), *shown)]
        captions = [[f"below the diagonal: {captions[0][0]}", f"above: {captions[1][0]}", *captions[1][1:]]]
    scale, numbered = Normalize(-limit, limit), "labels, clustered" if cluster else "labels"
    for panel, matrix, caption in zip(axes, shown, captions, strict=True):
        image = _draw(panel, matrix, scale)
        add_title(panel, *caption)
        for side in "xy":
            name_ticks(panel, side, ticks, numbered)
    for panel in axes[1:]:
        panel.tick_params(labelleft=False)
        panel.set_ylabel("")
    add_colorbar(axes[-1], image, label="correlation", extend="both" if (sizes > limit).any() else "neither")
    finish(*axes)
    return axes[0] if len(axes) == 1 else np.array(axes, dtype=object)


def _axes_for(ax: Any, n_sets: int, ticks: list[str]) -> list[Axes]:
    if ax is None:
        side = max(3.4, 0.14 * len(ticks)) if len(ticks) <= MOST_NAMED else 5
        room = room_for(ticks)
        return list(new_figure(n_sets * side + room + 1.6, side + room + 1).subplots(1, n_sets, squeeze=False)[0])
    axes = list(np.ravel(ax))
    if not 1 <= len(axes) <= n_sets or not all(isinstance(each, Axes) for each in axes):
        raise ValueError(f"ax must be one matplotlib Axes, or two if there is an original to draw too, got {ax!r}")
    return axes


def _clustered(correlations: np.ndarray) -> np.ndarray:
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import squareform

    varied = np.flatnonzero(correlations.diagonal())
    constant = np.flatnonzero(correlations.diagonal() == 0)
    if len(varied) > 2:
        distances = squareform(1 - correlations[np.ix_(varied, varied)], checks=False)
        # The best order of the leaves takes cubic time.
        tree = hierarchy.linkage(distances, "average", optimal_ordering=len(varied) <= 300)
        varied = varied[hierarchy.leaves_list(tree)]
    return np.concatenate([varied, constant])


def _blanked(correlations: np.ndarray, labels: Labels) -> np.ndarray:
    matrix, constant = np.array(correlations, dtype=np.float32), np.isin(labels.frequencies, (0, 1))
    matrix[constant] = matrix[:, constant] = np.nan
    np.fill_diagonal(matrix, np.nan)
    return matrix


def _suitable_limit(sizes: np.ndarray, n_labels: int) -> float:
    if not len(sizes):
        return 1.0
    # Among many labels a few pairs are near 1, and would leave all the others white.
    largest = float(sizes.max() if n_labels <= MOST_NAMED else np.quantile(sizes, 0.995))
    return min(1.0, max(0.2, math.ceil(10 * largest) / 10))


def _captions(sets: list[Labels], titles: list[str], matrices: list[np.ndarray]) -> list[list[str]]:
    n_labels = len(sets[0].names)
    if len(sets) == 1:
        return [[f"{counted(n_labels, 'label')} on {sets[0].rows}"]]
    captions = [[f"{title}, {each.rows}"] for title, each in zip(titles, sets, strict=True)]
    captions[1].append(f"RMS difference {correlation_error(*matrices):.4f}")
    return captions


def _draw(ax: Axes, matrix: np.ndarray, scale: Normalize) -> AxesImage:
    count, colors = len(matrix), matplotlib.colormaps["RdBu_r"].with_extremes(bad=_BLANK)
    # With more labels than pixels, "nearest" would drop whole labels.
    blending = "nearest" if count <= MOST_NAMED else "antialiased"
    edges = (0.5, count + 0.5, count + 0.5, 0.5)
    image = ax.imshow(
        matrix, colors, scale, aspect="equal", interpolation=blending, interpolation_stage="rgba", origin="upper",
        extent=edges,
    )  # fmt: skip
    ax.grid(False)
    cell = min(size_in_points(ax)) / count
    if count <= _MOST_PRINTED and cell >= 18:
        for row, column in np.argwhere(np.isfinite(matrix)):
            value = float(matrix[row, column])
            text = f"{value:z.2f}".replace("-", "\N{MINUS SIGN}")
            color = "white" if abs(scale(value) - 0.5) > 0.3 else "black"
            ax.text(column + 1, row + 1, text, ha="center", va="center", color=color, fontsize=min(9, cell / 3.6))
    return image
