"""The label columns that shapes give fixed inputs, as bitsets."""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._inputs import Inputs
from .shapes import CompiledShape, OnInputs, Shape, compiled_columns, depth_of, pack_own


def width_of(shape: Shape) -> int | None:
    """Return the number of columns that a shape takes, which a user's own does not say."""
    return shape.n_features if isinstance(shape, (CompiledShape, OnInputs)) else None


def check_shapes(shapes: Sequence[Any], n_features: int | None = None) -> None:
    for shape in shapes:
        if not isinstance(shape, Shape):
            raise ValueError(
                f"a hypothesis holds one Region for each label, got a {type(shape).__name__}, which is no Shape"
            )
        if n_features is not None and width_of(shape) not in (None, n_features):
            raise ValueError(f"a region reads {width_of(shape)} inputs, but the rows have {n_features}")


def checksum(shapes: Sequence[Shape]) -> int:
    """Return a hash that is the same in every process."""
    check_shapes(shapes)
    parts = [each._values if isinstance(each, CompiledShape) else repr(pack_own(each)).encode() for each in shapes]
    return zlib.crc32(b"".join(parts))


def compute_columns(shapes: Sequence[Shape], inputs: Inputs) -> NDArray[np.uint64]:
    """Return each shape's label column on `inputs`, as a row of 64-bit words."""
    ours = [each for each in shapes if isinstance(each, CompiledShape) and each._n_features == inputs.n_features]
    if len(ours) == len(shapes):
        return compiled_columns(ours, inputs)
    check_shapes(shapes, inputs.n_features)
    compiled = iter(compiled_columns(ours, inputs))
    return np.vstack(
        [
            next(compiled)
            if isinstance(each, CompiledShape)
            else inputs.pack([depth_of(each, inputs.matrix)[:, None] >= 0])
            for each in shapes
        ]
    )


def remembered_columns(shapes: Sequence[Any], inputs: Inputs) -> NDArray[np.uint64]:
    """Return the same as `compute_columns`, computing only those that the shapes do not remember."""
    try:
        # Read once, so that a thread that works on other inputs cannot swap a column after the check.
        memories = [shape._memory for shape in shapes]
    except AttributeError:  # a user's own remembers nothing
        return compute_columns(shapes, inputs)
    tag = inputs.digest.encode()  # four words
    stale = [label for label, memory in enumerate(memories) if memory[:32] != tag]
    for label, column in zip(stale, compute_columns([shapes[label] for label in stale], inputs), strict=True):
        memories[label] = shapes[label]._memory = tag + column.tobytes()
    return np.frombuffer(b"".join(memories), np.uint64).reshape(len(shapes), -1)[:, 4:]
