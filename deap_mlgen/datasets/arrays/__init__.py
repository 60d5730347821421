"""Files of arrays: a saved matrix, or a saved benchmark."""

from ._benchmark import BENCHMARK_FORMAT, pack_splits, read_benchmark, unpack_splits
from ._matlab import read_matlab
from ._numpy import array_format, read_array
