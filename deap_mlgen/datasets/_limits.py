"""What a file may ask of the memory. The manual's page on formats states each limit."""

from ._messages import refusal

MAX_UNPACKED_BYTES = 4 << 30
# Real data packs 200 to 1 only while it is small, so past this size that ratio marks a bomb.
FREE_UNPACKED_BYTES, MAX_RATIO = 256 << 20, 200
MAX_LINE_BYTES = MAX_XML_BYTES = 64 << 20
MAX_ROWS, MAX_INPUTS, MAX_LABEL_COLUMNS = 100_000_000, 5_000_000, 1_000_000
MAX_TYPED_CELLS = 100_000_000  # of JSON Lines, Parquet or a workbook, each of which becomes a Python object
_MOST = {"rows": MAX_ROWS, "inputs": MAX_INPUTS, "labels": MAX_LABEL_COLUMNS, "cells": MAX_TYPED_CELLS}


def check_counts(line: int | None = None, **counts: int) -> None:
    for what, count in counts.items():
        if count > _MOST[what]:
            way_out = " for this format; save it as CSV" * (what == "cells")
            raise refusal(f"{count:,} {what} are past the limit of {_MOST[what]:,}{way_out}", line)


def check_arrays(size: int, way_out: str = "save fewer rows to a file") -> None:
    if size > MAX_UNPACKED_BYTES:
        raise refusal(f"its arrays are past the limit of {MAX_UNPACKED_BYTES >> 30} GiB; {way_out}")


def check_unpacked(size: int, packed_size: int, way_out: str = "save it as CSV") -> None:
    if size > min(MAX_UNPACKED_BYTES, max(FREE_UNPACKED_BYTES, MAX_RATIO * packed_size)):
        limit = f"{FREE_UNPACKED_BYTES >> 20} MiB and {MAX_RATIO} times its size, or {MAX_UNPACKED_BYTES >> 30} GiB"
        raise refusal(f"it decompresses to more than the limit of {limit}; {way_out}")
