"""The `region` alias for any shape, mixture of shapes, or number of inputs a label."""

import random
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._common.checks import blaming, check_integer, function_name
from .._common.random import draw_seed
from ..hypothesis import Ball, Box, Extent, Shape, width_of
from ._operators import check_faces, random_region

SHAPES = ("pyramid", "ball", "box")
ShapeSource = str | Callable[[int, np.random.Generator], Shape]


class Style(NamedTuple):
    """What new shapes are like."""

    n_faces: int
    shapes: tuple[ShapeSource, ...] = SHAPES[:1]
    inputs_per_label: int | None = None


def check_shape(name: str, value: Any) -> ShapeSource | tuple[ShapeSource, ...]:
    sources = tuple(value) if isinstance(value, list | tuple) else (value,)
    for source in sources or [sources]:
        is_class = isinstance(source, type) and issubclass(source, Shape)
        if is_class or not (callable(source) or (isinstance(source, str) and source in SHAPES)):
            raise ValueError(
                f"{name} must be one of {', '.join(map(repr, SHAPES))}, a function (n_features, rng) that returns a "
                f"Shape, or a list of those to mix, got {source!r:.80}"
            )
    return sources if len(sources) > 1 else sources[0]


def check_style(shape: Any, n_faces: Any, inputs_per_label: Any, n_visible: int, n_hidden: int, name: str) -> Style:
    """Return the style for labels that read these inputs. `name` is how the caller knows the visible ones' number."""
    if inputs_per_label is not None:
        n_visible = inputs_per_label = check_integer("inputs_per_label", inputs_per_label, 1, n_visible, high_name=name)
        name = "inputs_per_label"
    n_faces = check_faces(n_faces, n_visible + n_hidden, name + " + n_hidden" * bool(n_hidden))
    return Style(n_faces, shape if isinstance(shape, tuple) else (shape,), inputs_per_label)


def random_shape(
    style: Style, extent: Extent, n_visible: int, apex_range: tuple[np.ndarray, np.ndarray] | None
) -> Shape:
    """Return a shape in that style, for rows that lie in `extent`. It reads all columns past the first `n_visible`."""
    source = random.choice(style.shapes)
    rng = np.random.default_rng(draw_seed())
    n_features = len(extent.centre)
    count = style.inputs_per_label
    columns = np.arange(n_features)
    if count is not None:
        columns = np.concatenate([np.sort(rng.choice(n_visible, count, replace=False)), columns[n_visible:]])
        extent = extent.of(columns)._replace(n_needed=count if count < n_visible else 0)
        apex_range = apex_range and (apex_range[0][columns], apex_range[1][columns])
    shape: Shape
    if source == "pyramid":
        shape = random_region(len(columns), style.n_faces, apex_range=apex_range)
    elif isinstance(source, str):
        shape = (Ball if source == "ball" else Box).random(extent, rng)
    else:
        what = f"the shape function {function_name(source)}"
        with blaming(what):
            shape = source(len(columns), rng)
        if not isinstance(shape, Shape) or width_of(shape) not in (None, len(columns)):
            raise ValueError(f"{what} must return a Shape on {len(columns)} inputs, got {shape!r:.80}")
    return shape if len(columns) == n_features else shape.placed(columns, n_features)
