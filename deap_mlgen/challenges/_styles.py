"""The style of a label, which is what separates learners: its form, how many inputs it reads, and its hidden weight.

The genes are read off the shapes themselves, so an individual is an ordinary `Hypothesis`, and any operator suits it.
"""

import math
import random
from contextlib import nullcontext, suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..evolution import SHAPES, Objective, ShapeSource, Style, random_shape
from ..generator import Settings
from ..hypothesis import Ball, Box, Region, Shape, changed, depth_of, width_of
from ._geometry import hidden_pull, more_symmetric, on_columns, with_hidden_pull

_MOST_FACES = 5
_PULLS = (0.15, 4.0)  # the hidden inputs' effect over the visible ones', where they have any
_STEEPEST = 1.5  # in radians, from the visible inputs to the hidden
_SHARES = (0.02, 0.88)  # of the rows that a label is given; the guards refuse none, and over 90%
_SIZING_ROWS = 500
_USUAL_SHARE = 0.3  # of the rows that a new label holds, where the cardinality is free


class LabelStyle(NamedTuple):
    source: ShapeSource
    n_inputs: int
    n_faces: int
    pull: float
    is_symmetric: bool


class Styles:
    """The styles that a search may choose among. What the caller gave is fixed, and the rest is None."""

    def __init__(self, request: Settings, objective: Objective) -> None:
        style, extent = request.style, objective.inputs.extent
        self.sources = style.shapes if "shape" in request.given else None
        self.n_faces = style.n_faces if "n_faces" in request.given else None
        self.n_inputs = style.inputs_per_label
        self.n_visible, self.n_hidden, self.width = request.n_features, request.n_hidden, request.n_inputs
        n_read = self.n_inputs or self.n_visible
        if (self.n_faces or 0) > n_read:
            raise ValueError(
                f"n_faces must be at most the {n_read} visible inputs that a label reads, got {style.n_faces}"
            )
        self.extent = extent._replace(deviations=np.where(extent.deviations > 0, extent.deviations, 1))
        self.visible = self.extent.of(np.arange(self.n_visible))
        self._rows = objective.rows()[:_SIZING_ROWS].copy()
        self._share = _USUAL_SHARE if request.cardinality is None else request.cardinality / request.n_labels

    def random(self) -> LabelStyle:
        """Return any style. The extremes are the likeliest, since learners differ most there."""
        some = round(self.n_visible ** random.random())
        return LabelStyle(
            source=random.choice(self.sources or ("pyramid", *SHAPES)),
            n_inputs=random.choice([1, some, some, self.n_visible]),
            n_faces=random.choice([1, 1, 2, random.randint(2, _MOST_FACES)]),
            pull=math.exp(random.uniform(*np.log(_PULLS))) * (random.random() < 0.45),
            is_symmetric=random.random() < 0.5,
        )

    def read(self, shape: Shape) -> LabelStyle:
        """Return the shape's style. Its symmetry is a matter of degree, and is left to chance."""
        chance = self.random()
        return chance._replace(
            source={Region: "pyramid", Ball: "ball", Box: "box"}.get(type(shape), chance.source),
            n_inputs=max(int(self._reads(shape)[: self.n_visible].sum()), 1),
            n_faces=getattr(shape, "n_faces", 1),
            pull=math.hypot(*hidden_pull(shape, self.visible, self.n_hidden)),
        )

    def draw(self, style: LabelStyle, label: int) -> Shape:
        """Return a new shape in that style, as far as the caller's settings allow. Labels take given forms in turn."""
        source = self.sources[label % len(self.sources)] if self.sources else style.source
        fewest_inputs = (source == "pyramid" and self.n_faces) or 1
        n_inputs = self.n_inputs or min(max(style.n_inputs, fewest_inputs), self.n_visible)
        plain = Style(self.n_faces or min(style.n_faces, n_inputs), (source,), n_inputs)
        # A function of the user's knows no hidden weight: it is shown the hidden inputs, or it is not.
        extent = self.extent if callable(source) and style.pull else self.visible
        apexes = extent.centre - extent.deviations / 2, extent.centre + extent.deviations / 2
        shape = on_columns(random_shape(plain, extent, self.n_visible, apexes), len(extent.centre), self.width)
        if not callable(source):
            shape = more_symmetric(shape, random_asymmetry(), self.visible) if style.is_symmetric else shape
            shape = with_hidden_pull(shape, style.pull * self._direction(), self.visible)
        return self.sized(shape, self._share)

    def turned(self, shape: Shape, angle: float) -> Shape:
        """Return the shape at the same size, turned from the visible inputs toward the hidden ones."""
        shape = self.widened(shape, self.width)
        pull = hidden_pull(shape, self.visible, self.n_hidden)
        length = math.hypot(*pull)
        way = pull / length if length else self._direction()
        pull = way * math.tan(np.clip(math.atan(length) + angle, 0, _STEEPEST))
        return self.sized(with_hidden_pull(shape, pull, self.visible), self.share_of(shape))

    def widened(self, shape: Shape, width: int) -> Shape:
        """Return a shape from a user's operator, which may know only the visible inputs, on that many."""
        return on_columns(shape, width_of(shape) or width, width)

    def reads_hidden(self, shape: Shape) -> bool:
        return bool(self._reads(shape)[self.n_visible :].any())

    def share_of(self, shape: Shape) -> float:
        return float(shape.contains(self._rows).mean())

    def sized(self, shape: Shape, share: float) -> Shape:
        """Return the shape, grown to hold that share of the rows."""
        level = float(np.quantile(depth_of(shape, self._rows), 1 - np.clip(share, *_SHARES), method="nearest"))
        with suppress(ValueError) if isinstance(shape, Region) else nullcontext():  # opposite faces cannot grow
            return changed(shape, "grown", -level) if math.isfinite(level) else shape
        return shape

    def _direction(self) -> NDArray[np.float64]:
        way = np.array([random.gauss() for _ in range(self.n_hidden)])
        return way / math.hypot(*way)

    def _reads(self, shape: Shape) -> NDArray[np.bool_]:
        return np.broadcast_to(shape.inputs_read(), self.width)


def random_asymmetry() -> float:
    return 0.02 + 0.5 * random.random() ** 2
