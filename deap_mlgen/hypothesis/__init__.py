"""The DEAP individual and its parts."""

from ._hypothesis import Hypothesis, Loss, Stage
from ._region import Region
from ._scaling import Scaling

__all__ = ["Hypothesis", "Loss", "Region", "Scaling", "Stage"]
