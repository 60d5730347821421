"""The search: operators, losses, the toolbox and the loop."""

from ._loop import evolve
from ._pareto import make_pareto_toolbox
from ._toolbox import make_toolbox

__all__ = ["evolve", "make_pareto_toolbox", "make_toolbox"]
