"""The forms that a label can have, a file for each."""

from ._ball import Ball
from ._box import Box
from ._own import OnInputs, changed, depth_of, form_of, pack_own, shape_key, unpack_own
from ._region import Region
from ._shape import BALL, BOX, OWN, CompiledShape, Shape, geometry_kernel


def class_of(kind: int) -> type[CompiledShape]:
    return Region if kind > 0 else {BALL: Ball, BOX: Box}[kind]
