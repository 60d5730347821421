"""Users' own shapes as JSON, without their code."""

import dataclasses
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

from ..._common.archive import from_json, to_json
from ._shape import CompiledShape, OnInputs, Shape, StoredShape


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
