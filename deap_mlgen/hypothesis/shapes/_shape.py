"""What every form of label offers, and what ours share."""

from functools import cache
from types import ModuleType
from typing import Any, Self

import numpy as np

from ..._common.checks import check_inputs, check_number

# To the kernels, a shape is a kind and a matrix of `abs(kind) + 1` rows. A region's kind is its number of faces.
OWN, BOX, BALL = 0, -1, -2


class Shape:
    """One label's part of the input space. Subclass it, typically as a frozen dataclass: a shape must never change."""

    __slots__ = ()

    def depth(self, X: np.ndarray) -> np.ndarray:
        """Return a number for each row of `X`, which is 0 or more inside the shape."""
        raise NotImplementedError(f"{type(self).__name__} must define depth(X)")

    def grown(self, amount: float) -> "Shape":
        """Return the shape whose depth is `amount` more everywhere. A negative amount shrinks it."""
        raise NotImplementedError(f"{type(self).__name__} must define grown(amount)")

    def perturbed(self, sigma: float, rng: np.random.Generator) -> "Shape":
        """Return a near replica, moved by about `sigma` in the units of the inputs."""
        raise NotImplementedError(f"{type(self).__name__} must define perturbed(sigma, rng)")

    def contains(self, X: Any) -> np.ndarray:
        """Return whether each row of `X` lies in the shape."""
        from .._columns import contains

        return contains(self, check_inputs("X", X))


class CompiledShape(Shape):
    """A shape that the kernels know. It is immutable, compares by value, and remembers its last label column."""

    # The matrix is held as bytes: truly immutable, and quick to hash, compare and join.
    __slots__ = ("_kind", "_memory", "_n_features", "_values")
    _kind: int
    _memory: bytes
    _n_features: int
    _values: bytes

    def __init_subclass__(cls) -> None:
        if (parent := cls.__mro__[1]) is not CompiledShape:
            raise TypeError(f"{parent.__name__} cannot be subclassed: the kernels read no method. Subclass Shape")

    @classmethod
    def _of(cls, kind: int, values: bytes, n_features: int) -> Self:
        """Build one from a kernel's output, which needs no checks."""
        shape = object.__new__(cls)
        shape._kind, shape._values, shape._n_features, shape._memory = kind, values, n_features, b""
        return shape

    def _hold(self, kind: int, matrix: np.ndarray) -> None:
        values = (matrix + 0.0).tobytes()  # turns -0.0 into 0.0, so equal values have equal bytes
        self._kind, self._values, self._n_features, self._memory = kind, values, matrix.shape[1], b""

    @classmethod
    def _checked(cls, matrix: np.ndarray) -> Self:
        """Build one from a matrix that may be unsound."""
        raise NotImplementedError

    @property
    def _matrix(self) -> np.ndarray:
        return np.frombuffer(self._values).reshape(-1, self._n_features)

    def _reads(self) -> np.ndarray:
        """Return whether it reads each input."""
        raise NotImplementedError

    def _placed(self, columns: np.ndarray, n_features: int) -> Self:
        """Return the same shape on these columns of wider rows."""
        matrix = np.zeros((abs(self._kind) + 1, n_features))
        matrix[:, columns] = self._matrix
        return self._checked(matrix)

    def _rows(self, X: Any) -> np.ndarray:
        if (rows := check_inputs("X", X)).shape[1] != self._n_features:
            raise ValueError(f"X must have {self._n_features} columns, one for each input, got {rows.shape[1]}")
        return rows

    def _noisy(self, sigma: float, seed: int) -> Self:
        noisy = np.empty(len(self._values) // 8)  # an array that a kernel makes takes longer to return than to fill
        geometry_kernel().add_noise(seed, self._values, self._kind, sigma, noisy)
        return self._of(self._kind, noisy.tobytes(), self._n_features)

    @property
    def n_features(self) -> int:
        return self._n_features

    def perturbed(self, sigma: float, rng: np.random.Generator) -> Self:
        """Return a replica with Gaussian noise on its numbers. It reads the same inputs."""
        return self._noisy(check_number("sigma", sigma, 0), int(rng.integers(2**63)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, CompiledShape):
            return NotImplemented
        return self._values == other._values and self._kind == other._kind

    def __hash__(self) -> int:
        return hash(self._values)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self)._of, (self._kind, self._values, self._n_features)


@cache
def geometry_kernel() -> ModuleType:
    """Load the kernels at first use; an import statement in each caller would cost more than the kernel does."""
    from . import _geometry_kernel

    return _geometry_kernel
