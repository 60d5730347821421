"""The label columns that shapes give fixed inputs, as bitsets."""

import zlib
from collections.abc import Sequence
from itertools import compress, count
from operator import not_
from typing import Any

import numpy as np

from ._inputs import Inputs
from .shapes import CompiledShape, OnInputs, Shape, compiled_columns, depth_of, pack_own


def width_of(shape: Shape) -> int | None:
    """Return the number of columns that a shape takes, which a user's own does not say."""
    return shape.n_features if isinstance(shape, CompiledShape | OnInputs) else None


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


def compute_columns(shapes: Sequence[Any], inputs: Inputs) -> np.ndarray:
    """Return each shape's label column on `inputs`, as a row of 64-bit words."""
    n_features = inputs.n_features
    ours = [each for each in shapes if isinstance(each, CompiledShape) and each._n_features == n_features]
    compiled = compiled_columns(ours, inputs)
    if len(ours) == len(shapes):
        return compiled
    check_shapes(shapes, n_features)
    inside, rest = np.zeros(inputs.rows.shape[1], bool), iter(compiled)
    columns = np.empty((len(shapes), len(inputs.real_rows)), np.uint64)
    for label, shape in enumerate(shapes):
        if isinstance(shape, CompiledShape):
            columns[label] = next(rest)
        else:
            inside[inputs.places] = depth_of(shape, inputs.matrix) >= 0
            columns[label] = np.packbits(inside, bitorder="little").view("<u8")
    return columns


def remembered_columns(shapes: Sequence[Any], inputs: Inputs) -> np.ndarray:
    """Return the same as `compute_columns`, computing only those that the shapes do not remember."""
    try:
        # Read once, so that a thread that works on other inputs cannot swap a column after the check.
        memories = [shape._memory for shape in shapes]
    except AttributeError:  # a user's own remembers nothing
        return compute_columns(shapes, inputs)
    tag, size = inputs.tag, inputs.real_rows.nbytes

    def renewed(labels: list[int]) -> np.ndarray:
        computed = compute_columns([shapes[label] for label in labels], inputs).tobytes() if labels else b""
        for start, label in zip(range(0, len(computed), size), labels, strict=True):
            memories[label] = shapes[label]._memory = tag + computed[start : start + size]
        return np.frombuffer(b"".join(memories), np.uint64)

    # Most shapes remember these inputs or none, so the tags are first checked all at once.
    words, width = renewed(list(compress(count(), map(not_, memories)))), (len(tag) + size) // 8
    if len(words) != len(shapes) * width or words.reshape(-1, width)[:, :2].tobytes() != tag * len(shapes):
        words = renewed([label for label, memory in enumerate(memories) if not memory.startswith(tag)])
    return words.reshape(-1, width)[:, 2:]
