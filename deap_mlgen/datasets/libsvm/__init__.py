"""Multilabel LIBSVM, and the Extreme Classification Repository's format, which adds a header to it."""

from ._reader import read_libsvm
from ._writer import libsvm_lines
