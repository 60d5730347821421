"""The DEAP plugin: toolboxes, operators, targets and the loop."""

from ._algorithm import ALGORITHMS, apply_configure, check_algorithm, run_algorithm
from ._alias import Alias, unwrap
from ._budget import Budget, charged, counting, current_budget
from ._evaluation import is_noisy, refined, refines
from ._loop import Callback, check_rates, evolve, is_true, spent_evaluations
from ._new_shapes import SHAPES, ShapeSource, Style, check_shape, check_style, random_shape
from ._objective import Objective
from ._operators import (
    DEFAULT_FACES,
    cx_one_point,
    init_hypothesis,
    mut_mixed,
    mut_near_replica,
    mut_replace,
    random_region,
    sel_rank_roulette,
    sel_roulette,
)
from ._pareto import ParetoLoss, make_pareto_toolbox
from ._penalties import (
    BUILT_IN,
    DOMINANT_SHARE,
    GAMMA,
    GUARDS,
    PAPER_PENALTIES,
    TUNED_PENALTIES,
    Penalty,
    check_penalties,
    constant_labels,
    count_unlabeled,
    dominant_labels,
    penalty_value,
    repeated_labels,
    target_distance,
    uneven_labels,
    unlabeled_rows,
)
from ._recipes import RECIPES, Recipe, check_gamma, find_recipe
from ._toolbox import build_toolbox, is_finished, make_toolbox
from .checkpoint._checkpoint import Checkpoint
from .checkpoint._description import describe
from .checkpoint._logbook import pack_logbook, unpack_logbook
from .parallel._batches import BatchedMap, Map
from .refine._refine import refine as compiled_refine
from .targets import (
    DEFAULT_TOLERANCE,
    FRESH,
    MEAN_IR_TOLERANCE,
    MEASURES,
    Cardinality,
    Correlations,
    Dependency,
    Frequencies,
    MaxCorrelation,
    Original,
    Target,
    check_depth,
    check_frequencies,
    check_further_targets,
    check_measures,
    check_tolerance,
    correlation_error,
    forced_correlation,
    is_depth,
    is_named_measure,
    list_targets,
    make_rules,
    penalties_in_force,
    random_tree,
    refuse_forbidden,
    stage_targets,
)

__all__ = ["Target", "evolve", "make_pareto_toolbox", "make_toolbox"]
