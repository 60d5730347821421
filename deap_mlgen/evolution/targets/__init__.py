"""What the labels must satisfy, and the compiled terms of the loss."""

from ._imbalance import Frequencies, check_frequencies
from ._list import (
    check_further_targets,
    check_measures,
    check_tolerance,
    list_targets,
    penalties_in_force,
    stage_targets,
)
from ._measures import Cardinality, Dependency, MaxCorrelation
from ._rules import check_depth, forced_correlation, is_depth, make_rules, random_tree, refuse_forbidden
from ._target import FRESH, MEASURES, Target, is_named_measure
from ._terms import DEFAULT_TOLERANCE, FREE, MEAN_IR_TOLERANCE, LabelTerms, Terms
from ._twin import Correlations, Original, correlation_error
