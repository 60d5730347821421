"""What a file may ask of the memory. The manual's page on formats states each limit."""

MAX_UNPACKED_BYTES = 4 << 30
# Real data packs 200 to 1 only while it is small, so past this size that ratio marks a bomb.
FREE_UNPACKED_BYTES, MAX_RATIO = 256 << 20, 200
MAX_LINE_BYTES = 64 << 20
MAX_XML_BYTES = 64 << 20
MAX_ROWS, MAX_INPUTS, MAX_LABEL_COLUMNS = 100_000_000, 5_000_000, 1_000_000
MAX_TYPED_CELLS = 100_000_000  # of JSON Lines, Parquet or a workbook, each of which becomes a Python object


def check_shape(n_rows: int, n_features: int, n_labels: int) -> None:
    for count, limit, what in (
        (n_rows, MAX_ROWS, "rows"),
        (n_features, MAX_INPUTS, "inputs"),
        (n_labels, MAX_LABEL_COLUMNS, "labels"),
    ):
        if count > limit:
            raise ValueError(f"{count:,} {what} are past the limit of {limit:,}")


def check_cells(count: int) -> None:
    if count > MAX_TYPED_CELLS:
        raise ValueError(f"{count:,} cells are past the limit of {MAX_TYPED_CELLS:,} for this format; save it as CSV")


def check_unpacked(size: int, packed_size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise ValueError(f"it decompresses to more than the limit of {MAX_UNPACKED_BYTES >> 30} GiB")
    if size > max(FREE_UNPACKED_BYTES, MAX_RATIO * packed_size):
        raise ValueError(
            f"it decompresses to more than the limit of {FREE_UNPACKED_BYTES >> 20} MiB and {MAX_RATIO} times its size"
        )
