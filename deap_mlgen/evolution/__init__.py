"""The search: operators, losses, the toolbox and the loop."""

from ._alias import unwrap
from ._fitness import (
    BUILT_IN,
    GAMMA,
    GUARDS,
    PAPER_PENALTIES,
    RECIPE_PENALTIES,
    TUNED_PENALTIES,
    Penalty,
    check_penalties,
    constant_labels,
    count_unlabeled,
    dominant_labels,
    repeated_labels,
    target_distance,
    uneven_labels,
    unlabeled_rows,
)
from ._loop import Callback, check_rates, evolve, is_true, spent_evaluations
from ._objective import Objective
from ._operators import (
    cx_one_point,
    init_hypothesis,
    mut_mixed,
    mut_near_replica,
    mut_replace,
    random_region,
    sel_roulette,
)
from ._pareto import ParetoLoss, make_pareto_toolbox
from ._toolbox import build_toolbox, check_gamma, check_targets, check_tolerance, is_finished, make_toolbox
from .checkpoint._checkpoint import Checkpoint
from .checkpoint._description import describe
from .checkpoint._logbook import pack_logbook, unpack_logbook
from .parallel._tasks import refines
from .targets._imbalance import check_imbalance
from .targets._profile import Profile
from .targets._terms import DEFAULT_TOLERANCE, MEAN_IR_TOLERANCE

__all__ = ["evolve", "make_pareto_toolbox", "make_toolbox"]
