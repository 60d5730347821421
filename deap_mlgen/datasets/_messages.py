"""Errors and warnings that name the file being read, the line, and the option that settles the matter."""

import inspect
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from .._common.errors import is_refusal

_PATH = ContextVar[Path | None]("path", default=None)
_FLAG_PREFIX = ContextVar("flag_prefix", default="")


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
    """Where no file is being read, `line` is the row of a frame."""
    if (path := _PATH.get()) is None:
        return FileError(message if line is None else f"row {line}: {message}")
    return FileError(f"{path}{'' if line is None else f', line {line}'}: {message}")


def warn(message: str, line: int | None = None) -> None:
    """Warn at the caller's line, however deep in this package we are."""
    frames = enumerate(traceback.walk_stack(inspect.currentframe()), 1)
    ours = [level for level, (frame, _) in frames if frame.f_globals.get("__name__", "").startswith(__package__)]
    warnings.warn(str(refusal(message, line)), stacklevel=ours[-1] + 1)


def show(text: str) -> str:
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def option(name: str) -> str:
    """Spell an option for both kinds of user."""
    return f"{name}= (--{_FLAG_PREFIX.get()}{name.replace('_', '-')})"


@contextmanager
def flags_starting(prefix: str) -> Iterator[None]:
    """Spell the flags in messages with a prefix, for a command that reads a second file."""
    token = _FLAG_PREFIX.set(prefix)
    try:
        yield
    finally:
        _FLAG_PREFIX.reset(token)
