"""Named problems that never change, with the stored results of baselines."""

from ._learners import data_card
from ._problems import load, names
from ._profile import profile

__all__ = ["load", "names", "profile"]
