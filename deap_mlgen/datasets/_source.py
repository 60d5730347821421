"""A file as lines of text, whatever its compression and encoding, and the errors that name a place in it."""

import codecs
import inspect
import io
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TextIO

from .._errors import is_refusal
from ._limits import MAX_LINE_BYTES, check_unpacked
from ._options import option

_CHUNK = 1 << 20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


class FileError(ValueError):
    """Bad input whose message already names the file."""


class RowError(ValueError):
    """Bad input in a row, counted from 0, whose line the caller knows."""

    def __str__(self) -> str:
        return f"row {self.args[1]}: {self.args[0]}"


class _NoFileError(FileNotFoundError, FileError):
    """Bad input, which callers may also catch as they would from `open`."""


def show(text: str) -> str:
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def warn(message: str) -> None:
    """Warn at the caller's line, however deep in this package we are."""
    frames = enumerate(traceback.walk_stack(inspect.currentframe()), 1)
    ours = [level for level, (frame, _) in frames if frame.f_globals.get("__name__", "").startswith(__package__)]
    warnings.warn(message, stacklevel=ours[-1] + 1)


class Source:
    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path, self._given_encoding = path, encoding
        if not path.exists():
            raise _NoFileError(f"{path}: there is no such file")
        if not path.is_file():
            raise self.error(f"expected a file, found {'a folder' if path.is_dir() else 'a pipe or a device'}")
        self.first_bytes = next(self.chunks(), b"")
        self.is_archive = self.first_bytes.startswith(b"PK\x03\x04")

    def error(self, message: object, line: int | None = None) -> FileError:
        return FileError(f"{self.path}{'' if line is None else f', line {line}'}: {message}")

    @contextmanager
    def naming(self, line: Any = None) -> Iterator[None]:
        """Put the file's name before the errors of code that knows nothing of files. `line` may be each row's."""
        try:
            yield
        except RowError as error:
            raise self.error(error.args[0], line[error.args[1]]) from None
        except ValueError as error:
            if isinstance(error, FileError) or not is_refusal(error):
                raise
            raise self.error(error, None if hasattr(line, "__len__") else line) from None

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, Any]]:
        from xopen import xopen

        try:
            named = self.path.open("rb")
        except PermissionError:
            raise self.error("you have no permission to read it") from None
        # By its number alone, so that xopen goes by the content: browsers unpack a download and leave it its name.
        with named, open(named.fileno(), "rb", closefd=False) as raw, xopen(raw, "rb", threads=0) as file:
            self.is_compressed = file is not raw
            yield raw, file

    def chunks(self) -> Iterator[bytes]:
        size = 0
        with self._opened() as (raw, file):
            while True:
                try:
                    chunk = file.read(_CHUNK)
                    size += len(chunk)
                    if self.is_compressed:
                        check_unpacked(size, raw.tell())
                except ValueError as error:
                    raise self.error(f"{error}; if you trust it, decompress it first") from None
                except Exception as error:  # each decompressor has its own
                    if getattr(error, "errno", None):  # the disk's fault, and not the file's
                        raise
                    raise self.error(f"the compressed data is truncated or damaged ({error})") from None
                if not chunk:
                    return
                yield chunk

    @contextmanager
    def binary(self, kind: str) -> Iterator[Any]:
        """Yield a file to seek in. Whatever a library raises about it is reported as damage."""
        with io.BytesIO(b"".join(self.chunks())) if self.is_compressed else self.path.open("rb") as file:
            try:
                yield file
            except FileError:
                raise
            except Exception as error:
                raise self.error(f"expected a {kind}, found a truncated or damaged one ({error})") from None

    def start(self) -> str:
        """Return the first 64,000 characters or so, for telling formats and delimiters apart."""
        with self.text() as file:
            return file.read(1 << 16) + file.readline()

    @contextmanager
    def text(self, newline: str | None = None) -> Iterator[TextIO]:
        encoding = self.encoding
        with self._opened() as (_, file), io.TextIOWrapper(file, encoding=encoding, newline=newline) as text:
            yield text

    # charset-normalizer takes short tables in Windows' code page for UTF-16, where a strict decoding cannot err.
    @cached_property
    def encoding(self) -> str:
        """Go through the whole file once in little memory, so that no reader meets a bomb or a bad byte."""
        marked = next((name for mark, name in _MARKS if self.first_bytes.startswith(mark)), None)
        known = marked or self._given_encoding or self._unmarked_utf16()
        encoding = "utf-8" if not marked and codecs.lookup(known or "utf-8").name == "utf-8-sig" else known or "utf-8"
        if (line := self._first_undecodable_line(encoding)) is None:
            return encoding
        if known:
            found = f"expected {known.removesuffix('-sig')} text, found bytes that are not"
            raise self.error(f"{found}; pass the right {option('encoding')}", line)
        # Windows' code page is Latin-1 with printable signs in the place of all but five control codes.
        encoding = "latin-1" if self._first_undecodable_line("cp1252") else "cp1252"
        warn(f"{self.path}, line {line}: not UTF-8, so read as Latin-1; pass {option('encoding')} to settle it")
        return encoding

    def _unmarked_utf16(self) -> str | None:
        even, odd = self.first_bytes[0:400:2].count(0), self.first_bytes[1:400:2].count(0)
        if max(even, odd) > 4 * min(even, odd) + len(self.first_bytes[:400]) / 8:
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
