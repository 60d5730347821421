"""What the labels must satisfy, a file for each target, and the compiled terms of the loss."""

from ._arguments import check_further_targets, check_mean_ir, check_measures, check_tolerance
from ._cardinality import Cardinality
from ._frequencies import Frequencies, check_frequencies
from ._list import list_targets, penalties_in_force, stage_targets
from ._max_correlation import MaxCorrelation
from ._original import Original, correlation_error
from ._target import FRESH, MEASURES, Target, is_named_measure
from ._terms import DEFAULT_TOLERANCE, FREE, MEAN_IR_TOLERANCE, OPTIONAL_TERMS, LabelTerms, Terms
from ._ties import Ties
