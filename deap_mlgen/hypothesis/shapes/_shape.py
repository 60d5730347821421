"""What every form of label offers, what ours share, and how a user's own is called with care."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from types import ModuleType
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._common.aligned import aligned_zeros
from ..._common.checks import blaming, check_inputs, check_number, check_returned
from .._inputs import Inputs, check_width

_TILE_ROWS = 512  # stay in the processor's nearest cache while every shape visits them


class Shape:
    """One label's part of the input space. Subclass it, typically as a frozen dataclass: a shape must never change."""

    __slots__ = ()

    def depth(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return a number for each row of `X`, which is 0 or more inside the shape."""
        raise NotImplementedError(f"{type(self).__name__} must define depth(X)")

    def grown(self, amount: float) -> "Shape":
        """Return the shape whose depth is `amount` more everywhere. A negative amount shrinks it."""
        raise NotImplementedError(f"{type(self).__name__} must define grown(amount)")

    def perturbed(self, sigma: float, rng: np.random.Generator) -> "Shape":
        """Return a near replica, moved by about `sigma` in the units of the inputs."""
        raise NotImplementedError(f"{type(self).__name__} must define perturbed(sigma, rng)")

    def contains(self, X: ArrayLike) -> NDArray[np.bool_]:
        """Return whether each row of `X` lies in the shape."""
        return depth_of(self, check_inputs("X", X)) >= 0

    def inputs_read(self) -> NDArray[np.bool_]:
        """Return whether it reads each input, or a single True for all of them."""
        return np.array(True)

    def placed(self, columns: NDArray[np.int64], n_features: int) -> "Shape":
        """Return the same shape on these columns of rows that have `n_features`."""
        return OnInputs(self, tuple(columns.tolist()), n_features)


@dataclass(frozen=True)
class OnInputs(Shape):
    """A user's shape that is shown only some of `n_features` columns."""

    shape: Shape
    inputs: tuple[int, ...]
    n_features: int

    def depth(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        return self.shape.depth(np.asarray(X)[:, self.inputs])

    def grown(self, amount: float) -> Shape:
        return replace(self, shape=changed(self.shape, "grown", amount))

    def perturbed(self, sigma: float, rng: np.random.Generator) -> Shape:
        return replace(self, shape=changed(self.shape, "perturbed", sigma, rng))

    def inputs_read(self) -> NDArray[np.bool_]:
        return np.isin(np.arange(self.n_features), self.inputs)

    def placed(self, columns: NDArray[np.int64], n_features: int) -> Shape:
        return self.shape.placed(columns[list(self.inputs)], n_features)


@dataclass(frozen=True)
class StoredShape(Shape):
    """Stands for a user's shape in a file that was opened without its class."""

    name: str
    attributes: Any = field(repr=False)

    def depth(self, X: NDArray[np.float64]) -> NDArray[np.float64]:
        cure = f"open the file with Benchmark.load(path, shapes=[{self.name}]) or --shapes MODULE:{self.name}"
        if self.attributes is None:
            cure = "and its attributes could not be stored either, as they are not all numbers, text or arrays"
        raise ValueError(f"this needs the shape {self.name}, whose code a file does not hold; {cure}")


class CompiledShape(Shape):
    """A shape that the kernels know. It is immutable, compares by value, and remembers its last label column.

    To the kernels it is a `kind` and a `matrix` of `abs(kind) + 1` rows. A region's kind is its number of faces.
    """

    # The matrix is held as bytes: truly immutable, and quick to hash, compare and join.
    __slots__ = ("_kind", "_memory", "_n_features", "_values")
    _kind: int
    _memory: bytes  # the digest of some inputs, and then its column on them
    _n_features: int
    _values: bytes
    _UNREAD: ClassVar[ArrayLike] = 0.0  # its column for an input that it does not read

    def __init_subclass__(cls) -> None:
        if cls.__base__ is not CompiledShape:
            raise TypeError("a Region, Ball or Box cannot be subclassed: the kernels read no method. Subclass Shape")

    @classmethod
    def from_matrix(cls, matrix: NDArray[np.float64]) -> Self:
        """Return the shape that has this `matrix`, which is checked."""
        raise NotImplementedError

    @classmethod
    def _of(cls, kind: int, values: bytes, n_features: int) -> Self:
        """Build one from numbers that need no checks."""
        shape = object.__new__(cls)
        shape._kind, shape._values, shape._n_features, shape._memory = kind, values, n_features, b""
        return shape

    def _hold(self, kind: int, matrix: NDArray[np.float64]) -> None:
        values = (matrix + 0.0).tobytes()  # turns -0.0 into 0.0, so equal values have equal bytes
        self._kind, self._values, self._n_features, self._memory = kind, values, matrix.shape[1], b""

    @property
    def kind(self) -> int:
        return self._kind

    @property
    def n_features(self) -> int:
        return self._n_features

    @property
    def matrix(self) -> NDArray[np.float64]:
        """All of its numbers, read-only, with a column for each input."""
        return np.frombuffer(self._values).reshape(-1, self._n_features)

    def contains(self, X: ArrayLike) -> NDArray[np.bool_]:
        inputs = Inputs([check_width(X, self._n_features)])
        return inputs.unpack(compiled_columns([self], inputs, inputs.offsets))[:, 0] > 0

    def perturbed(self, sigma: float, rng: np.random.Generator) -> Self:
        """Return a replica with Gaussian noise on its numbers. It reads the same inputs."""
        return near_replicas([self], check_number("sigma", sigma, 0), rng.integers(2**63))[0]

    def placed(self, columns: NDArray[np.int64], n_features: int) -> Self:
        matrix = np.full((len(self.matrix), n_features), self._UNREAD)
        matrix[:, columns] = self.matrix
        return self.from_matrix(matrix)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, CompiledShape):
            return NotImplemented
        return self._values == other._values and self._kind == other._kind

    def __hash__(self) -> int:
        return hash(self._values)

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        return self

    __copy__ = __deepcopy__

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self)._of, (self._kind, self._values, self._n_features)


