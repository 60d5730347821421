"""Tables of text: CSV and TSV."""

from ._cells import escape_name
from ._notes import notes_beside, notes_text
from ._reader import read_table
from ._writer import table_lines
