"""What the subcommands share: the rule for existing files, tables, and text that is safe on a terminal."""

import os
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, redirect_stdout
from pathlib import Path
from typing import Any, TextIO

from .._common.files import check_writable
from .._common.text import escape_terminal


def check_output(paths: Sequence[Path], *, force: bool) -> None:
    """Refuse, before the work is done, what could not or should not be written after it."""
    for path in paths:
        check_writable(path)
        if os.path.lexists(path) and not force:
            raise ValueError(f"{path} exists; pass --force to replace it, or choose another --output")


def format_table(rows: Sequence[Sequence[str]]) -> str:
    """Align the first column to the left, and the others to the right."""
    rows = [[_printable(escape_terminal(cell), sys.stdout) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows)
    return "\n".join(line.rstrip() for line in lines)


def warn(message: str) -> None:
    tell(f"warning: {message}")


def tell(message: str) -> None:
    print(_printable(f"deap-mlgen: {message}", sys.stderr), file=sys.stderr)


def escaped_output() -> AbstractContextManager[Any]:
    """Spell out the control codes in all that is printed, and the letters that the console lacks."""
    return redirect_stdout(_EscapedStream(sys.stdout))


class _EscapedStream:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(_printable(text, self._stream))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _printable(text: str, stream: TextIO) -> str:
    encoding = stream.encoding or "utf-8"
    return escape_terminal(text, keep="\n\t").encode(encoding, "backslashreplace").decode(encoding)
