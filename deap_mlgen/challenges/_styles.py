"""The style of a problem, which is what separates learners: its labels' forms, the inputs they read, and its jitter.

The genes are read off an ordinary `Hypothesis`, so any operator suits it.
"""

import math
import random
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..evolution import SHAPES, Objective, ShapeSource, Style, random_shape
from ..generator import Settings
from ..hypothesis import (
    MAX_JITTER_CORRELATION,
    Ball,
    Box,
    Hypothesis,
    Jitter,
    Region,
    Shape,
    changed,
    depth_of,
    width_of,
)

_MOST_FACES = 5
_SHARES = (0.02, 0.88)  # of the rows that a label is given; the guards refuse none, and over 90%
_SIZING_ROWS = 500
_USUAL_SHARE = 0.3  # of the rows that a new label holds, where the cardinality is free
_SHARPEST = 0.005  # in radians
_MOST_BLUR = 1.5  # in radians


class LabelStyle(NamedTuple):
    source: ShapeSource
    n_inputs: int
    n_faces: int
    reads_hidden: bool
    is_symmetric: bool


class Styles:
    """The styles that a search may choose among. What the caller gave is fixed, and the rest is None."""

    def __init__(self, request: Settings, objective: Objective) -> None:
        style = request.style
        extent = objective.inputs.extent
        self.sources = style.shapes if "shape" in request.given else None
        self.n_faces = style.n_faces if "n_faces" in request.given else None
        self.n_inputs = style.inputs_per_label
        self.rules = objective.rules
        self.n_visible = request.n_features
        self.width = request.n_inputs
        n_read = self.n_inputs or self.n_visible
        if (self.n_faces or 0) > n_read:
            raise ValueError(
                f"n_faces must be at most the {n_read} visible inputs that a label reads, got {style.n_faces}"
            )
        self.extent = extent._replace(deviations=np.where(extent.deviations > 0, extent.deviations, 1))
        self._rows = objective.rows()[:_SIZING_ROWS].copy()
        self._keys = objective.inputs.keys[0][:_SIZING_ROWS]
        self._share = _USUAL_SHARE if request.cardinality is None else request.cardinality / request.n_labels

    def random(self) -> LabelStyle:
        """Return any style. The extremes are the likeliest, since learners differ most there."""
        some = round(self.n_visible ** random.random())
        return LabelStyle(
            source=random.choice(self.sources or ("pyramid", *SHAPES)),
            n_inputs=random.choice([1, some, some, self.n_visible]),
            n_faces=random.choice([1, 1, 2, random.randint(2, _MOST_FACES)]),
            reads_hidden=random.random() < 0.5,
            is_symmetric=random.random() < 0.5,
        )

    def read(self, shape: Shape) -> LabelStyle:
        """Return the shape's style. Its symmetry is a matter of degree, and is left to chance."""
        chance = self.random()
        is_read = np.broadcast_to(shape.inputs_read(), self.width)
        return chance._replace(
            source={Region: "pyramid", Ball: "ball", Box: "box"}.get(type(shape), chance.source),
            n_inputs=max(int(is_read[: self.n_visible].sum()), 1),
            n_faces=getattr(shape, "n_faces", 1),
            reads_hidden=bool(is_read[self.n_visible :].any()),
        )

    def draw(self, style: LabelStyle, label: int) -> Shape:
        """Return a new shape in that style, as far as the caller's settings allow. Labels take given forms in turn."""
        source = self.sources[label % len(self.sources)] if self.sources else style.source
        fewest_inputs = (source == "pyramid" and self.n_faces) or 1
        n_inputs = self.n_inputs or min(max(style.n_inputs, fewest_inputs), self.n_visible)
        plain = Style(self.n_faces or min(style.n_faces, n_inputs), (source,), n_inputs)
        columns = np.arange(self.width if style.reads_hidden else self.n_visible)
        extent = self.extent.of(columns)
        apexes = extent.centre - extent.deviations / 2, extent.centre + extent.deviations / 2
        shape = self.widened(random_shape(plain, extent, self.n_visible, apexes), len(columns))
        if style.is_symmetric and not callable(source):
            shape = self.more_symmetric(shape, random_asymmetry())
        return _sized(shape, depth_of(shape, self._rows), self._share)

    def widened(self, shape: Shape, width: int | None = None) -> Shape:
        """Return a shape that may know only the first `width` inputs, on all of them."""
        width = width or width_of(shape) or self.width
        return shape if width == self.width else shape.placed(np.arange(width), self.width)

    def more_symmetric(self, shape: Shape, kept: float) -> Shape:
        """Move a ball or a box toward the middle of the rows, or even out a region's weights. `kept` is from 0 to 1."""
        extent = self.extent
        if isinstance(shape, Region):
            weights = shape.normals * extent.deviations
            return shape.replace(normals=np.sign(weights) * np.abs(weights) ** kept / extent.deviations)
        if isinstance(shape, Ball):
            return Ball(extent.centre + kept * (shape.centre - extent.centre), 0, shape.inputs)
        if isinstance(shape, Box):
            low = np.maximum(shape.low, extent.lows)
            high = np.minimum(shape.high, extent.highs)
            shift = (1 - kept) * (extent.centre - (low + high) / 2)
            is_read = shape.inputs_read()
            return Box(np.where(is_read, low + shift, -np.inf), np.where(is_read, high + shift, np.inf))
        return shape

    def blur(self, individual: Hypothesis, angle: float, correlation: float | None = None) -> None:
        """Add to the blur, which is the angle whose tangent is the jitter's scale over the inputs' deviation.

        The labels keep their shares of the rows.
        """
        shares, jitter, spread = self.shares_of(individual), individual.jitter, self.extent.deviations.mean()
        if correlation is None:
            correlation = jitter.correlation if jitter else random_correlation()
        angle = min(angle + (math.atan(np.mean(jitter.scale) / spread) if jitter else 0), _MOST_BLUR)
        individual.jitter = Jitter(spread * math.tan(angle), correlation) if angle > _SHARPEST else None
        self.resize(individual, shares)

    def shares_of(self, individual: Hypothesis) -> list[float]:
        return (self._depths(individual) >= 0).mean(axis=1).tolist()

    def resize(self, individual: Hypothesis, shares: Sequence[float]) -> None:
        """Grow each label to hold its share of the rows."""
        individual[:] = map(_sized, list(individual), self._depths(individual), shares)

    def _depths(self, individual: Hypothesis) -> NDArray[np.float64]:
        hypothesis = Hypothesis(individual, n_features=self.width, jitter=individual.jitter)
        return hypothesis.depths(np.column_stack([self._rows, self._keys]))


def _sized(shape: Shape, depths: NDArray[np.float64], share: float) -> Shape:
    level = float(np.quantile(depths, 1 - np.clip(share, *_SHARES), method="nearest"))
    with suppress(ValueError) if isinstance(shape, Region) else nullcontext():  # opposite faces cannot grow
        return changed(shape, "grown", -level) if abs(level) < 1e20 else shape
    return shape


def random_asymmetry() -> float:
    return 0.02 + 0.5 * random.random() ** 2


def random_correlation() -> float:
    return random.uniform(0, MAX_JITTER_CORRELATION)
