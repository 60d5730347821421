"""Users' own shapes: called with care, narrowed to some inputs, and stored without their code."""

import dataclasses
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ..._common.archive import from_json, to_json
from ..._common.checks import blaming, check_returned
from ._shape import CompiledShape, Shape


@dataclass(frozen=True)
class OnInputs(Shape):
    """A user's shape that is shown only some of `n_features` columns."""

    shape: Shape
    inputs: tuple[int, ...]
    n_features: int

    def depth(self, X: np.ndarray) -> np.ndarray:
        return self.shape.depth(np.asarray(X)[:, self.inputs])

    def grown(self, amount: float) -> Shape:
        return dataclasses.replace(self, shape=changed(self.shape, "grown", amount))

    def perturbed(self, sigma: float, rng: np.random.Generator) -> Shape:
        return dataclasses.replace(self, shape=changed(self.shape, "perturbed", sigma, rng))


@dataclass(frozen=True)
class StoredShape(Shape):
    """Stands for a user's shape in a file that was opened without its class."""

    name: str
    attributes: Any = dataclasses.field(repr=False)

    def depth(self, X: np.ndarray) -> np.ndarray:
        cure = f"open the file with Benchmark.load(path, shapes=[{self.name}])"
        if self.attributes is None:
            cure = "and its attributes could not be stored either, as they are not all numbers, text or arrays"
        raise ValueError(f"this needs the shape {self.name}, whose code a file does not hold; {cure}")


def form_of(shape: Shape) -> type:
    return type(shape.shape if isinstance(shape, OnInputs) else shape)


def depth_of(shape: Shape, X: np.ndarray) -> np.ndarray:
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


def pack_own(shape: Any) -> dict[str, Any]:
    """Return the shape as JSON. Its attributes are None if they would need pickle."""
    if isinstance(shape, OnInputs):
        return pack_own(shape.shape) | {"inputs": list(shape.inputs), "n_features": shape.n_features}
    if isinstance(shape, StoredShape):
        return {"name": shape.name, "attributes": shape.attributes}
    attributes = None
    with suppress(ValueError, TypeError):
        names = vars(shape) if hasattr(shape, "__dict__") else [field.name for field in dataclasses.fields(shape)]
        derived = {name for name in names if isinstance(getattr(type(shape), name, None), cached_property)}
        attributes = to_json({name: getattr(shape, name) for name in names if name not in derived})
    return {"name": type(shape).__name__, "attributes": attributes}


def unpack_own(stored: dict[str, Any], classes: Iterable[type]) -> Shape:
    """Rebuild the shape if its class is among `classes`, which never come from the file."""
    form = next((each for each in classes if each.__name__ == stored["name"]), None)
    shape: Shape = StoredShape(str(stored["name"]), stored["attributes"])
    if form is not None and stored["attributes"] is not None:
        shape = object.__new__(form)
        for name, value in from_json(stored["attributes"]).items():
            object.__setattr__(shape, name, value)
    return OnInputs(shape, tuple(stored["inputs"]), stored["n_features"]) if "inputs" in stored else shape


def shape_key(shape: Any) -> Any:
    """Return what is equal, and hashable, for equal shapes. A dataclass that holds arrays is neither."""
    if not isinstance(shape, Shape) or isinstance(shape, CompiledShape):
        return shape
    packed = pack_own(shape)
    return id(shape) if packed["attributes"] is None else repr(packed)
