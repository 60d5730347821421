"""Errors and warnings that name the file being read, the line, and the option that settles the matter."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from .._common.errors import is_refusal

# What a file may ask of the memory. Cells count in JSON Lines, Parquet and workbooks, where each becomes an object.
LIMITS = {"rows": 100_000_000, "inputs": 5_000_000, "labels": 1_000_000, "cells": 100_000_000, "bytes": 4 << 30}
_OPTION = re.compile(r"(?<= )([a-z_]{4,})=(?![^ ,;.])")  # as a message names it: "pass decimal= as ','"
_PATH: ContextVar[Path | None] = ContextVar("path", default=None)


class FileError(ValueError):
    """Bad input whose message already says where it is."""


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Put the file's name before each of our errors and warnings in the block."""
    token = _PATH.set(path)
    try:
        yield
    except ValueError as error:
        if isinstance(error, FileError | FileNotFoundError) or not is_refusal(error):
            raise
        raise refusal(error) from None
    finally:
        _PATH.reset(token)


def refusal(message: object, line: int | None = None) -> FileError:
    """Add the place, and the flag of each option. Where no file is being read, `line` is the row of a frame."""
    text = _OPTION.sub(lambda name: f"{name[0]} (--{name[1].replace('_', '-')})", str(message))
    path = _PATH.get()
    if line is None:
        return FileError(f"{path}: {text}" if path else text)
    return FileError(f"{path}, line {line}: {text}" if path else f"row {line}: {text}")


def warn(message: str, line: int | None = None) -> None:
    warnings.warn(str(refusal(message, line)), stacklevel=2)


def check_counts(**counts: int) -> None:
    for what, count in counts.items():
        if count > LIMITS[what]:
            raise refusal(f"{count:,} {what} are past the limit of {LIMITS[what]:,}")


def show(text: str) -> str:
    return repr(text if len(text) <= 60 else f"{text[:57]}...")