def stack_shapes(shapes: Sequence[CompiledShape], n_features: int) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Return the matrices of these shapes as the rows of one, and their kinds."""
    rows = np.frombuffer(bytearray().join([shape._values for shape in shapes])).reshape(-1, n_features)
    return rows, np.array([shape._kind for shape in shapes], np.int64)


def compiled_columns(
    shapes: Sequence[CompiledShape], inputs: Inputs, offsets: NDArray[np.float32]
) -> NDArray[np.uint64]:
    matrices, kinds = stack_shapes(shapes, inputs.n_features)
    if len(offsets):  # they are in units of depth, and a normal may have any length
        is_normal = np.repeat(kinds > 0, np.abs(kinds) + 1)
        is_normal[np.cumsum(np.abs(kinds) + 1) - np.abs(kinds) - 1] = False
        matrices[is_normal] /= np.linalg.norm(matrices[is_normal], axis=1, keepdims=True)
    columns = inputs.real_rows[None].repeat(len(shapes), axis=0)
    scratch = aligned_zeros((1 + max([1, *kinds.tolist()]), _TILE_ROWS), np.float32)
    geometry_kernel().label_columns(
        inputs.rows, inputs.centred, inputs.centre, inputs.reach, matrices, kinds, offsets, scratch, columns
    )
    return columns


def row_bytes(array: NDArray[Any]) -> list[bytes]:
    """Return the bytes of each entry along the first axis, in one call."""
    return np.frombuffer(array, f"V{array.itemsize * math.prod(array.shape[1:])}").tolist()


def near_replicas(shapes: Sequence[Any], sigma: float, seed: Any) -> list[Any]:
    """Return what `perturbed` gives for each of some shapes on the same inputs. Ours take one call together."""
    if not shapes or not all(isinstance(shape, CompiledShape) for shape in shapes):
        rng = np.random.default_rng(seed)
        return [changed(shape, "perturbed", sigma, rng) for shape in shapes]
    matrices, kinds = stack_shapes(shapes, shapes[0].n_features)
    geometry_kernel().add_noise(np.array([seed], np.uint64), matrices, kinds, sigma)
    values = io.BytesIO(matrices.data)
    return [shape._of(shape._kind, values.read(len(shape._values)), shape._n_features) for shape in shapes]


@cache
def geometry_kernel() -> ModuleType:
    """Load the kernels at first use; an import statement in each caller would cost more than the kernel does."""
    from . import _geometry_kernel

    return _geometry_kernel


def form_of(shape: Shape) -> type:
    return type(shape.shape if type(shape) is OnInputs else shape)


def depth_of(shape: Shape, X: NDArray[np.float64]) -> NDArray[np.float64]:
    what = f"{form_of(shape).__name__}.depth"
    if form_of(shape) is StoredShape:
        return shape.depth(X)
    with blaming(what):
        depths = shape.depth(X)
    if getattr(depths, "dtype", None) == np.bool_:
        raise ValueError(f"{what} must return numbers that are negative outside the shape, got True and False")
    return check_returned(what, depths, (len(X),), finite=False)


def changed(shape: Shape, method: str, *arguments: Any) -> Shape:
    """Return the result of `grown` or `perturbed`."""
    what = f"{type(shape).__name__}.{method}"
    with blaming(what):
        result = getattr(shape, method)(*arguments)
    if not isinstance(result, Shape) or isinstance(result, CompiledShape) != isinstance(shape, CompiledShape):
        raise ValueError(f"{what} must return a new shape of your own, got {result!r:.80}")
    return result
