"""The DEAP individual and its parts."""

from ._columns import check_shapes, checksum, remembered_columns, width_of
from ._hypothesis import N_DRAWS, Hypothesis, Loss, Stage, jitter_of, reads_every_input, stage_inputs
from ._inputs import Extent, Inputs
from ._jitter import MAX_JITTER_CORRELATION, Jitter
from ._labelsets import BEST_SCORES, DrawnLabelsets, Labelsets
from ._packing import pack_shapes, unpack_shapes
from ._reading import label_inputs
from ._rules import Rules
from ._scaling import MAX_SCALED, SCALING_ARRAYS, Scaling, fit_scaling, with_unread_columns
from .shapes import (
    BALL,
    BOX,
    OWN,
    Ball,
    Box,
    CompiledShape,
    Region,
    Shape,
    changed,
    class_of,
    depth_of,
    draw_regions,
    form_of,
    near_replicas,
    shape_key,
    stack_shapes,
)

__all__ = ["Ball", "Box", "Hypothesis", "Jitter", "Loss", "Region", "Rules", "Scaling", "Shape", "Stage"]
