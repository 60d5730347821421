"""The paper's shape: a half-space, or a pyramid."""

from typing import final

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._common.checks import as_matrix
from .._inputs import check_width
from ._shape import CompiledShape, geometry_kernel, row_bytes


@final
class Region(CompiledShape):
    """The points `x` with `normal @ (x - apex) >= 0` for every normal (eq. 11).

    One normal makes a half-space, and several make a pyramid. A region is immutable and compares by value.

    Raises:
        ValueError: if the shapes disagree, a value is not finite, or a normal is zero.
    """

    __slots__ = ()

    def __init__(self, apex: ArrayLike, normals: ArrayLike) -> None:
        point = np.asarray(apex, dtype=np.float64)
        faces = as_matrix("normals", np.atleast_2d(normals), dtype=np.float64)
        if point.ndim != 1 or faces.shape[1] != len(point) or not faces.size:
            raise ValueError(
                "a region needs an apex of shape (n_features,) and normals of shape (n_faces, n_features), "
                f"got {point.shape} and {faces.shape}"
            )
        shape = np.vstack([point, faces])
        if not np.isfinite(shape).all():
            raise ValueError("the apex and the normals of a region must be finite, got NaN or infinity")
        if not faces.any(axis=1).all():
            raise ValueError("each normal of a region must have a direction, got one that is all zeros")
        self._hold(len(faces), shape)

    @property
    def apex(self) -> NDArray[np.float64]:
        """The point that all faces share; read-only, of shape (n_features,)."""
        return self.matrix[0]

    @property
    def normals(self) -> NDArray[np.float64]:
        """The inward normal of each face; read-only, of shape (n_faces, n_features)."""
        return self.matrix[1:]

    @property
    def n_faces(self) -> int:
        return self._kind

    def replace(self, *, apex: ArrayLike | None = None, normals: ArrayLike | None = None) -> "Region":
        """Return a region with another apex, other normals, or both."""
        return Region(self.apex if apex is None else apex, self.normals if normals is None else normals)

    def depth(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return each row's distance inside the face that it is least far inside."""
        return ((check_width(X, self._n_features) - self.apex) @ self._unit_normals().T).min(axis=1)

    def grown(self, amount: float) -> "Region":
        """Return the region with every face moved out by `amount`.

        Raises:
            ValueError: if the faces would then share no point, as where two are opposite.
        """
        normals = self._unit_normals()
        axis = np.linalg.lstsq(normals, np.ones(self.n_faces), rcond=None)[0]
        if not np.allclose(normals @ axis, 1):
            raise ValueError("this region cannot grow: its faces, moved out equally, would share no apex")
        return self.replace(apex=self.apex - amount * axis)

    def _unit_normals(self) -> NDArray[np.float64]:
        return self.normals / np.linalg.norm(self.normals, axis=1, keepdims=True)

    @classmethod
    def from_matrix(cls, matrix: NDArray[np.float64]) -> "Region":
        return cls(matrix[0], matrix[1:])

    def inputs_read(self) -> NDArray[np.bool_]:
        return np.any(self.normals, axis=0)

    def __repr__(self) -> str:
        return f"Region(apex={self.apex.tolist()}, normals={self.normals.tolist()})"


def draw_regions(
    seed: int,
    count: int,
    n_features: int,
    n_faces: int,
    angles: tuple[float, float],
    apex_range: tuple[ArrayLike, ArrayLike] | None,
) -> list[Region]:
    """Return `count` regions as `random_region` makes them, from arguments that it has checked."""
    matrices = np.empty((count, n_faces + 1, n_features))
    geometry_kernel().draw_matrices(np.array([seed], np.uint64), *map(float, angles), matrices)
    if apex_range is not None:
        apexes = matrices[:, 0]
        apexes[:] = apexes * np.subtract(apex_range[1], apex_range[0]) + np.asarray(apex_range[0])
    return [Region._of(n_faces, values, n_features) for values in row_bytes(matrices)]
