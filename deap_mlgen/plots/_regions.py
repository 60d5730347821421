"""The labels' regions in two inputs (Luaces et al., Figure 1)."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from .._common.checks import as_matrix, check_flag
from ..datasets import Dataset
from ..generator import Benchmark, Problem
from ..hypothesis import Hypothesis, Shape
from ._canvas import COLORS, axes_for, check_few
from ._labels import noise_of
from ._plane import Plane, columns_read, plane_through, probabilities, takes_draws
from ._sources import opened_benchmark
from ._text import add_legend, add_title, counted, finish, literal, one_line, shorten

_MOST_DOTS = 2_000
# Points along a side, and draws of the hidden inputs at each.
_GLANCE = 24, 32
_SHARP = 500, 1
_SAMPLED = 48, 1_024
_DAY = 86_400_000  # in milliseconds
_INK = "#333333"


def plot_regions(
    benchmark: Any,
    *,
    labels: Sequence[int | str] | int | str | None = None,
    features: Sequence[int | str] | None = None,
    at: Any = None,
    rows: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Shade where each label holds, as two inputs vary and the others stay fixed.

    With uncertain labels, the shade follows the label's probability, and the line marks one half.

    Args:
        benchmark: a `Benchmark` or its file; or a `Hypothesis`, a list of shapes or one shape.
        labels: up to ten, by name or by position from 0. By default those that vary most in the picture.
        features: the inputs across and up, by name or position. By default the first two that the hypothesis reads.
        at: a row of inputs, which fixes the others. By default they are 0.5, or the medians of inputs that are
            not uniform.
        rows: add the training rows as dots, unless the hypothesis reads further inputs, which puts them off the plane.

    Raises:
        ValueError: if there are fewer than two inputs, or a label or an input is unknown or given twice, or an input is
            redundant.
    """
    source = opened_benchmark(benchmark, "regions")
    hypothesis, train = (source.hypothesis, source.train) if isinstance(source, Benchmark) else _without_rows(source)
    problem = getattr(source, "problem", None)
    read = columns_read(hypothesis)
    columns = _two_columns(features, train.feature_names, read)
    in_cube = hypothesis.input_scaling is None
    if problem:
        _refuse_mixtures(problem, columns, train.feature_names)
        in_cube = problem.distribution is not None and problem.distribution.source == "uniform"
    plane = plane_through(train.X, columns, at, in_cube, read)
    chosen = _in_sight(hypothesis, plane) if labels is None else _positions("labels", labels, train.label_names)
    check_few("labels", len(chosen))
    n_fixed = len(set(read).difference(columns))
    is_dotted = check_flag("rows", rows) and train.n_samples and not n_fixed

    images = probabilities(hypothesis, chosen, plane, *(_SAMPLED if takes_draws(hypothesis) else _SHARP))
    names = shorten(train.label_names)
    entries = [names[label] + _remark(image) for label, image in zip(chosen, images, strict=True)]
    ax = axes_for(ax, 5.8 + 0.07 * max(16, *map(len, entries)), 5.2)
    handles = _draw_regions(ax, plane, images, graded=hypothesis.is_uncertain)
    caption = _caption(hypothesis, len(chosen), n_fixed, at is not None, in_cube)
    if is_dotted:
        handles += _draw_rows(ax, train, columns, chosen)
        entries += ["row with it" if len(chosen) == 1 else "row with any of these", "row without"]
        if noise_of(source):
            caption.append(f"the rows have {noise_of(source)}")
    ax.set(xlim=plane.ranges[0], ylim=plane.ranges[1], box_aspect=1)
    ax.grid(False)
    _name_axis(ax.xaxis, train, columns[0])
    _name_axis(ax.yaxis, train, columns[1])
    add_title(ax, *caption)
    add_legend(ax, handles, entries)
    return finish(ax)


def _without_rows(source: Any) -> tuple[Hypothesis, Dataset]:
    """Return the hypothesis of some shapes, and a dataset of no rows that names its inputs and labels."""
    shapes = [source] if isinstance(source, Shape) else source
    if not isinstance(shapes, list | tuple) or not shapes or not all(isinstance(each, Shape) for each in shapes):
        raise ValueError(
            f"regions need a Benchmark, a Hypothesis, or Regions or other shapes, got {type(source).__name__}"
        )
    hypothesis = shapes if isinstance(shapes, Hypothesis) else Hypothesis(shapes)
    if hypothesis.input_scaling is not None:
        raise ValueError("this hypothesis reads inputs of your own, whose ranges it does not know; pass its Benchmark")
    if not hypothesis.knows_inputs:  # a user's shape does not say how many it reads, and the picture has two
        hypothesis = Hypothesis(shapes, n_features=2, jitter=hypothesis.jitter, rules=hypothesis.rules)
    return hypothesis, Dataset(np.empty((0, hypothesis.n_features)), np.empty((0, len(shapes))))


