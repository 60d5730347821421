"""Shapes as plain arrays and JSON, for stored formats."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ._columns import check_shapes
from .shapes import OWN, CompiledShape, Shape, class_of, pack_own, unpack_own


def pack_shapes(shapes: Sequence[Shape]) -> tuple[np.ndarray, np.ndarray, list[dict[str, Any]]]:
    """Return each shape's `(kind, n_features)`, the compiled ones' matrices end to end, and the user's own."""
    check_shapes(shapes)
    sizes = [(each._kind, each.n_features) if isinstance(each, CompiledShape) else (OWN, 0) for each in shapes]
    values = np.frombuffer(b"".join([each._values for each in shapes if isinstance(each, CompiledShape)]))
    own = [pack_own(each) for each in shapes if not isinstance(each, CompiledShape)]
    return np.array(sizes, dtype=np.int64).reshape(-1, 2), values, own


def unpack_shapes(sizes: np.ndarray, values: np.ndarray, own: Iterable[Any], classes: Sequence[type]) -> list[Shape]:
    lengths = (np.abs(sizes[:, 0]) + 1) * sizes[:, 1]
    stored = list(own)
    if lengths.sum() != len(values):
        raise ValueError(f"the regions need {lengths.sum()} numbers, but {len(values)} are stored")
    return [
        unpack_own(stored.pop(0), classes)
        if kind == OWN
        else class_of(kind).from_matrix(values[end - length : end].reshape(-1, n_features))
        for (kind, n_features), length, end in zip(sizes.tolist(), lengths, np.cumsum(lengths), strict=True)
    ]
