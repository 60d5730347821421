"""A file as lines of text, whatever its compression and encoding, and the errors that name a place in it."""

import bz2
import codecs
import gzip
import inspect
import io
import re
import traceback
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TextIO

from ._limits import MAX_LINE_BYTES, check_unpacked
from ._options import option

_CHUNK = 1 << 20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)


class FileError(ValueError):
    """Bad input whose message already names the file."""


class _NoFileError(FileNotFoundError, FileError):
    """Bad input, which callers may also catch as they would from `open`."""


def show(text: str) -> str:
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def warn(message: str) -> None:
    """Warn at the caller's line, however deep in this package we are."""
    frames = enumerate(traceback.walk_stack(inspect.currentframe()), 1)
    ours = [level for level, (frame, _) in frames if frame.f_globals["__name__"].startswith(__package__)]
    warnings.warn(message, stacklevel=ours[-1] + 1)


class Source:
    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path, self._given_encoding = path, encoding
        if not path.exists():
            raise _NoFileError(f"{path}: there is no such file")
        if not path.is_file():
            raise self.error(f"expected a file, found {'a folder' if path.is_dir() else 'a pipe or a device'}")
        try:
            with path.open("rb") as file:
                magic = file.read(10)
        except PermissionError:
            raise self.error("you have no permission to read it") from None
        if magic.startswith((b"\xfd7zXZ\0", b"\x28\xb5\x2f\xfd")):
            raise self.error("expected text, gzip or bzip2, found xz or Zstandard; decompress it first")
        is_bzip2 = re.match(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)", magic)
        self._opener: Any = gzip.open if magic.startswith(b"\x1f\x8b") else bz2.open if is_bzip2 else open
        self.is_compressed = self._opener is not open
        self._first = next(self.chunks(), b"")
        self.is_archive = self.starts_with(b"PK\x03\x04")

    def starts_with(self, magic: bytes) -> bool:
        return self._first.startswith(magic)

    def error(self, message: object, line: int | None = None) -> FileError:
        return FileError(f"{self.path}{'' if line is None else f', line {line}'}: {message}")

    @contextmanager
    def naming(self, line: int | None = None) -> Iterator[None]:
        """Put the file's name before the errors of code that knows nothing of files."""
        try:
            yield
        except FileError:
            raise
        except ValueError as error:
            raise self.error(error, line) from None

    def chunks(self) -> Iterator[bytes]:
        size = 0
        try:
            with self.path.open("rb") as raw, self._opener(raw) if self.is_compressed else raw as file:
                while chunk := file.read(_CHUNK):
                    size += len(chunk)
                    if self.is_compressed:
                        check_unpacked(size, raw.tell())
                    yield chunk
        except ValueError as error:
            raise self.error(f"{error}; if you trust it, decompress it first") from None
        except (EOFError, zlib.error, OSError) as error:
            if getattr(error, "errno", None):  # the disk's fault, and not the file's
                raise
            raise self.error(f"the compressed data is truncated or damaged ({error})") from None

    def start(self) -> str:
        """Return the first 64,000 characters or so, for telling formats and delimiters apart."""
        with self.text() as file:
            return file.read(1 << 16) + file.readline()

    @contextmanager
    def text(self, newline: str | None = None) -> Iterator[TextIO]:
        encoding = self._encoding
        with io.TextIOWrapper(self._opener(self.path, "rb"), encoding=encoding, newline=newline) as file:
            yield file

    @cached_property
    def _encoding(self) -> str:
        """Go through the whole file once in little memory, so that no reader meets a bomb or a bad byte."""
        known = self._given_encoding or self._marked_encoding()
        if known and (marked := next((name for mark, name in _MARKS if self._first.startswith(mark)), None)):
            known = marked  # any other reading would put the mark in the first name
        encoding = "utf-8-sig" if codecs.lookup(known or "utf-8").name == "utf-8" else str(known)
        if (line := self._first_undecodable_line(encoding)) is None:
            return encoding
        if known:
            raise self.error(
                f"expected {known} text, found bytes that are not; pass the right {option('encoding')}", line
            )
        # Windows' code page is Latin-1 with printable signs in the place of all but five control codes.
        encoding = "latin-1" if self._first_undecodable_line("cp1252") else "cp1252"
        warn(f"{self.path}, line {line}: not UTF-8, so read as Latin-1; pass {option('encoding')} to settle it")
        return encoding

    def _marked_encoding(self) -> str | None:
        for mark, encoding in _MARKS:
            if self._first.startswith(mark):
                return encoding
        even, odd = self._first[0:400:2].count(0), self._first[1:400:2].count(0)
        if max(even, odd) > 4 * min(even, odd) + len(self._first[:400]) / 8:  # UTF-16 without its mark
            return "utf-16-be" if even > odd else "utf-16-le"
        return None

    def _first_undecodable_line(self, encoding: str) -> int | None:
        decoder, line, unbroken = codecs.getincrementaldecoder(encoding)(), 1, 0
        try:
            for chunk in self.chunks():
                text = decoder.decode(chunk)
                if "\0" in text:
                    raise self.error("expected text, found a zero byte", line + text.count("\n", 0, text.index("\0")))
                unbroken = 0 if "\n" in text or "\r" in text else unbroken + len(chunk)
                if unbroken > MAX_LINE_BYTES:
                    raise self.error(f"the line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB", line)
                line += text.count("\n")
            decoder.decode(b"", final=True)
        except UnicodeDecodeError as error:
            return line + error.object.count(b"\n", 0, error.start)
        except UnicodeError:  # UTF-16 was asked for, and there is no mark
            return line
        return None


def numbered_blocks(file: TextIO, first_line: int) -> Iterator[tuple[int, list[str]]]:
    """Yield the rest of the file some lines at a time, each time with the number of the first."""
    while lines := file.readlines(_CHUNK // 2):
        yield first_line, lines
        first_line += len(lines)