def _two_columns(features: Any, names: list[str], read: list[int]) -> list[int]:
    if len(names) < 2:
        raise ValueError(f"a picture of regions needs two inputs, and there is {len(names)}")
    if features is None:
        return list(dict.fromkeys([*read, 0, 1]))[:2]
    columns = _positions("features", features, names)
    if len(columns) != 2:
        raise ValueError(f"features must name two inputs, got {features!r}")
    return columns


def _refuse_mixtures(problem: Problem, columns: list[int], names: list[str]) -> None:
    """The hypothesis does not read a redundant column, so the picture would deny what the column tells."""
    for mixture in problem.mixtures:
        if mixture.column in columns:
            sources = ", ".join(repr(names[source]) for source in mixture.sources)
            raise ValueError(
                f"{names[mixture.column]!r} is redundant, and cannot vary apart from {sources}; draw those"
            )


def _name_axis(axis: Axis, train: Dataset, column: int) -> None:
    """Name the input, and show categories and dates in the place of their numbers."""
    name = train.feature_names[column]
    axis.set_label_text(literal(one_line(name, 50)))
    if name in train.categories:
        texts: dict[float, str] = dict(enumerate(shorten(train.categories[name], 12)))
        axis.set_major_locator(MaxNLocator(6, integer=True))
        axis.set_major_formatter(lambda code, _: literal(texts.get(code, "")))
    elif train.feature_kinds[column] == "date":
        form = "%Y-%m-%d" if np.ptp(axis.get_view_interval()) > 10 * _DAY else "%Y-%m-%d\n%H:%M:%S"
        axis.set_major_locator(MaxNLocator(3))
        axis.set_major_formatter(lambda moment, _: pd.Timestamp(round(moment), unit="ms").strftime(form))


def _positions(argument: str, given: Any, names: list[str]) -> list[int]:
    # A flag spells a position as text. Where that is also a name, the name wins.
    indices = range(len(names))
    place = {key: index for keys in (indices, map(str, indices), names) for index, key in enumerate(keys)}
    positions = []
    for each in given if pd.api.types.is_list_like(given) else [given]:
        if each not in place or isinstance(each, bool | np.bool_):
            raise ValueError(
                f"{argument} must be names, such as {names[0]!r}, or positions from 0 to {indices[-1]}, got {each!r}"
            )
        if place[each] in positions:
            raise ValueError(f"{argument} names {names[place[each]]!r} twice")
        positions.append(place[each])
    return positions


def _in_sight(hypothesis: Hypothesis, plane: Plane) -> list[int]:
    """Return the few labels that vary most over the plane."""
    labels = range(len(hypothesis))
    n_shown = 3 if hypothesis.is_uncertain else 6  # graded shades blur sooner
    if len(labels) <= n_shown:
        return list(labels)
    images = probabilities(hypothesis, labels, plane, *_GLANCE)
    return sorted(np.lexsort([~images.any(axis=(1, 2)), -images.var(axis=(1, 2))])[:n_shown].tolist())


def _remark(image: NDArray[np.float32]) -> str:
    if image.max() == 0:
        return " (not in sight)"
    return " (all over)" if image.min() == 1 else ""


def _draw_regions(ax: Axes, plane: Plane, images: NDArray[np.float32], *, graded: bool) -> list[Artist]:
    x, y = plane.ticks(images.shape[1])
    opacity = max(0.14, 0.5 / len(images) ** 0.6)
    handles: list[Artist] = []
    # Bands of probability; an exact region has one.
    levels = np.array([0.1, 0.3, 0.5, 0.7, 0.9, 1.1] if graded else [0.5, 1.5])
    for image, color in zip(images, COLORS, strict=False):
        shades = [to_rgba(color, opacity * middle) for middle in (levels[:-1] + levels[1:]) / 2]
        ax.contourf(x, y, image, levels, colors=shades)
        if image.min() < 0.5 < image.max():
            ax.contour(x, y, image, [0.5], colors=color, linewidths=1.6)
        handles.append(Patch(facecolor=shades[-1], edgecolor=color, linewidth=1.6))
    return handles


def _draw_rows(ax: Axes, train: Dataset, columns: list[int], labels: list[int]) -> list[Line2D]:
    points = as_matrix("X", train.X[:_MOST_DOTS, columns])
    has = train.Y[:_MOST_DOTS, labels].any(axis=1)
    dots = partial(ax.plot, color=_INK, markersize=2.6, markeredgewidth=0.5, alpha=0.7, zorder=2.5)
    return dots(*points[has].T, "o") + dots(*points[~has].T, "o", fillstyle="none")


def _caption(hypothesis: Hypothesis, n_shown: int, n_fixed: int, given: bool, in_cube: bool) -> list[str]:
    line = (f"{n_shown} of " if n_shown < len(hypothesis) else "") + counted(len(hypothesis), "label")
    if n_fixed:
        place = "as given" if given else "at 0.5" if in_cube else "at the median"
        line += f"; a slice with {counted(n_fixed, 'more input')} {place}"
    if not hypothesis.is_uncertain:
        return [line]
    cause = counted(hypothesis.n_hidden, "hidden input") if hypothesis.n_hidden else "jitter"
    return [line, f"{cause}: shaded by probability, with a line at one half"]
