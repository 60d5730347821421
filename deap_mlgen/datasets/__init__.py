"""Inputs with their labels, and the files that hold them."""

from ._csv_notes import notes_beside
from ._csv_text import escape_name
from ._dataset import Dataset, frame_inputs
from ._inputs import read_inputs
from ._layout import ARRAY_FORMATS, READ_FORMATS, WRITE_FORMATS, Layout, format_by_name, without_compression
from ._mulan_xml import find_xml
from ._npz import BENCHMARK_FORMAT, SPLITS, pack_splits, stack_rows, unpack_splits
from ._options import flags_starting
from ._read import read_dataset, read_with_layout
from ._source import Source
from ._write import files_to_write, suffix_of, write_dataset, write_drafts

__all__ = ["Dataset", "read_dataset", "read_inputs", "write_dataset"]
