"""What the subcommands share: the rule for existing files, and tables."""

import os
from collections.abc import Sequence
from pathlib import Path

from .._files import check_writable


def check_output(paths: Sequence[Path], *, force: bool) -> None:
    """Refuse, before the work is done, what could not or should not be written after it."""
    for path in paths:
        check_writable(path)
        if os.path.lexists(path) and not force:
            raise ValueError(f"{path} exists; pass --force to replace it, or choose another --output")


def format_table(rows: Sequence[Sequence[str]]) -> str:
    """Align the first column to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows)
    return "\n".join(line.rstrip() for line in lines)
