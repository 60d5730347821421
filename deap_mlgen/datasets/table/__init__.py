"""Tables: CSV, TSV, JSON Lines, Parquet and workbooks. This package loads Arrow."""

from ._reader import read_cells, read_table
