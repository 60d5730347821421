"""One label's part of the input space."""

import zlib
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from types import ModuleType
from typing import Any, final

import numpy as np
from numpy.typing import ArrayLike

from ..._checks import as_matrix, check_inputs
from .._inputs import Inputs


@final
class Region:
    """The points `x` with `normal @ (x - apex) >= 0` for every normal (eq. 11).

    One normal makes a half-space, and several make a pyramid. A region is immutable and compares by value.

    Raises:
        ValueError: if the shapes disagree, a value is not finite, or a normal is zero.
    """

    # The apex and then the normals, as bytes: truly immutable, and quick to hash, compare and join.
    __slots__ = ("_memory", "_n_features", "_values")
    _memory: tuple[str, bytes]
    _n_features: int
    _values: bytes

    def __init__(self, apex: ArrayLike, normals: ArrayLike) -> None:
        point = np.asarray(apex, dtype=np.float64)
        faces = as_matrix("normals", np.atleast_2d(normals), dtype=np.float64)
        if point.ndim != 1 or faces.shape[1] != len(point) or not faces.size:
            raise ValueError(
                "a region needs an apex of shape (n_features,) and normals of shape (n_faces, n_features), "
                f"got {point.shape} and {faces.shape}"
            )
        shape = np.vstack([point, faces]) + 0.0  # turns -0.0 into 0.0, so equal values have equal bytes
        if not np.isfinite(shape).all():
            raise ValueError("the apex and the normals of a region must be finite, got NaN or infinity")
        if not faces.any(axis=1).all():
            raise ValueError("each normal of a region must have a direction, got one that is all zeros")
        self._values, self._n_features, self._memory = shape.tobytes(), len(point), _NO_MEMORY

    def __init_subclass__(cls) -> None:
        raise TypeError("Region cannot be subclassed: the kernels read its apex and normals, and no method")

    @property
    def apex(self) -> np.ndarray:
        """The point that all faces share; read-only, of shape (n_features,)."""
        return shape_of(self)[0]

    @property
    def normals(self) -> np.ndarray:
        """The inward normal of each face; read-only, of shape (n_faces, n_features)."""
        return shape_of(self)[1:]

    @property
    def n_features(self) -> int:
        return self._n_features

    @property
    def n_faces(self) -> int:
        return len(self._values) // (8 * self._n_features) - 1

    def replace(self, *, apex: ArrayLike | None = None, normals: ArrayLike | None = None) -> "Region":
        """Return a region with another apex, other normals, or both."""
        return Region(self.apex if apex is None else apex, self.normals if normals is None else normals)

    def contains(self, X: ArrayLike) -> np.ndarray:
        """Return whether each row of `X` lies in the region."""
        inputs = Inputs([check_inputs("X", X)])
        return inputs.unpack(compute_columns([self], inputs))[:, 0].astype(bool)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Region):
            return NotImplemented
        return self._values == other._values and self._n_features == other._n_features

    def __hash__(self) -> int:
        return hash(self._values)

    def __copy__(self) -> "Region":
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> "Region":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_bytes, (self._values, self._n_features)

    def __repr__(self) -> str:
        return f"Region(apex={self.apex.tolist()}, normals={self.normals.tolist()})"


_NO_MEMORY = ("", b"")


@cache
def geometry_kernel() -> ModuleType:
    """Load the kernels at first use; an import statement in each caller would cost more than the kernel does."""
    from . import _geometry_kernel

    return _geometry_kernel


def _from_bytes(values: bytes, n_features: int) -> Region:
    region = Region.__new__(Region)
    region._values, region._n_features, region._memory = values, n_features, _NO_MEMORY
    return region


def from_shape(shape: np.ndarray) -> Region:
    """Build a region from a kernel's output, which needs no checks."""
    return _from_bytes(shape.tobytes(), shape.shape[1])


def shape_of(region: Region) -> np.ndarray:
    return np.frombuffer(region._values).reshape(-1, region._n_features)


def with_noise(region: Region, sigma: float, seed: int) -> Region:
    noisy = geometry_kernel().add_noise(seed, np.frombuffer(region._values), sigma)
    return _from_bytes(noisy.tobytes(), region._n_features)


def check_regions(regions: Sequence[Any], n_features: int | None = None) -> None:
    for region in regions:
        if not isinstance(region, Region):
            raise ValueError(f"a hypothesis holds one Region for each label, got a {type(region).__name__}")
        if n_features is not None and region._n_features != n_features:
            raise ValueError(f"a region reads {region._n_features} inputs, but the rows have {n_features}")


def checksum(regions: Sequence[Region]) -> int:
    """Return a hash that is the same in every process."""
    check_regions(regions)
    return zlib.crc32(b"".join([region._values for region in regions]))


def stack_shapes(regions: Sequence[Region], n_features: int) -> tuple[np.ndarray, np.ndarray]:
    """Return every apex and its normals as the rows of one matrix, and where each region starts and the last ends."""
    values = [region._values for region in regions]
    starts = np.array([0, *accumulate(map(len, values))]) // (8 * n_features)
    return np.frombuffer(b"".join(values)).reshape(-1, n_features), starts


def compute_columns(regions: Sequence[Region], inputs: Inputs) -> np.ndarray:
    """Return each region's label column on `inputs`, as a row of 64-bit words."""
    check_regions(regions, inputs.n_features)
    return geometry_kernel().label_columns(inputs.rows, inputs.real_rows, *stack_shapes(regions, inputs.n_features))


def remembered_columns(regions: Sequence[Region], inputs: Inputs) -> np.ndarray:
    """Return the same as `compute_columns`, computing only those that the regions do not remember."""
    digest = inputs.digest
    try:
        # Read once, so that a thread that works on other inputs cannot swap a column after the check.
        memories = [region._memory for region in regions]
    except AttributeError:
        check_regions(regions)
        raise
    missing = [label for label, memory in enumerate(memories) if memory[0] != digest]
    if missing:
        for label, column in zip(missing, compute_columns([regions[label] for label in missing], inputs), strict=True):
            memories[label] = regions[label]._memory = (digest, column.tobytes())
    return np.frombuffer(b"".join([memory[1] for memory in memories]), np.uint64).reshape(len(regions), -1)
