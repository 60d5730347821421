"""Inputs with their labels, and the files that hold them."""

from ._dataset import Dataset
from ._inputs import read_inputs
from ._read import read_dataset
from ._write import write_dataset

__all__ = ["Dataset", "read_dataset", "read_inputs", "write_dataset"]
