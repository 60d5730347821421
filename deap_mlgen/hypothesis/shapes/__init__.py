"""The forms that a label can have, a file for each."""

from ._ball import Ball
from ._box import Box
from ._kinds import BALL, BOX, OWN
from ._own import pack_own, shape_key, unpack_own
from ._region import Region, draw_regions
from ._shape import (
    CompiledShape,
    OnInputs,
    Shape,
    StoredShape,
    changed,
    compiled_columns,
    depth_of,
    form_of,
    near_replicas,
    row_bytes,
    stack_shapes,
)


def class_of(kind: int) -> type[CompiledShape]:
    return {BALL: Ball, BOX: Box}.get(kind, Region)
