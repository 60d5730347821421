"""Inputs with their labels, and the files that hold them."""

from ._benchmark import BENCHMARK_FORMAT, COLUMN_DETAILS, SPARSE_PARTS, unpack_splits
from ._cells import escape_name
from ._dataset import Dataset, frame_inputs, rebuilt, with_dense_labels, with_inputs
from ._file import InputFile
from ._formats import ARRAY_FORMATS, READ_FORMATS, WRITE_FORMATS, Layout, format_by_name, without_compression
from ._mulan_xml import find_xml
from ._notes import notes_beside
from ._options import INPUT_OPTIONS, READ_OPTIONS, SPLITS
from ._pairs import read_hierarchy
from ._read import read_dataset, read_inputs, read_together, read_with_layout
from ._row_numbers import numbering_inputs
from ._write import files_to_write, format_to_write, suffix_of, write_dataset, write_drafts, write_folds

__all__ = ["Dataset", "read_dataset", "read_hierarchy", "read_inputs", "read_together", "write_dataset"]
