"""Functions of a label matrix: one row for each example, one 0/1 column for each label."""

from ._basic import cardinality, density, mean_ir
from ._dependency import chance_dependency, dependency

__all__ = ["cardinality", "chance_dependency", "density", "dependency", "mean_ir"]
