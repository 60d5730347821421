"""The DEAP individual and its parts."""

from ._hypothesis import Hypothesis, Loss, Stage
from ._region import Region

__all__ = ["Hypothesis", "Loss", "Region", "Stage"]
