"""The DEAP individual and its parts."""

from ._draws import N_DRAWS
from ._hypothesis import Hypothesis, Loss, Stage, label_draws, reads_every_input, stage_inputs
from ._inputs import Inputs
from ._packing import pack_regions, unpack_regions
from ._scaling import ARRAYS, MAX_SCALED, Scaling, fit_scaling, with_unread_columns
from .shapes._region import (
    Region,
    check_regions,
    checksum,
    from_shape,
    geometry_kernel,
    remembered_columns,
    stack_shapes,
    with_noise,
)

__all__ = ["Hypothesis", "Loss", "Region", "Scaling", "Stage"]
