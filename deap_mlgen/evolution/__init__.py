"""The search: operators, losses, the toolbox and the loop."""

from ._loop import evolve
from ._toolbox import make_toolbox

__all__ = ["evolve", "make_toolbox"]
