"""The label columns that shapes give fixed inputs, as bitsets."""

import zlib
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._inputs import Inputs
from .shapes import CompiledShape, OnInputs, Shape, compiled_columns, depth_of, pack_own, row_bytes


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


def compute_columns(shapes: Sequence[Shape], inputs: Inputs, labels: list[int] | None = None) -> NDArray[np.uint64]:
    """Return each shape's label column on `inputs`, as a row of 64-bit words. `labels` numbers a selection."""
    offsets = inputs.offsets if labels is None or inputs.jitter is None else inputs.offsets[labels]
    is_ours = [isinstance(each, CompiledShape) and each._n_features == inputs.n_features for each in shapes]
    ours: list[Any] = list(compress(shapes, is_ours))
    if len(ours) == len(shapes):
        return compiled_columns(ours, inputs, offsets)
    check_shapes(shapes, inputs.n_features)
    columns = np.empty((len(shapes), len(inputs.real_rows)), np.uint64)
    columns[is_ours] = compiled_columns(ours, inputs, offsets[is_ours] if len(offsets) else offsets)
    for label in np.flatnonzero(np.logical_not(is_ours)).tolist():
        level = -offsets[label, inputs.is_real] if len(offsets) else 0
        columns[label] = inputs.pack([(depth_of(shapes[label], inputs.matrix) >= level)[:, None]])
    return columns


def remembered_columns(shapes: Sequence[Any], inputs: Inputs) -> NDArray[np.uint64]:
    """Return the same as `compute_columns`, computing only those that the shapes do not remember."""
    try:
        # Read once, so that a thread that works on other inputs cannot swap a column after the check.
        memories = [shape._memory for shape in shapes]
    except AttributeError:  # a user's own remembers nothing
        return compute_columns(shapes, inputs)
    tags = [inputs.digest.encode()] * len(shapes)  # of four words
    if inputs.jitter is not None:  # a shape's column then depends on which label it is
        tags = [tag[:28] + label.to_bytes(4) for label, tag in enumerate(tags)]
    stale = [label for label, is_known in enumerate(map(bytes.startswith, memories, tags)) if not is_known]
    columns = compute_columns([shapes[label] for label in stale], inputs, stale)
    for label, column in zip(stale, row_bytes(columns), strict=True):
        memories[label] = shapes[label]._memory = tags[label] + column
    return np.frombuffer(b"".join(memories), np.uint64).reshape(len(shapes), -1)[:, 4:]
