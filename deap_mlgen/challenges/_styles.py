"""The style of a label, which is what separates learners: its form, how many inputs it reads, and its hidden weight.

The genes are read off the shapes themselves, so an individual is an ordinary `Hypothesis`, and any operator suits it.
"""

import math
import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .._common.random import draw_seed
from ..evolution import SHAPES, Objective, ShapeSource, Style, random_shape
from ..generator import Request
from ..hypothesis import Ball, Box, Extent, Region, Shape, changed, depth_of, width_of
from ._geometry import columns_read, hidden_pull, more_symmetric, on_columns, with_hidden_pull

_MOST_FACES = 5
_PULLS = (0.15, 4.0)  # the hidden inputs' effect over the visible ones', where they have any
SHARES = (0.02, 0.88)  # of the rows that a label is given; the guards refuse none, and over 90%
_SIZING_ROWS = 500
_USUAL_SHARE = 0.3  # of the rows that a new label holds, where the cardinality is free


class LabelStyle(NamedTuple):
    source: ShapeSource
    n_inputs: int
    n_faces: int
    pull: float
    n_pulling: int  # the hidden inputs that it reads
    is_symmetric: bool


@dataclass(frozen=True, eq=False)
class Styles:
    """The styles that a search may choose among. What the caller gave is fixed, and the rest is None."""

    sources: tuple[ShapeSource, ...] | None
    n_faces: int | None
    n_inputs: int | None
    n_hidden: int
    extent: Extent
    rows: np.ndarray
    share: float

    @classmethod
    def of(cls, request: Request, objective: Objective) -> "Styles":
        style, extent = request.style, objective.inputs.extent
        n_faces = style.n_faces if "n_faces" in request.given else None
        if (n_faces or 0) > (n_inputs := style.inputs_per_label or request.n_features):
            raise ValueError(f"n_faces must be at most the {n_inputs} visible inputs that a label reads, got {n_faces}")
        return cls(
            style.shapes if "shape" in request.given else None,
            n_faces,
            style.inputs_per_label,
            request.n_hidden,
            extent._replace(deviations=np.where(extent.deviations > 0, extent.deviations, 1)),
            objective.inputs.matrix[:_SIZING_ROWS].copy(),
            _USUAL_SHARE if request.cardinality is None else request.cardinality / request.n_labels,
        )

    @property
    def width(self) -> int:
        return len(self.extent.centre)

    @property
    def n_visible(self) -> int:
        return self.width - self.n_hidden

    @property
    def visible(self) -> Extent:
        return self.extent.of(np.arange(self.n_visible))

    def random(self) -> LabelStyle:
        """Return any style. The extremes are the likeliest, since learners differ most there."""
        some = round(self.n_visible ** random.random())
        return LabelStyle(
            source=random.choice(self.sources or ("pyramid", *SHAPES)),
            n_inputs=random.choice([1, some, some, self.n_visible]),
            n_faces=random.choice([1, 1, 2, random.randint(2, _MOST_FACES)]),
            pull=random_pull() * (random.random() < 0.45),
            n_pulling=random.randint(1, max(self.n_hidden, 1)),
            is_symmetric=random.random() < 0.5,
        )

    def read(self, shape: Shape) -> LabelStyle:
        """Return the shape's style. Its symmetry is a matter of degree, and is left to chance."""
        pull, chance = hidden_pull(shape, self.visible, self.n_hidden), self.random()
        return LabelStyle(
            source={Region: "pyramid", Ball: "ball", Box: "box"}.get(type(shape), chance.source),
            n_inputs=max(int(np.sum(columns_read(shape, self.width) < self.n_visible)), 1),
            n_faces=getattr(shape, "n_faces", 1),
            pull=float(np.linalg.norm(pull)),
            n_pulling=int(np.count_nonzero(pull)) or chance.n_pulling,
            is_symmetric=chance.is_symmetric,
        )

    def draw(self, style: LabelStyle | None = None, label: int = 0) -> Shape:
        """Return a new shape in that style, as far as the caller's settings allow. Labels take given forms in turn."""
        style = style or self.random()
        source = self.sources[label % len(self.sources)] if self.sources else style.source
        n_inputs = self.n_inputs or min(
            max(style.n_inputs, (source == "pyramid" and self.n_faces) or 1), self.n_visible
        )
        plain = Style(self.n_faces or min(style.n_faces, n_inputs), (source,), n_inputs)
        # A function of the user's knows no hidden weight: it is shown the hidden inputs, or it is not.
        extent = self.extent if callable(source) and style.pull else self.visible
        apexes = extent.centre - extent.deviations / 2, extent.centre + extent.deviations / 2
        shape = on_columns(random_shape(plain, extent, self.n_visible, apexes), len(extent.centre), self.width)
        if not callable(source):
            shape = more_symmetric(shape, random_asymmetry(), self.visible) if style.is_symmetric else shape
            shape = with_hidden_pull(shape, style.pull * self.direction(style.n_pulling), self.visible)
        return self.sized(shape, self.share)

    def direction(self, n_pulling: int) -> np.ndarray:
        """Return a unit vector on the first hidden inputs."""
        way = np.random.default_rng(draw_seed()).normal(size=self.n_hidden) * (np.arange(self.n_hidden) < n_pulling)
        return way / (np.linalg.norm(way) or 1)

    def widened(self, shape: Shape, width: int) -> Shape:
        """Return a shape from a user's operator, which may know only the visible inputs, on that many."""
        return on_columns(shape, width_of(shape) or width, width)

    def share_of(self, shape: Shape) -> float:
        return float(np.mean(depth_of(shape, self.rows) >= 0))

    def sized(self, shape: Shape, share: float) -> Shape:
        """Return the shape, grown to hold that share of the rows."""
        level = float(np.quantile(depth_of(shape, self.rows), 1 - np.clip(share, *SHARES), method="nearest"))
        if not isinstance(shape, Region):
            return changed(shape, "grown", -level) if math.isfinite(level) else shape
        with suppress(ValueError):  # faces that are opposite cannot grow
            return shape.grown(-level)
        return shape


def random_pull() -> float:
    return _PULLS[0] * (_PULLS[1] / _PULLS[0]) ** random.random()


def random_asymmetry() -> float:
    return 0.02 + 0.5 * random.random() ** 2


def without_unread_hidden(shapes: Sequence[Any], styles: Styles) -> tuple[list[Shape], int]:
    """Return the shapes without the last hidden inputs that none of them reads, and how many are left."""
    width = max(styles.n_visible, *(int(columns_read(shape, styles.width).max()) + 1 for shape in shapes))
    return [on_columns(shape, styles.width, width) for shape in shapes], width - styles.n_visible
